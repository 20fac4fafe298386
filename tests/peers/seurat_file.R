# Writes a Seurat object with counts, data and scaled data, for timing. Needs SeuratObject 5.
#   Rscript seurat_file.R CELLS FILE
suppressMessages({
  library(Matrix)
  library(SeuratObject)
})
arguments <- commandArgs(TRUE)
n_cells <- as.integer(arguments[1])
set.seed(1)
# A block of cells is repeated. Its size is a prime, so that no two pieces of the file are equal.
block <- rsparsematrix(20000, 499, 0.1, rand.x = function(n) 1 + rgeom(n, 0.5))
logged <- block
logged@x <- log1p(1e4 * block@x / rep(colSums(block), diff(block@p)))
repeated <- function(matrix) {
  whole <- matrix[, rep_len(seq_len(ncol(matrix)), n_cells)]
  dimnames(whole) <- list(paste0("G", seq_len(nrow(matrix))), paste0("c", seq_len(n_cells)))
  whole
}
assay <- CreateAssay5Object(repeated(block), repeated(logged))
LayerData(assay, "scale.data") <- repeated(t(scale(t(as.matrix(logged[1:2000, ])))))
object <- CreateSeuratObject(assay)
Idents(object) <- factor(sample(20, n_cells, TRUE))
saveRDS(object, file <- gzfile(arguments[2], "wb", compression = 1))
close(file)
