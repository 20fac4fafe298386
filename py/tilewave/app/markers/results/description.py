"""What the page is told of a run when it ends."""

import re
from typing import Any

from tilewave.app.markers.example import Example
from tilewave.app.markers.finding import Finding
from tilewave.app.markers.results.shown import Shown
from tilewave.app.wording import ran_on
from tilewave.core.plurals import counted
from tilewave.markers.options import REST, SORTS
from tilewave.markers.result import MarkerResult, statistics_of
from tilewave.markers.samples.statistics import SampleStatistics

_CONTROL = re.compile(
    r"\b(ctr?l|control|(un|non)-?(stim|treated|infected)\w*|vehicle|dmso|mock|sham|placebo|wt"
    r"|wild.?type|healthy|normal|baseline|before|pre)\b",
    re.IGNORECASE,
)
_CAUTIONS = {
    "wilcoxon": "Cells are not replicates: per-cell p-values overstate certainty between samples.",
    "van-elteren": "Batches are allowed for, but cells are not replicates: these p-values are for "
    "markers, not conditions.",
    "voom": "Samples are the replicates. A gene with too few counts is not tested, and has no row.",
}


def describe_result(finding: Finding) -> dict[str, Any]:
    result = finding.result
    details = [f"{result.mode} mode"] * (result.test != "voom")
    if result.sort in SORTS:
        details.append(f"{result.sort} sort")
    is_of_condition = Shown(finding, result.groups[0]).is_of_condition
    return {
        "groups": [_group(finding, group) for group in result.groups],
        # Of two conditions that are each tested against the other, the control is no news.
        "first_group": _not_control(result.groups) if is_of_condition else result.groups[0],
        "heading": "Effect of" if is_of_condition else "Markers of",
        "within": finding.options.within,
        "has_samples": result.test == "voom",
        "summary": result.summary,
        "caution": finding.caveat or _CAUTIONS[result.test],
        "suggestion": _suggestion(finding) if isinstance(finding.source, Example) else "",
        "warnings": list(result.warnings),
        "has_fold_changes": finding.treatment.has_effects,
        "ran_on": ran_on(result.run, *details),
    }


def _not_control(groups: tuple[str, ...]) -> str:
    return next((group for group in groups if not _CONTROL.search(group)), groups[0])


def _group(finding: Finding, group: str) -> dict[str, Any]:
    """`parts` are the values of `within` in which it was tested."""
    result = finding.result
    parts = [
        {"value": value, "label": value, "comparison": _comparison(part, group)}
        for value, part in result.within.items()
        if group in part.group_sizes
    ]
    if parts:
        against = Shown(finding, group).against
        comparison = f"{counted(len(parts), 'comparison')} with {against}"
    else:
        comparison = _comparison(result, group)
    return {"value": group, "label": group, "comparison": comparison, "parts": parts}


def _comparison(result: MarkerResult, group: str) -> str:
    statistics, noun, pairing = statistics_of(result), "cell", ""
    n_own = result.group_sizes[group]
    n_other = int(statistics.sums.contrast.row_sizes[0]) - n_own * (result.reference == REST)
    if isinstance(statistics, SampleStatistics):
        samples, _ = statistics.tests[group]
        n_own = int(samples.design.is_in_group.sum())
        n_other, noun = len(samples.names) - n_own, "sample"
        pairing = ", paired" * bool(samples.pairs)
    other = (
        f"other {n_other:,}" if result.reference == REST else f"{n_other:,} of {result.reference}"
    )
    return f"{counted(n_own, noun)} against the {other}{pairing}"


def _suggestion(finding: Finding) -> str:
    """Say what else the example can show."""
    if finding.result.within:
        return "Next, click a cell type, or open Samples for each donor."
    if finding.result.test == "voom":
        return "Next, set Repeat within to cell_type, to see what responds."
    lasso = ", or lasso the Birch cells’ left tip" * (finding.column == "cell_type")
    return f"Next, set Group by to condition{lasso}."
