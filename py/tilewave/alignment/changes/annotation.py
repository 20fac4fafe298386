"""Names the genes that changes lie in, from a target's features."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from tilewave.alignment.changes.coding import NONCODING, CodingRegion
from tilewave.alignment.changes.records import SUBSTITUTION, UNKNOWN, Change, Side
from tilewave.core.errors import list_names
from tilewave.core.genetic_codes import GENETIC_CODES, genetic_code
from tilewave.core.sequences import Feature

# These say nothing of what a stretch does.
_UNINFORMATIVE = frozenset(["source", "variation", "misc_difference", "primer_bind", "STS", "gap"])
_MOST_GENES_NAMED = 8
# A splice site lies just outside of its exon.
_MARGIN = 2


class Annotation:
    """`features` are the target's that have a name and a place."""

    def __init__(self, target: Side, default_code: int | None) -> None:
        self._target, self._default_code = target, default_code
        given = target.record.features if target.alphabet == "dna" else ()
        self._untranslated = [
            each.name
            for each in given
            if each.is_coding and not (each.parts and each.genetic_code in (None, *GENETIC_CODES))
        ]
        self.features = [f for f in given if f.parts and f.name and f.kind not in _UNINFORMATIVE]
        spans = [(p.start, p.stop, at) for at, f in enumerate(self.features) for p in f.parts]
        self._starts, self._stops, self._owners = np.array(spans, np.int64).reshape(-1, 3).T
        self._region = cache(self._make_region)

    def doubts(self) -> Iterator[str]:
        if self._untranslated:
            yield (
                f"Coding regions of {self._target.record.name!r} whose place or genetic code "
                f"cannot be read have no protein changes: {list_names(self._untranslated)}."
            )

    def describe(self, changes: Sequence[Change]) -> list[Change]:
        """Return one query's changes with their genes, protein changes and effects."""
        if self._target.alphabet == "protein":
            return list(map(_of_protein, changes))
        if not (changes and self.features):
            return list(changes)
        starts, stops = (np.array([change[edge] for change in changes]) for edge in (0, 1))
        near = (self._starts <= stops.max() + _MARGIN) & (self._stops >= starts.min() - _MARGIN)
        coding, others = defaultdict(list), defaultdict(list)
        for index in dict.fromkeys(self._owners[near].tolist()):
            feature, region = self.features[index], self._region(index)
            margin = _MARGIN if region else 0
            is_in = np.zeros(len(changes), bool)
            for part in feature.parts:
                is_in |= (starts < part.stop + margin) & (stops > part.start - margin)
            rows = np.flatnonzero(is_in).tolist()
            local = [row for row in rows if not changes[row].is_rearrangement]
            outcomes = region.outcomes([changes[row] for row in local]) if region and local else {}
            for at, outcome in outcomes.items():
                coding[local[at]].append((feature.name, *outcome))
            for row in rows:
                if _is_named_by(changes[row], feature, is_translated=region is not None):
                    others[row].append(feature)
        return [_named(each, coding.get(row), others.get(row)) for row, each in enumerate(changes)]

    def _make_region(self, index: int) -> CodingRegion | None:
        feature = self.features[index]
        if not feature.is_coding or feature.genetic_code not in (None, *GENETIC_CODES):
            return None
        code = genetic_code(feature.genetic_code or self._default_code)
        return CodingRegion(feature, self._target.letters, code)


def _is_named_by(change: Change, feature: Feature, *, is_translated: bool) -> bool:
    """A stretch that is turned or moved whole harms only what its ends cut."""
    if change.is_rearrangement:
        return any(p.start < edge < p.stop for p in feature.parts for edge in change[:2])
    is_in = any(change.start < part.stop and change.stop > part.start for part in feature.parts)
    return is_in and (change.kind == UNKNOWN or not is_translated)


def _named(
    change: Change, coding: list[tuple[str, str, str]] | None, others: list[Feature] | None
) -> Change:
    if coding:
        genes, proteins, effects = map(_listed, zip(*dict.fromkeys(coding), strict=True))
        return change._replace(gene=genes, protein_change=proteins, effect=effects)
    if not others:
        return change
    regions = [feature for feature in others if feature.is_coding]
    smallest = min(others, key=lambda each: sum(part.stop - part.start for part in each.parts))
    names = list(dict.fromkeys(feature.name for feature in regions or [smallest]))
    effect = change.effect or (UNKNOWN if regions else NONCODING)
    return change._replace(gene=_listed(names), effect=effect)


def _listed(words: Sequence[str]) -> str:
    more = ["..."] * (len(words) > _MOST_GENES_NAMED)
    return ";".join([*words[:_MOST_GENES_NAMED], *more]) if any(words) else ""


def _of_protein(change: Change) -> Change:
    if change.kind != SUBSTITUTION or len(change.ref) > 1:
        return change
    return change._replace(protein_change=f"{change.ref}{change.position}{change.alt}")
