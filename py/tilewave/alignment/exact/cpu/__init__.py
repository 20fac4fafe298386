"""The exact engine on NumPy, which Opal helps where it is installed."""
