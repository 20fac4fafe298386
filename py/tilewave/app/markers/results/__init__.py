"""What the Markers tab shows of a finished run, but for its figures."""
