"""The volcano plot: every tested gene of a group, whatever the filters."""

from typing import Any

import numpy as np

from tilewave.app.markers.figures.figure import Figure, records
from tilewave.app.markers.results.shown import Shown
from tilewave.core.matrix import Floats
from tilewave.core.plurals import counted
from tilewave.markers.table.overview import padj_limit

_TWO_FOLD = 1.0


def volcano(shown: Shown) -> Figure:
    genes, found = shown.unfiltered()
    options = shown.finding.options
    most_p, least_fold = padj_limit(options), options.min_logfc
    if least_fold is None:
        # Between cell types nearly every gene is significant. Conditions count as in the overview.
        least_fold = 0 if shown.is_of_samples or shown.within is not None else _TWO_FOLD
    fold, height = found["logfoldchanges"], found["neg_log10_pval"]
    significant = found["pvals_adj"] <= most_p
    side = np.where(significant & (np.abs(fold) >= least_fold), np.sign(fold), 0).astype(int)
    wanted_sides, fold_limit = {
        "both": ((-1, 1), f" and |log₂ fold change| ≥ {least_fold:g}" * bool(least_fold)),
        "up": ((1,), f" and log₂ fold change ≥ {least_fold:g}"),
        "down": ((-1,), f" and log₂ fold change ≤ {-least_fold:zg}"),
    }[options.direction]
    side *= np.isin(side, wanted_sides)
    names = shown.result.gene_names[genes]

    drawn = np.flatnonzero(np.isfinite(fold))
    drawn = drawn[np.argsort(-height[drawn], kind="stable")]
    # Among cells, a gene that one side lacks has a fold change near 30, far from all others.
    in_both = (found["pct_nz_group"] > 0) & (found["pct_nz_reference"] > 0) | shown.is_of_samples
    widest = max(float(np.abs(fold[drawn][in_both[drawn]]).max(initial=0)), least_fold, 1)
    edge = float(np.ceil(widest * 2) / 2)
    notes = []
    if n_missing := len(genes) - len(drawn):
        notes.append(f"Not drawn: {counted(n_missing, 'gene')} with no fold change.")
    if n_untested := len(shown.result.gene_names) - len(genes):
        notes.append(f"Not tested: {counted(n_untested, 'gene')} with too few counts.")
    test = {
        "wilcoxon": "Rank-sum test of cells",
        "van-elteren": f"Rank-sum test of cells within each {options.block}",
        "voom": "Moderated t-test of samples",
    }[shown.result.test]
    return Figure(
        f"{shown.group} against {shown.against}{shown.place}",
        f"{test}. Coloured, past the dashed lines: adjusted p ≤ {most_p:g}{fold_limit}",
        " ".join(notes),
        {"names": names, **found},
        {
            "points": records(
                gene=genes[drawn],
                name=names[drawn],
                fold=fold[drawn].round(3),
                y=height[drawn].round(3),
                side=side[drawn],
            ),
            "edge": edge,
            "beyond": [
                _beyond(sign, own)
                for sign in (-1, 1)
                if len(own := fold[drawn][sign * fold[drawn].round(3) > edge])
            ],
            "least_fold": least_fold,
            "least_height": [float(height[significant].min())] if significant.any() else [],
            "sides": [
                {"side": each, "count": int((side[drawn] == each).sum())} for each in wanted_sides
            ],
        },
    )


def _beyond(side: int, folds: Floats) -> dict[str, Any]:
    """Return the key to the genes that lie beyond one end of the axis."""
    ends = dict.fromkeys(
        f"{end:.1f}".replace("-", "\N{MINUS SIGN}") for end in np.sort(folds)[[0, -1]]
    )
    where = "only in the group" if side > 0 else "in no cell of the group"
    words = f"{counted(len(folds), 'gene')} off the scale, found {where}"
    return {"side": side, "words": f"{words} (log₂ fold change {' to '.join(ends)})"}
