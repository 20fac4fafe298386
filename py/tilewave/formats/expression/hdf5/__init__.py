"""Matrices with tables of cells and genes, in one HDF5 file."""
