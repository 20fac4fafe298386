"""Seurat and SingleCellExperiment objects, and bare matrices, as R saves them."""
