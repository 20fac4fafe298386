# Writes the R files of this folder from seeded data, and beside them what R reads from each. Needs jsonlite.
#   Rscript make.R seurat        needs Seurat 5
#   Rscript make.R bioconductor  needs SingleCellExperiment, DelayedArray and SeuratObject 4
suppressMessages(library(Matrix))
part <- commandArgs(TRUE)
set.seed(1)
types <- rep(c("T", "B", "NK"), 12)
means <- matrix(rlnorm(30 * 3, 0.3, 1), 30)[, match(types, unique(types))]
dense <- matrix(rpois(length(means), means), 30, dimnames = list(paste0("G", 1:30), paste0("c", 1:36)))
counts <- as(dense, "CsparseMatrix")
antibodies <- counts[1:3, ] * 2
rownames(antibodies) <- paste0("CD", 1:3)
points <- matrix(round(rnorm(72), 2), 36, dimnames = list(colnames(counts), c("umap_1", "umap_2")))
table <- data.frame(
  row.names = colnames(counts),
  type = factor(replace(types, 2, NA), c("T", "unused", "NK", "B")),
  gap = addNA(factor(replace(types, 1:2, NA))),
  latin = iconv(rep(c("naïve", "mémoire", NA), 12), "UTF-8", "latin1"),
  greek = rep(c("α", "β"), 18),
  passed = rep(c(TRUE, FALSE, TRUE, NA), 9),
  tier = rep(c(10L, 2L, NA), 12),
  dose = rep(c(0.1, 2, 123456789), 12),
  spelled = as.character(rep(1:2, 18))
)

expected <- list()
shown <- function(matrix, cells) {
  list(genes = rownames(matrix), values = unname(t(as.matrix(matrix[, cells]))))
}
record <- function(name, matrices, columns = list(), maps = list(), markers = NULL) {
  cells <- colnames(matrices[[1]])
  labels <- lapply(as.list(columns), function(column) enc2utf8(as.character(column)))
  expected[[name]] <<- list(
    cells = cells, matrices = lapply(matrices, shown, cells), labels = labels,
    embeddings = lapply(maps, function(map) unname(map[match(cells, rownames(map)), 1:2])),
    markers = markers
  )
}

record_seurat <- function(name, object, layers, with_markers = FALSE) {
  matrices <- lapply(setNames(strsplit(layers, "/"), layers), function(place) {
    assay <- object[[place[1]]]
    if (inherits(assay, "Assay5")) LayerData(JoinLayers(assay), place[2]) else slot(assay, place[2])
  })
  cells <- intersect(colnames(object), colnames(matrices[[1]]))
  matrices[[1]] <- matrices[[1]][, cells]
  markers <- if (with_markers) {
    if (inherits(object[[DefaultAssay(object)]], "Assay5")) object <- JoinLayers(object)
    FindMarkers(object, "B", logfc.threshold = 0, min.pct = 0)[c("p_val", "avg_log2FC", "p_val_adj")]
  }
  columns <- cbind(active.ident = Idents(object), object[[]])[cells, ]
  record(name, matrices, columns, lapply(object@reductions, Embeddings), markers)
}

if (part == "seurat") {
  suppressMessages(library(Seurat))
  options(Seurat.warn.umap.uwot = FALSE)
  made <- function(counts) {
    object <- CreateSeuratObject(counts, meta.data = table[colnames(counts), ])
    Idents(object) <- types[match(colnames(counts), rownames(table))]
    object
  }
  both <- c("RNA/data", "RNA/counts")

  object <- made(counts)
  saveRDS(object, "counts_only.rds", compress = "bzip2")
  record_seurat("counts_only.rds", object, "RNA/counts")

  object <- ScaleData(FindVariableFeatures(NormalizeData(object), selection.method = "dispersion"))
  object[["ADT"]] <- CreateAssayObject(antibodies)
  object[["few"]] <- CreateAssay5Object(antibodies[, 1:9])
  object[["umap"]] <- CreateDimReducObject(points[-3, ], assay = "RNA")
  object[["RNA"]] <- split(object[["RNA"]], table$greek)
  saveRDS(object, "split.rds")
  record_seurat("split.rds", object, c(both, "ADT/data", "ADT/counts"), TRUE)

  object <- NormalizeData(merge(made(counts[1:25, 1:20]), made(counts[30:4, 21:36])))
  saveRDS(object, "merged.rds", compress = "xz")
  record_seurat("merged.rds", object, both, TRUE)

  object <- made(counts)
  object[["sketch"]] <- CreateAssay5Object(counts[, 36:10])
  DefaultAssay(object) <- "sketch"
  object <- NormalizeData(object)
  saveRDS(object, "sketch.rds")
  record_seurat("sketch.rds", object, c("sketch/data", "sketch/counts", "RNA/counts"), TRUE)

  object <- SCTransform(NormalizeData(made(counts)), vst.flavor = "v1", min_cells = 1)
  object@commands <- list()
  saveRDS(object, "sct.rds", compress = "xz")
  record_seurat("sct.rds", object, c("SCT/data", "SCT/counts", both), TRUE)

  object <- NormalizeData(made(counts))
  object[["integrated"]] <- CreateAssayObject(data = as.matrix(LayerData(object, "data")[1:8, ]) - 0.25)
  DefaultAssay(object) <- "integrated"
  saveRDS(object, "integrated.rds")
  record_seurat("integrated.rds", object, c("integrated/data", both), TRUE)

  # Read10X() lists the antibodies apart, and here they come first.
  cite <- function(cells) {
    CreateSeuratObject(list(ADT = antibodies[, cells], GEX = counts[, cells]))
  }
  saveRDS(merge(cite(1:20), cite(21:36)), "cite.rds", compress = "xz")
  object <- readRDS("cite.rds")
  record("cite.rds", list(GEX = counts, ADT = antibodies), cbind(active.ident = Idents(object), object[[]]))

  corrected <- function(counts) SCTransform(made(counts), vst.flavor = "v1", min_cells = 1)
  object <- merge(corrected(counts[, 1:18]), corrected(3 * counts[, 19:36]))
  stopifnot(inherits(try(FindMarkers(object, "B"), silent = TRUE), "try-error"))
  saveRDS(DietSeurat(object, layers = c("counts", "data")), "sct_unequal.rds", compress = "xz")
  object <- DietSeurat(PrepSCTFindMarkers(object), layers = c("counts", "data"))
  saveRDS(object, "sct_prepared.rds", compress = "xz")
  record_seurat("sct_prepared.rds", object, c("SCT/data", "SCT/counts", "RNA/counts"), TRUE)

  about <- cbind(table[c("type", "greek")], day = as.Date("2024-03-01") + 0:1)[36:1, ]
  genes <- data.frame(gene = rownames(dense), dense, row.names = NULL)
  save(genes, about, points, file = "loose.RData")
  record("loose.RData", list(X = counts), about[36:1, ], list(umap = points))
  saveRDS(about, "about.rds")

  # As BPCells leaves a layer: an S4 object of its own that names a folder.
  object <- made(counts)
  object@assays$RNA@layers$counts <- asS4(
    structure(list(), dir = "counts", dim. = dim(counts), class = structure("MatrixDir", package = "BPCells"))
  )
  saveRDS(object, "on_disk.rds")
} else {
  suppressMessages({
    library(SingleCellExperiment)
    library(SeuratObject)
  })
  old <- CreateSeuratObject(counts, meta.data = table)
  old@assays$RNA@data <- log1p(dense)
  old[["umap"]] <- CreateDimReducObject(points, assay = "RNA", key = "umap_")
  Idents(old) <- types
  small <- old[, 1:6]
  # What else lies about in a workspace.
  compiled <- compiler::cmpfun(function(x, ...) for (i in x) if (i) stop(sum(i, ...)))
  loop <- new.env()
  loop$self <- loop
  nested <- Reduce(function(inner, i) list(inner), 1:1500, list())
  odds <- list(y ~ x, quote(f(a = 1)), sum, 1i, as.raw(1:3), asNamespace("base"), 1:1e9, counts)
  odds <- c(odds, new("externalptr"), asNamespace("stats"), expression(a), sort(c(2, 1)))
  save(compiled, loop, nested, odds, small, old, file = "workspace.RData")
  record_seurat("workspace.RData", old, c("RNA/data", "RNA/counts"))
  saveRDS(list(fit = compiled, samples = list(a = old)), "listed.rds", version = 2)
  record_seurat("listed.rds", old, c("RNA/data", "RNA/counts"))

  saveRDS(list(first = old[, 1:20], second = old[, 21:36]), "samples.rds")
  saveRDS(list(part = small, all = old), "versions.rds")

  logs <- log2(t(t(counts) / colSums(counts) * 50) + 1)
  layers <- list(counts = as(counts, "TsparseMatrix"), logcounts = as(logs, "RsparseMatrix"), whole = dense)
  sce <- SingleCellExperiment(layers, colData = table, reducedDims = list(UMAP = points))
  colLabels(sce) <- types
  sce$runs <- Rle(rep(c("a", "b"), each = 18))
  altExp(sce, "ADT") <- SingleCellExperiment(list(counts = DelayedArray::DelayedArray(antibodies)))
  matrices <- c(as.list(assays(sce))[c(2, 1, 3)], "ADT/counts" = antibodies)
  assay(sce, "delayed") <- log1p(DelayedArray::DelayedArray(dense))
  save(sce, file = "experiment.rda", compress = "xz")
  record("experiment.rda", matrices, colData(sce), as.list(reducedDims(sce)))

  bare <- list(sparse = counts, dense = dense, frame = as.data.frame(dense))
  for (kind in names(bare)) {
    saveRDS(bare[[kind]], name <- paste0(kind, ".rds"))
    record(name, list(X = counts))
  }
  writeBin(serialize(counts, NULL, xdr = FALSE), "little_endian.rds")
  record("little_endian.rds", list(X = counts))
  saveRDS(table, "table.rds")
}
json <- xzfile(paste0(part, ".json.xz"), "w")
writeLines(jsonlite::toJSON(expected, digits = I(17), na = "null", null = "null"), json)
close(json)
