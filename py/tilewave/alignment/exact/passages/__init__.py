"""Finds all the passages that pairs of token sequences share, for Compare."""
