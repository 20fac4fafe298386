"""Tells whether a file's groups are made of samples, so that testing their cells would mislead.

Labels alone cannot tell: subclusters divide a cell type as samples divide a condition, and each
donor has every cell type as they may have every condition. So names and values count too.
"""

import re
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from tilewave.core.labels import UNLABELLED, Labels
from tilewave.markers.options import REST, MarkerOptions
from tilewave.markers.samples.layout import MIN_CELLS, MIN_SAMPLES, pairs_enough
from tilewave.markers.selection import LabelledFile

Kind = Literal["donor", "sample", "batch", "condition", "cell type", "unknown"]
# What can be the replicates, the best first.
_REPLICATES = ("donor", "sample", "batch", "unknown")
# Conditions are few.
_MOST_CONDITIONS = 24
# Two sides differ in a column if less than this share of their cells have like labels.
_MOST_OVERLAP = 0.1
_CELLS_JUDGED, _GROUPS_JUDGED = 2000, 50

# A column is of the kind of the last of these words in its name: `donor_sex` holds no donors.
_NAMES: dict[Kind, str] = {
    "donor": "donor|patient|subject|individual|indiv|ind|participant|person|volunteer|mouse|mice"
    "|animal|rat|monkey|fish|embryo|pt|pid",
    "sample": "(bio)?sample|smp|(bio)?rep(licate)?|library|lib|specimen|biopsy|origident|gsm"
    "|hash(tag)?|hto",
    "batch": "batch|lane|channel|run|pool|plate|capture|experiment",
    "condition": "cond(ition)?|treat(ment|ed)?|trt|stim(ulation|ulated|ulus)?|disease|diagnosis|dx"
    "|genotype|drug|dose|time(point)?|day|week|hour|visit|infect(ion|ed)|exposure|diet|therapy"
    "|response|severity|cohort|arm|tissue|sex|gender|age",
    "cell type": "(sub)?cluster(ing)?|leiden|louvain|res|(cell|sub)type|annot(ation)?|lineage"
    "|population|phase|clon(e|otype)|cellstate",
}
# These name conditions as often as clusters.
_VAGUE_NAME = re.compile(r"\b(groups?|status)\b")
# Words that say nothing of a column's kind.
_FILLER = re.compile(
    r"(uu)?id(ent|entifier)?s?|names?|no|nr|num(ber)?|code|label|index|key|alias|new|orig(inal)?"
    r"|edited|.$"
)
_VALUES: dict[Kind, str] = {
    "donor": r"(donor|patient|subject|individual|ind|participant|mouse|animal|pt) ?(\d+|[a-z])",
    "sample": r"(sample|rep(licate)?|library|lib|gsm|srr) ?(\d+|[a-z])",
}
_CONDITION_VALUE = re.compile(
    r"\b(ctr?l|control|(un|non)?(stim|stimulated|treated|infected|exposed)|treatment|vehicle|dmso"
    r"|mock|sham|placebo|pbs|saline|lps|wt|wild ?type|ko|knock ?out|mutant|healthy|diseased?|case"
    r"|baseline|before|after)\b|^(pre|post|normal|(day|week) ?\d+|\d+ ?(h|hr|hours?|days?))$"
)
_CELL_TYPE_VALUE = re.compile(
    r"\b(cells?|cluster|cd \d+|nk|dc|mono)\b|(cyte|blast|phage|neuron)s?\b"
)


@dataclass(frozen=True)
class Replicates:
    """The options that test the samples, and a sentence that says why they should be.

    `is_paired` also holds, with no `pair`, where each of `sample` has cells of several groups.
    Without `has_replicates` too few groups have two samples, and no test of them is possible.
    """

    sample: str
    pair: str | None
    is_paired: bool
    has_replicates: bool
    reason: str


@dataclass(frozen=True)
class _Column:
    """How a column's values lie in the groups. A combination is a value's cells in one group."""

    name: str
    kind: Kind
    labels: Labels
    n_values: int
    n_combinations: int
    median_cells: float
    # At least two groups have several values.
    has_replicates: bool
    # No value is in two groups.
    is_nested: bool
    # Enough values recur in the groups for a paired test.
    is_paired: bool
    # The groups hold most of these values' cells.
    is_whole: bool


def find_replicates(
    data: LabelledFile, groupby: str, labels: Labels, options: MarkerOptions
) -> Replicates | None:
    """Return the samples that the groups are made of, or None if the cells are to be tested.

    `labels` are those of `groupby`, in the subset; for cells that were selected it is empty.
    Options that choose a test settle the matter.
    """
    if options.per_cell or {options.sample, options.preset} != {None}:
        return None
    found = _replicates(data, groupby, labels, options.within) if groupby else None
    if found is None:
        found = _replicates_of_sides(data, *options.pooling(labels))
        # Who compares one named sample with another knows what they are.
        if groupby and found and not found.has_replicates:
            return None
    if found is None or options.block is None:
        return found
    # Ranking within each donor allows for the donors. Ranking within batches of them does not.
    return None if options.block in (found.sample, found.pair) else found


def _replicates_of_sides(
    data: LabelledFile, labels: Labels, options: MarkerOptions
) -> Replicates | None:
    """Whatever their own column holds, the groups may differ from the other side in a condition.

    `B stim` does from `B ctrl`, and so does one pool of samples from another.
    """
    present = {labels.names[code]: code for code in np.flatnonzero(labels.sizes())}
    reference = None if options.reference == REST else options.reference
    if len(present) < 2:
        return None
    if reference is None and len(present) == 2:
        reference = next(name for name in present if name not in (options.groups or ())[:1])
    tested = [present[n] for n in options.groups or present if n in present and n != reference]
    if not tested or (len(tested) > 1 if reference is None else reference not in present):
        return None
    # The extra item is where the code of an unlabelled cell, -1, points.
    is_tested = np.isin(range(len(labels.names) + 1), tested)[labels.codes]
    is_other = ~is_tested & (labels.codes != UNLABELLED)
    if reference is not None:
        is_other = labels.codes == present[reference]
    members = map(np.flatnonzero, [is_other, *(labels.codes == c for c in tested[:_GROUPS_JUDGED])])
    judged = [cells[:: len(cells) // _CELLS_JUDGED + 1] for cells in members]
    few = (each.name for each in data.columns() if each.n_groups <= _MOST_CONDITIONS)
    for name in (name for name in few if _kind_by_name(name) != "cell type"):
        column = data.labels(name)
        other, *own = (
            np.bincount(column.codes[cells] + 1, minlength=len(column.names) + 1) / len(cells)
            for cells in judged
        )
        if np.mean(np.minimum(own, other).sum(axis=1) < _MOST_OVERLAP) >= 0.5:
            compared = column.restricted_to(is_tested | is_other)
            if found := _replicates(data, name, compared, options.within):
                return replace(found, reason=f"The two sides differ in {name!r}. {found.reason}")
    if len(tested) > 1:
        return None
    sides = Labels(is_other.astype(np.int32), ("", "other")).restricted_to(is_tested | is_other)
    return _replicates(data, "", replace(sides, included=labels.included), options.within)


def _replicates(
    data: LabelledFile, groupby: str, labels: Labels, within: str | None
) -> Replicates | None:
    if np.count_nonzero(labels.sizes()) < 2:
        return None
    grouping = _kind(groupby, labels)
    if grouping == "unknown" and _VAGUE_NAME.search(_words(groupby)) and _spans_types(data, labels):
        grouping = "condition"
    columns = []
    for name in (each.name for each in data.columns()):
        # Most columns are ruled out by their name, and need not be read.
        if name not in (groupby, within) and _kind_by_name(name) in _REPLICATES:
            column = data.labels(name)
            kind = _kind(name, column)
            if kind in _REPLICATES and (kind != "unknown" or grouping == "condition"):
                columns.append(_describe(name, kind, column, labels))
    columns = [each for each in columns if each.n_values > 1]
    columns.sort(key=lambda c: (not c.has_replicates, _REPLICATES.index(c.kind), c.n_values))
    nested = next((c for c in columns if c.is_nested and _holds_samples(c, grouping)), None)
    crossed = next((c for c in columns if not c.is_nested and c.kind in ("donor", "sample")), None)
    subject = f"The groups of {groupby!r} are" if groupby else "The two sides are"

    if nested and nested.has_replicates:
        reason = f"{subject} made of {nested.n_values:,} whole samples in {nested.name!r}"
        if crossed is None or (crossed.kind != "donor" and nested.kind in ("donor", "sample")):
            return Replicates(nested.name, None, False, True, f"{reason}.")
        if _is_one_each(nested, crossed, labels):
            pair = crossed.name if crossed.is_paired else None
            reason += f", which {pair!r} pairs." if pair else "."
            return Replicates(nested.name, pair, crossed.is_paired, True, reason)
    # Every donor has every cell type too, which makes no conditions of those.
    if crossed and (nested or grouping == "condition"):
        reason = (
            f"{subject} conditions of the {crossed.n_values:,} {crossed.kind}s in {crossed.name!r}"
        )
        reason += ", which recur in them and so pair them." if crossed.is_paired else "."
        return Replicates(crossed.name, None, crossed.is_paired, crossed.has_replicates, reason)
    if nested is None:
        return None
    reason = (
        f"{subject} made of whole samples in {nested.name!r}, but it takes {MIN_SAMPLES} on each "
        "side to tell a difference between groups from one between samples."
    )
    return Replicates(nested.name, None, False, False, reason)


def _spans_types(data: LabelledFile, groups: Labels) -> bool:
    """Whether the file has cell types of which most occur in most groups, as in conditions."""
    name = next((c.name for c in data.columns() if _kind_by_name(c.name) == "cell type"), None)
    if name is None:
        return False
    types = _describe(name, "cell type", data.labels(name), groups)
    return bool(types.n_combinations > 0.8 * types.n_values * np.count_nonzero(groups.sizes()))


def _holds_samples(column: _Column, grouping: Kind) -> bool:
    """Whether a column that is nested in the groups divides them into samples."""
    if column.kind == "unknown":
        return column.has_replicates and column.median_cells >= MIN_CELLS
    # Sorted cell types, a sample each, have markers. And who groups by sample knows what they are.
    may_be_conditions = grouping == "unknown" or column.has_replicates
    return grouping == "condition" or (column.is_whole and may_be_conditions)


def _is_one_each(sample: _Column, donor: _Column, groups: Labels) -> bool:
    """Whether each sample is one donor in one group.

    Where a donor has several libraries there, or a library several donors, the donors are the
    replicates.
    """
    samples, donors = sample.labels.codes.astype(np.int64), donor.labels.codes
    known = np.minimum(np.minimum(samples, donors), groups.codes) != UNLABELLED
    n_together = len(_tally((samples * len(donor.labels.names) + donors)[known])[0])
    return n_together == sample.n_values == donor.n_combinations


def _describe(name: str, kind: Kind, column: Labels, groups: Labels) -> _Column:
    in_subset = column.codes != UNLABELLED
    if groups.included is not None:
        in_subset &= groups.included
    known, n_groups = in_subset & (groups.codes != UNLABELLED), len(groups.names)
    codes = column.codes[known].astype(np.int64)
    combinations, n_cells = _tally(codes * n_groups + groups.codes[known])
    values, group_of = np.divmod(combinations, n_groups)
    n_values, values_per_group = len(np.unique(values)), np.unique(group_of, return_counts=True)[1]
    return _Column(
        name,
        kind,
        column,
        n_values,
        len(combinations),
        median_cells=float(np.median(n_cells)) if len(n_cells) else 0,
        has_replicates=bool((values_per_group >= MIN_SAMPLES).sum() > 1),
        is_nested=n_values == len(combinations) and len(values_per_group) > 1,
        is_paired=pairs_enough(
            len(combinations) - n_values, values_per_group.min(initial=n_values)
        ),
        is_whole=bool(2 * known.sum() > (np.isin(column.codes, values) & in_subset).sum()),
    )


def _tally(keys: NDArray[np.int64]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return the distinct keys and their counts. The page asks at every change, so avoid a sort."""
    if keys.max(initial=0) > len(keys):
        return np.unique(keys, return_counts=True)
    counts = np.bincount(keys.astype(np.intp))
    return np.flatnonzero(counts), counts[counts > 0]


def _kind(name: str, labels: Labels) -> Kind:
    """Go by the name, but values such as `patient_1` or `ctrl` say more than a vague one."""
    kind = _kind_by_name(name)
    if kind in ("condition", "cell type", "donor"):
        return kind
    values = [_words(labels.names[code]) for code in np.flatnonzero(labels.sizes())[:100]]
    for by_values, pattern in _VALUES.items():
        if values and all(re.fullmatch(pattern, value) for value in values):
            return by_values
    # Several values such as `ctrl101` are the samples of a condition.
    is_numbered = len(values) > 3 and all(re.search(r"\d", value) for value in values)
    tells = _CONDITION_VALUE.fullmatch if is_numbered else _CONDITION_VALUE.search
    # Conditions are few, and one "stimulated T cells" among many cell types makes none.
    is_condition = sum(tells(value) is not None for value in values) >= max(len(values) / 5, 1)
    has_cell_types = sum(bool(_CELL_TYPE_VALUE.search(value)) for value in values) > len(values) / 2
    if kind == "unknown" and (is_condition or has_cell_types):
        return "cell type" if has_cell_types else "condition"
    return kind


def _kind_by_name(name: str) -> Kind:
    # A label table's name may follow in brackets.
    text = _words(re.sub(r" \(.*\)$", "", name))
    text = re.sub(r"\b(orig|cell) (ident|type|state)", r"\1\2", text)
    words = [word for word in text.split() if not word.isdigit()]
    kinds = [_kind_of_word(word) for word in words if not _FILLER.fullmatch(word)]
    if "cell type" in kinds:
        return "cell type"
    if "condition" in kinds:
        # `donor_condition` joins the two into samples, or is the donors' condition.
        return kinds[-1] if kinds[-1] in ("donor", "sample", "batch") else "condition"
    return kinds[-1] if kinds else "unknown"


def _kind_of_word(word: str) -> Kind:
    found = (kind for kind, of in _NAMES.items() if re.fullmatch(f"({of})(e?s|id|name)?", word))
    return next(found, "unknown")


def _words(text: str) -> str:
    """Return the words and numbers of `PatientID_2` or `orig.ident`, in lower case."""
    return " ".join(re.findall(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+|\d+", text)).lower()
