"""Readers of expression matrices. `opening.py` chooses among them."""
