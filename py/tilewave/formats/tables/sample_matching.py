"""Matches cells of several samples, where each side marks its samples in its own way.

A sample is the names that share a prefix and a suffix. Two samples are the same if they share far
more barcodes than chance would give. Their marks decide only where the barcodes cannot.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

# Any two 10x samples share a few barcodes in a hundred.
_LEAST_SHARE = 0.25

# What stands before and after the barcode, in capitals and with hyphens for all separators.
Mark = tuple[str, str]
_Samples = dict[Mark, dict[str, int]]


def match_samples(
    cells: Sequence[tuple[Mark, str]], table: Sequence[tuple[Mark, str]]
) -> dict[int, int]:
    """Return the table's row for each cell that has one. It is empty if any sample is in doubt."""
    ours, theirs = _by_sample(cells), _by_sample(table)
    is_distinct = len(cells) + len(table) == sum(map(len, (*ours.values(), *theirs.values())))
    if len(ours) == len(theirs) == 1 or not is_distinct:
        return {}
    marks_of = defaultdict(list)
    for mark, barcode in cells:
        marks_of[barcode].append(mark)
    claims = defaultdict(list)
    for mark, rows in theirs.items():
        shared = Counter(own for barcode in rows for own in marks_of.get(barcode, ()))
        alike = [o for o, n in shared.items() if n > _LEAST_SHARE * min(len(rows), len(ours[o]))]
        for own in _named_alike(mark, alike) or alike:
            claims[own].append(mark)
    partners = defaultdict(list)
    for own, marks in claims.items():
        mark, *rivals = _named_alike(own, marks) or marks
        if rivals:
            return {}
        partners[mark].append(own)
    found: dict[int, int] = {}
    for mark, owns in partners.items():
        # Barcodes without a mark may be of several samples. One that two of them hold is no one's.
        holders = {b: [own for own in marks_of.get(b, ()) if own in owns] for b in theirs[mark]}
        sole = {barcode: held[0] for barcode, held in holders.items() if len(held) == 1}
        if 2 * len(sole) < sum(map(bool, holders.values())):
            return {}
        found |= {ours[own][barcode]: theirs[mark][barcode] for barcode, own in sole.items()}
    return found


def _by_sample(names: Sequence[tuple[Mark, str]]) -> _Samples:
    samples: _Samples = defaultdict(dict)
    for at, (mark, barcode) in enumerate(names):
        samples[mark][barcode] = at
    return samples


def _named_alike(mark: Mark, others: Collection[Mark]) -> list[Mark]:
    """Return the others with the same words, or else those with more or fewer: CTRL, GSM1-CTRL."""
    if not (own := _words(mark)):
        return []
    words = {other: _words(other) for other in others if _words(other)}
    same = [other for other in words if words[other] == own]
    return same or [other for other in words if own <= words[other] or words[other] <= own]


def _words(mark: Mark) -> set[str]:
    """A number after the barcode is a place in someone's list of samples, and names none."""
    prefix, suffix = mark
    return {*prefix.split("-"), *re.sub(r"^(-\d+\b)+", "", suffix).split("-")} - {""}
