"""Finds a pair's further local alignments, filling in again only the regions that hold them."""
