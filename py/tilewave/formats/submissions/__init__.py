"""Readers of the documents that students hand in."""
