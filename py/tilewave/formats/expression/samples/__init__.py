"""Folders, archives and several files at once: finding their samples, and joining them."""
