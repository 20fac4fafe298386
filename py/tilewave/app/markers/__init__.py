"""The Markers tab."""
