"""Finds the best alignments of every query with every target."""
