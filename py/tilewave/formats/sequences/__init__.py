"""Readers of sequences and of substitution matrices."""
