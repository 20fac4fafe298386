"""Matrix Market files, with their lists of cells and genes, as any pipeline writes them."""
