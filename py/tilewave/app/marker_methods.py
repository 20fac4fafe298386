"""A marker run's settings as a paragraph for a paper."""

from tilewave.app.marker_finding import Finding
from tilewave.app.wording import label_of
from tilewave.core.errors import list_names
from tilewave.core.plurals import counted
from tilewave.core.version import __version__
from tilewave.markers.options import REST, MarkerOptions


def methods_line(finding: Finding) -> str:
    options, result = finding.options, finding.result
    preset = {None: "", "scanpy": ", scanpy preset", "seurat": ", Seurat preset"}[options.preset]
    size = f"{counted(int(finding.included.sum()), 'cell')}, "
    size += counted(len(result.gene_names), "gene")
    tested = counted(len(result.groups), "group")
    if options.groups is not None:
        tested += f" ({list_names(list(result.groups))})"
    against = "all other cells" if result.reference == REST else result.reference
    is_seurat = options.preset == "seurat"
    base = None if options.normalize else finding.expression.log_base
    sentences = [
        f"Marker genes were found with Tilewave {__version__}{preset} ({finding.origin}; {size}).",
        "Counts were scaled to 10,000 per cell and log1p-transformed."
        if options.normalize
        else "Values were used as stored.",
        f"Cells in {tested} were compared, group by group, with {against} by the two-sided "
        f"Wilcoxon rank-sum test (normal approximation, {_with(options.corrects_ties)} tie "
        f"correction, {_with(is_seurat)} continuity correction).",
        f"P-values were adjusted over all genes of each group by the "
        f"{label_of(options.correction)} method.",
        "Log2 fold changes compare "
        + (
            "means of back-transformed values, as in Seurat 5"
            if is_seurat
            else "back-transformed means of log values, as in scanpy"
        )
        + ("." if base is None else f" (log base {base:g})."),
        *_filters(options),
    ]
    return " ".join(sentences)


def _with(is_used: bool) -> str:
    return "with" if is_used else "without"


def _filters(options: MarkerOptions) -> list[str]:
    share = None if options.min_pct is None else options.min_pct * 100
    limits = {
        "adjusted p ≤ {:g}": options.max_padj,
        "log2 fold change ≥ {:g}": options.min_logfc,
        "expression in ≥ {:g}% of the group’s cells": share,
    }
    used = [words.format(limit) for words, limit in limits.items() if limit is not None]
    sentences = [f"Genes were kept with {' and '.join(used)}."] if used else []
    if options.n_genes is not None:
        sentences.append(f"The top {options.n_genes:,} of each group by Z-score are reported.")
    return sentences
