"""Aligns a large pair locally by filling in only the cells where a best path can lie."""
