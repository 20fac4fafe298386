"""One gene's way to a p-value as a recording, in which each read-back is a new row."""

import re
from functools import partial
from itertools import count

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tilewave.core.errors import InputError
from tilewave.core.run import RunOptions
from tilewave.grid.recording import (
    SETTLED,
    SETTLING,
    UNTOUCHED,
    Explanation,
    Facts,
    Frame,
    Recording,
    spell,
)
from tilewave.markers.sums.contrast import MIN_GROUP_SIZE
from tilewave.markers.sums.readbacks import PADDING, Readback
from tilewave.markers.sums.record import tie_terms
from tilewave.markers.trace import GeneTrace, trace_gene

MAX_VALUES = 16
_SMALLEST, _LARGEST = 1e-30, 1e30
_ABOUT = (
    "The Wilcoxon rank-sum test of group A against group B. Each row is the gene's memory after "
    "one stage. Zeros are counted, never sorted."
)
_GROUPS = ("", "B", "A")
_CAPTIONS = {
    "upload": "The values arrive, each with its cell's group.",
    "pack": "The non-zero values lie together, ready to sort. Any ∞ is padding.",
    "sort": "NumPy sorts in one call. A GPU backend shows every pass of its sorting network.",
    "rank": "Each value gets its rank among all cells, zeros included. Ties share their average.",
}


async def gene_recording(first: str, second: str, run: RunOptions) -> Recording:
    """Trace two groups' values, typed as numbers between spaces, commas or semicolons."""
    tested, rest = _parse(first, "A"), _parse(second, "B")
    if not (tested.any() or rest.any()):
        raise InputError("Every value is 0, so there is nothing to sort. Give a non-zero value.")
    trace = await trace_gene(tested, rest, run)
    stages, partial_sums = trace.readbacks.stages, trace.readbacks.partial_sums
    passes = count(1)
    names = [f"Sort {next(passes)}" if each.masks else each.stage.title() for each in stages]
    names += [f"Sum {level + 1}" for level in range(len(partial_sums))]
    frames = [_stage_frame(row, stages) for row in range(len(stages))]
    for row, sums in enumerate(partial_sums, len(stages)):
        caption = "One level of the tree that adds up group A's ranks, with group B's masked out."
        frames.append(Frame("Reduce", caption, np.s_[row, : len(sums)], _settled(sums)))
    frames += _closing_frames(trace, len(names), len(tested), len(rest))
    return Recording(
        "One gene's way to a p-value",
        _ABOUT,
        [*names, "Rank sum"],
        [str(slot) for slot in range(max(len(each.values) for each in stages))],
        {"number": "Value, then rank", "expression": "Value", "group": "Group (A is 1)"},
        {
            "settled": "In its final place",
            "settling": "Moved by this pass",
            "untouched": "Not moved",
        },
        frames,
        partial(_explain, stages, names),
        trace.run,
        marks=_GROUPS,
    )


def _split_numbers(text: str) -> list[str]:
    """Commas inside words mark decimals where spaces or semicolons already do the separating."""
    words = [word for each in re.split(r"[\s;]+", text) if (word := each.strip(","))]
    if len(words) == 1:
        return words[0].split(",")
    for word in words:
        is_thousands = re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", word)
        if "," in word and (word.count(",") > 1 or "." in text or is_thousands):
            raise InputError(
                f"The comma in {word[:20]!r} could be read in more than one way. Separate the "
                "values with spaces, and write them like 1.5 or 1200."
            )
    return [word.replace(",", ".") for word in words]


def _parse(text: str, group: str) -> NDArray[np.float32]:
    words = _split_numbers(text.replace("−", "-"))
    if not MIN_GROUP_SIZE <= len(words) <= MAX_VALUES:
        raise InputError(
            f"Group {group} needs {MIN_GROUP_SIZE} to {MAX_VALUES} values, not {len(words):,}. "
            "Separate them with spaces."
        )
    problem = InputError(
        f"Group {group} holds something other than 0 or a number from {_SMALLEST:g} to "
        f"{_LARGEST:g} in size. Type values like 0 1.5 -3."
    )
    try:
        values = [float(word) for word in words]
    except ValueError as error:
        raise problem from error
    if not all(value == 0 or _SMALLEST <= abs(value) <= _LARGEST for value in values):
        raise problem
    return np.array(values, np.float32)


def _settled(numbers: NDArray[np.float64]) -> dict[str, ArrayLike]:
    return {"number": numbers, "state": SETTLED}


def _stage_frame(row: int, stages: list[Readback]) -> Frame:
    now = stages[row]
    state = np.full(len(now.values), UNTOUCHED)
    if now.stage in ("sort", "rank"):
        slots = [np.stack([each.values, each.groups]) for each in stages[row - 1 :]]
        before, here = slots[:2]
        state[(here != before).any(axis=0)] = SETTLING
        state[(here == np.stack(slots[1:])).all(axis=(0, 1))] = SETTLED
    caption = _CAPTIONS[now.stage]
    if now.masks:
        # Partners that differ in more than one bit are each other's mirror images in their run.
        steps = ("mirrored" if mask & (mask - 1) else f"{mask} apart" for mask in now.masks)
        caption = f"Making runs of {now.size}, by comparing slots that are {', then '.join(steps)}."
    layers = {
        "number": now.values if now.ranks is None else now.ranks,
        "expression": now.values,
        "group": np.where(now.groups == PADDING, np.nan, now.groups),
        "mark": now.groups + 1,
        "state": state,
    }
    return Frame(now.stage.capitalize(), caption, np.s_[row, : len(now.values)], dict(layers))


def _closing_frames(trace: GeneTrace, row: int, n: int, m: int) -> list[Frame]:
    sums, size = trace.readbacks.sums[:, 0], n + m
    rank_sum = sums["rank_sum"][1] / 2
    ranked = trace.readbacks.stages[-1]
    values = ranked.values[ranked.groups != PADDING]
    n_zeros, zeros_in_a = size - len(values), n - int(sums["nonzero"][1])
    # The zeros are one run of ties, just above the negative values.
    zeros_rank = int((values < 0).sum()) + (n_zeros + 1) / 2
    shown = float(np.asarray(ranked.ranks)[ranked.groups == 1].sum())
    reducing = f"Group A's ranks add up to {spell(shown)}."
    if zeros_in_a:
        reducing += (
            f" Each of its zeros adds the zeros' shared rank: {spell(shown)} + {zeros_in_a} × "
            f"{spell(zeros_rank)} = {spell(rank_sum)}."
        )
    reduced: Facts = [
        ("Rank sum of A (W)", spell(rank_sum)),
        ("Zeros in A", f"{zeros_in_a} of {n_zeros}"),
        *([("Rank of each zero", spell(zeros_rank))] if n_zeros else []),
        ("Tie term, Σ(t³ − t)", spell(tie_terms(sums)[0])),
    ]
    tested: Facts = [
        ("W expected by chance", spell(n * (size + 1) / 2)),
        ("Z", f"{trace.z:z.3f}"),
        ("p-value", f"{trace.p:.3g}"),
    ]
    testing = "Z is W's distance from chance, in standard deviations. Z and p are the CPU's work."
    total = {"number": rank_sum, "state": SETTLED, "mark": _GROUPS.index("A")}
    return [
        Frame("Reduce", reducing, (row, 0), total, reduced),
        Frame("Test", testing, facts=reduced + tested),
    ]


def _explain(
    stages: list[Readback], names: list[str], step: int, row: int, slot: int
) -> Explanation:
    title = f"Slot {slot}, stage by stage"
    rows = [
        [
            name,
            spell(each.values[slot]),
            _GROUPS[int(each.groups[slot]) + 1],
            "" if each.ranks is None else spell(each.ranks[slot]),
        ]
        if slot < len(each.values)
        else [name, "", "", ""]
        for name, each in zip(names, stages[: step + 1], strict=False)
    ]
    return Explanation(title, ["After", "Value", "Group", "Rank"], rows, winner=row)
