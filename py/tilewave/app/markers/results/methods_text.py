"""A marker run's settings as a paragraph for a paper."""

import numpy as np

from tilewave.app.markers.finding import Finding
from tilewave.app.markers.results.shown import Shown
from tilewave.app.wording import label_of
from tilewave.core.errors import list_names
from tilewave.core.labels import UNLABELLED
from tilewave.core.plurals import counted
from tilewave.core.version import __version__
from tilewave.markers.options import REST, MarkerOptions
from tilewave.markers.samples.layout import MIN_CELLS
from tilewave.markers.samples.statistics import SampleStatistics
from tilewave.markers.sums.contrast import EXCLUDED


def methods_line(finding: Finding) -> str:
    options, result = finding.options, finding.result
    shown, conventions = Shown(finding, result.groups[0]), options.conventions
    included = np.zeros(len(finding.labels.codes), bool)
    for part in shown.parts.values():
        included |= part.sums.contrast.cell_groups != EXCLUDED
    preset = f", {conventions.program} preset" if conventions.program else ""
    size = f"{counted(int(included.sum()), 'cell')}, {counted(len(result.gene_names), 'gene')}"
    tested = counted(len(result.groups), "group")
    if options.groups is not None:
        tested += f" ({list_names(list(result.groups))})"
    against = "all other cells" if result.reference == REST else result.reference
    if n_unlabelled := int((finding.labels.codes[included] == UNLABELLED).sum()):
        against += f", {n_unlabelled:,} unlabelled among them,"
    found = "Differentially expressed genes" if shown.is_of_samples else "Marker genes"
    sentences = [
        f"{found} were found with Tilewave {__version__}{preset} ({finding.origin}; {size}).",
        result.summary,
    ]
    compared = f"in {tested} were compared, group by group, with {against}"
    if len(result.groups) == 1:
        compared = f"of {result.groups[0]!r} were compared with {against}"
    elif len(result.groups) == 2 and shown.against in result.groups:
        compared = "of {!r} and of {!r} were compared".format(*result.groups)
    sentences += (_of_samples if shown.is_of_samples else _of_cells)(shown, compared)
    if result.within:
        sentences.append(
            f"This was done separately in {counted(len(result.within), 'value')} of "
            f"{options.within!r}."
        )
    genes = "the tested genes" if shown.is_of_samples else "all genes"
    sentences.append(
        f"P-values were adjusted over {genes} of each "
        f"{'comparison' if result.within else 'group'} by the "
        f"{label_of(conventions.corr_method)} method."
    )
    score = "t" if shown.is_of_samples else "Z-score"
    return " ".join([*sentences, *_filters(options, score), finding.caveat]).rstrip()


def _of_cells(shown: Shown, compared: str) -> list[str]:
    options = shown.finding.options
    conventions, is_stratified = options.conventions, options.block is not None
    ties = "with" if conventions.tie_correct else "without"
    continuity = "with" if conventions.continuity_correct and not is_stratified else "without"
    strata = f" stratified by {options.block!r}" * is_stratified
    citation = "van Elteren 1960, Bull Int Stat Inst 37:351; " * is_stratified
    sentences = [
        f"Cells {compared} by the two-sided Wilcoxon rank-sum test{strata} ({citation}normal "
        f"approximation, {ties} tie correction, {continuity} continuity correction)."
    ]
    if shown.finding.treatment.has_effects:
        means = "means of back-transformed values, as in Seurat 5"
        if conventions.mean_in_log_space:
            means = "back-transformed means of log values, as in scanpy"
        averaged = ", after averaging over the strata with the test’s weights" * is_stratified
        sentences.append(f"Log2 fold changes compare {means}{averaged}.")
    return sentences


def _of_samples(shown: Shown, compared: str) -> list[str]:
    options = shown.finding.options
    parts = (part for part in shown.parts.values() if isinstance(part, SampleStatistics))
    are_paired = {bool(samples.pairs) for part in parts for samples, _ in part.tests.values()}
    design = f", with {options.pair or options.sample!r} as a fixed effect" * any(are_paired)
    design += " where paired" * (len(are_paired) > 1)
    return [
        f"Samples of fewer than {MIN_CELLS} cells were left out, and so were genes with too few "
        "counts, by the rule of edgeR’s filterByExpr (Chen et al. 2016, F1000Research 5:1438).",
        "Library sizes were normalised by the trimmed mean of M-values (Robinson and Oshlack 2010, "
        "Genome Biol 11:R25).",
        f"Samples {compared} by a linear model of log2 counts per million{design}, using voom’s "
        "precision weights (Law et al. 2014, Genome Biol 15:R29) and the two-sided moderated "
        "t-test (Smyth 2004, Stat Appl Genet Mol Biol 3:3).",
        "Log2 fold changes are the model’s coefficients.",
    ]


def _filters(options: MarkerOptions, score: str) -> list[str]:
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
        measure = "log fold change" if conventions.direction_by_fold_change else score
        used.append(f"a {sign} {measure}")
    sentences = [f"Genes were kept with {' and '.join(used)}."] if used else []
    if options.n_genes is not None:
        end = "lowest" if options.direction == "down" else "top"
        sentences.append(f"The {end} {options.n_genes:,} of each group by {score} are reported.")
    return sentences
