"""Matrices saved as CSV or TSV."""
