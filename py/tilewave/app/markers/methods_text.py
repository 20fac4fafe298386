"""A marker run's settings as a paragraph for a paper."""

from tilewave.app.markers.finding import Finding
from tilewave.app.wording import label_of
from tilewave.core.errors import list_names
from tilewave.core.labels import UNLABELLED
from tilewave.core.plurals import counted
from tilewave.core.version import __version__
from tilewave.markers.options import REST, MarkerOptions


def methods_line(finding: Finding) -> str:
    options, result = finding.options, finding.result
    conventions = options.conventions
    preset = f", {conventions.program} preset" if conventions.program else ""
    size = f"{counted(int(finding.included.sum()), 'cell')}, "
    size += counted(len(result.gene_names), "gene")
    tested = counted(len(result.groups), "group")
    if options.groups is not None:
        tested += f" ({list_names(list(result.groups))})"
    against = "all other cells" if result.reference == REST else result.reference
    n_unlabelled = int((finding.labels.codes[finding.included] == UNLABELLED).sum())
    if n_unlabelled:
        against += f", {n_unlabelled:,} unlabelled among them,"
    ties = "with" if conventions.tie_correct else "without"
    continuity = "with" if conventions.continuity_correct else "without"
    sentences = [
        f"Marker genes were found with Tilewave {__version__}{preset} ({finding.origin}; {size}).",
        result.summary,
        f"Cells in {tested} were compared, group by group, with {against} by the two-sided "
        f"Wilcoxon rank-sum test (normal approximation, {ties} tie correction, "
        f"{continuity} continuity correction).",
        f"P-values were adjusted over all genes of each group by the "
        f"{label_of(conventions.corr_method)} method.",
    ]
    if finding.treatment.has_effects:
        means = "means of back-transformed values, as in Seurat 5"
        if conventions.mean_in_log_space:
            means = "back-transformed means of log values, as in scanpy"
        sentences.append(f"Log2 fold changes compare {means}.")
    return " ".join([*sentences, *_filters(options)])


def _filters(options: MarkerOptions) -> list[str]:
    conventions = options.conventions
    share = None if options.min_pct is None else options.min_pct * 100
    whose = "the other cells" if options.direction == "down" else "the group’s cells"
    if conventions.min_pct_of_either_side:
        whose = "the cells of either side"
    limits = {
        "adjusted p ≤ {:g}": options.max_padj,
        "|log2 fold change| ≥ {:g}": options.min_logfc,
        f"expression in ≥ {{:g}}% of {whose}": share,
    }
    used = [words.format(limit) for words, limit in limits.items() if limit is not None]
    if options.direction != "both":
        sign = "positive" if options.direction == "up" else "negative"
        measure = "log fold change" if conventions.direction_by_fold_change else "Z-score"
        used.append(f"a {sign} {measure}")
    sentences = [f"Genes were kept with {' and '.join(used)}."] if used else []
    if options.n_genes is not None:
        end = "lowest" if options.direction == "down" else "top"
        sentences.append(f"The {end} {options.n_genes:,} of each group by Z-score are reported.")
    return sentences
