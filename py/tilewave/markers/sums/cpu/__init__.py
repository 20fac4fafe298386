"""The sums on NumPy."""
