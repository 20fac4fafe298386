"""The figures of conditions: how many genes moved in each cell type, and a gene in each sample."""

import numpy as np

from tilewave.app.markers.figures.figure import Figure, records
from tilewave.app.markers.results.shown import Shown
from tilewave.app.wording import adjusted_p
from tilewave.core.errors import InputError, list_names
from tilewave.core.labels import UNLABELLED, Labels
from tilewave.markers.sums.contrast import EXCLUDED
from tilewave.markers.table.overview import count_moved, padj_limit

_MOST_PANELS = 60


def overview(shown: Shown, within: Labels) -> Figure:
    """`within` has each cell's value, to name those in which nothing was tested."""
    options = shown.finding.options
    counts = [count_moved(part) for part in shown.own_parts.values()]
    columns = {key: np.concatenate([each[key] for each in counts]) for key in counts[0]}
    columns = {key: column[columns["group"] == shown.group] for key, column in columns.items()}
    columns["within"] = np.array(list(shown.own_parts), object)
    fold = "" if options.min_logfc is None else f" and |log₂ fold change| ≥ {options.min_logfc:g}"
    known = within.codes != UNLABELLED
    untested = set(np.unique(within.codes[known & (shown.finding.labels.codes != UNLABELLED)]))
    for part in shown.own_parts.values():
        untested -= set(np.unique(within.codes[part.sums.contrast.cell_groups != EXCLUDED]))
    names = [within.names[code] for code in sorted(untested)]
    return Figure(
        f"{shown.group} against {shown.against}, in each {options.within}",
        f"Genes with adjusted p ≤ {padj_limit(options):g}{fold}, by the test of "
        f"{'samples' if shown.is_of_samples else 'cells'}",
        f"Could not be tested: {list_names(names)}." if names else "",
        columns,
        {"rows": records(**columns)},
    )


def samples(shown: Shown, gene: int) -> Figure:
    """Make a panel for each value of `within` that is shown."""
    if len(shown.own_parts) > _MOST_PANELS:
        raise InputError(
            f"This figure holds {_MOST_PANELS} values of {shown.finding.options.within!r}, and "
            f"there are {len(shown.own_parts):,}. Choose one of them."
        )
    options, name = shown.finding.options, str(shown.result.gene_names[gene])
    columns = shown.result.sample_values(name, shown.group)
    points = records(**columns)
    panels = [
        {
            "heading": value,
            "outcome": _outcome(shown, value, gene),
            "points": [
                point | {"side": int(point["group"] == shown.group)}
                for point in points
                if point.get("within") == value
            ],
        }
        for value in shown.own_parts
    ]
    lines = f"; lines join each {options.pair or options.sample}" * any(columns["pair"])
    return Figure(
        f"{name}{shown.place}",
        f"A point is one sample’s summed counts{lines}",
        "",
        columns,
        {"panels": panels, "sides": [shown.against, shown.group]},
    )


def _outcome(shown: Shown, part: str | None, gene: int) -> list[str]:
    """Return the test's answer, as lines of text."""
    genes, found = shown.unfiltered(part)
    for row in np.flatnonzero(genes == gene):
        fold = f"{found['logfoldchanges'][row]:+z.2f}".replace("-", "\N{MINUS SIGN}")
        return [f"log₂ FC {fold}", f"adj. p {adjusted_p(found['pvals_adj'][row])}"]
    return ["Too few counts", "to be tested"]
