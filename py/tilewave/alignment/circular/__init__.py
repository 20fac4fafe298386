"""Alignment across the origin of a circular query or target, by the linear engine."""
