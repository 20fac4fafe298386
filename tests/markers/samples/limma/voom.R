# The oracle: edgeR and limma at their defaults. Each argument is a CSV of genes x samples, whose
# columns are named SIDE.PAIR.SAMPLE. Side "b" is tested against "a", and one pair means unpaired.
# The file is written back with the results as further columns, which are empty for filtered genes.
suppressMessages(library(edgeR))

for (path in commandArgs(trailingOnly = TRUE)) {
  counts <- as.matrix(read.csv(path))
  parts <- do.call(rbind, strsplit(colnames(counts), ".", fixed = TRUE))
  side <- factor(parts[, 1])
  pair <- factor(parts[, 2])
  design <- if (nlevels(pair) > 1) model.matrix(~ pair + side) else model.matrix(~side)

  y <- DGEList(counts)
  keep <- filterByExpr(y, design)
  y <- calcNormFactors(y[keep, , keep.lib.sizes = FALSE])
  v <- voom(y, design)
  fit <- eBayes(lmFit(v, design))
  top <- topTable(fit, coef = "sideb", number = Inf, sort.by = "none")

  columns <- c("scores", "logfoldchanges", "pvals", "pvals_adj", "first_log2_cpm")
  found <- matrix(NA, nrow(counts), 5, dimnames = list(NULL, columns))
  found[keep, ] <- cbind(top$t, top$logFC, top$P.Value, top$adj.P.Val, v$E[, 1])
  write.csv(cbind(counts, signif(found, 10)), path, row.names = FALSE, quote = FALSE, na = "")
  cat(basename(path), sum(keep), "genes, prior df", fit$df.prior, "\n")
}
