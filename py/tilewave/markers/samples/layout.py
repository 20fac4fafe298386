"""Which cells are summed together, and which sums each group's test compares."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import InputError, list_names
from tilewave.core.labels import UNLABELLED, Labels
from tilewave.core.plurals import counted
from tilewave.markers.methods.voom.linear_model import Design
from tilewave.markers.options import REST
from tilewave.markers.sums.contrast import EXCLUDED, Contrast

Indices = NDArray[np.intp]

# Fewer cells give a sum that is mostly zeros.
MIN_CELLS = 10
MIN_SAMPLES = 2


@dataclass(frozen=True)
class SampleComparison:
    """A group's samples, then the others. Each is the sum of its `members`, which are pseudobulks.

    `pairs` are names, or empty where the test is unpaired. `too_small` were left out.
    """

    names: list[str]
    members: list[Indices]
    n_cells: Indices
    pairs: list[str]
    design: Design
    too_small: list[str]

    def add_up(self, by_pseudobulk: NDArray[np.generic]) -> NDArray[np.float64]:
        """Turn pseudobulks x genes into genes x samples."""
        return np.stack([by_pseudobulk[own].sum(axis=0, dtype=float) for own in self.members], -1)


class Pseudobulks:
    """The cells of one sample and one row of a contrast are a pseudobulk.

    `cells` are those that take part, and `of_cell` has the pseudobulk of each.
    """

    def __init__(self, contrast: Contrast, sample: Labels, pair: Labels | None) -> None:
        self.contrast, self._sample, self._pair = contrast, sample, pair
        self.cells = np.flatnonzero(contrast.cell_groups != EXCLUDED)
        pairs = np.full(len(sample.codes), UNLABELLED) if pair is None else pair.codes
        keys = np.zeros(len(self.cells), np.int64)
        columns = [codes[self.cells] for codes in (contrast.cell_groups, sample.codes, pairs)]
        for codes in columns:
            keys = keys * np.int64(int(codes.max()) + 2) + codes
            _, first, self.of_cell = np.unique(keys, return_index=True, return_inverse=True)
            keys = self.of_cell.astype(np.int64)
        self.rows, self._samples, self._pairs = (codes[first].astype(np.intp) for codes in columns)
        self.n_cells = np.bincount(self.of_cell)

    def describe(self, pseudobulk: int) -> dict[str, str]:
        """Return its sample, its group, and its pair if there is such a column."""
        groups = [self.contrast.reference, *self.contrast.groups]
        sample, group = self._sample.names[self._samples[pseudobulk]], groups[self.rows[pseudobulk]]
        pair = {"pair": self._pair.names[self._pairs[pseudobulk]]} if self._pair else {}
        return {"sample": sample, "group": group, **pair}

    def compare(self, group: str) -> SampleComparison:
        """Return the samples of a group's test, or raise `InputError` if they do not allow one."""
        reference, is_own = self.contrast.reference, self.rows == self.contrast.groups[group]
        other = "the rest" if reference == REST else repr(reference)
        is_other = ~is_own if reference == REST else self.rows == 0
        members, too_small = [], []
        for side, is_on_side in (repr(group), is_own), (other, is_other):
            samples = self._by_sample(np.flatnonzero(is_on_side))
            large = [own for own in samples if self.n_cells[own].sum() >= MIN_CELLS]
            if len(large) < MIN_SAMPLES:
                raise _too_few_samples(side, len(large), len(samples))
            members += large
            small = (own for own in samples if self.n_cells[own].sum() < MIN_CELLS)
            too_small += [f"{self._name(own)!r} in {side}" for own in small]
        first = np.array([own[0] for own in members])
        pairs = self._pairs_of(members, is_own[first])
        numbers = np.unique(pairs or [""] * len(first), return_inverse=True)[1]
        design = Design(is_own[first], numbers)
        _require_fit(design, repr(group), other)
        n_cells = np.array([self.n_cells[own].sum() for own in members])
        names = list(map(self._name, members))
        return SampleComparison(names, members, n_cells, pairs, design, too_small)

    def _by_sample(self, pseudobulks: Indices) -> list[Indices]:
        in_order = pseudobulks[np.argsort(self._samples[pseudobulks], kind="stable")]
        return np.split(in_order, np.flatnonzero(np.diff(self._samples[in_order])) + 1)

    def _name(self, members: Indices) -> str:
        return self._sample.names[int(self._samples[members[0]])]

    def _pairs_of(self, members: list[Indices], is_in_group: NDArray[np.bool_]) -> list[str]:
        if self._pair is None:
            names = list(map(self._name, members))
            smaller_side = min(is_in_group.sum(), (~is_in_group).sum())
            return names if pairs_enough(len(names) - len(set(names)), smaller_side) else []
        for own in members:
            if len(pairs := np.unique(self._pairs[own])) > 1:
                raise InputError(
                    f"Sample {self._name(own)!r} has cells of several donors or batches "
                    f"({list_names([self._pair.names[code] for code in pairs], 3)}), so it cannot "
                    "be paired. If it pools donors, give the column of donors as the samples."
                )
        return [self._pair.names[self._pairs[own[0]]] for own in members]


def pairs_enough(n_on_both_sides: int, n_on_smaller_side: int) -> bool:
    """A donor on one side says nothing in a paired test, so with many of those it is no gain."""
    return bool(n_on_both_sides >= max(MIN_SAMPLES, n_on_smaller_side / 2))


def _too_few_samples(side: str, n_large: int, n_samples: int) -> InputError:
    small = f", and {n_samples - n_large:,} with fewer" if n_samples > n_large else ""
    return InputError(
        f"There are too few samples: {side} has {counted(n_large, 'sample')} of {MIN_CELLS} cells "
        f"or more{small}. Each side needs {MIN_SAMPLES}, to tell a difference between the groups "
        "from one between samples."
    )


def _require_fit(design: Design, group: str, other: str) -> None:
    if not np.isin(design.pairs[design.is_in_group], design.pairs[~design.is_in_group]).any():
        raise InputError(
            f"The design cannot be fitted: no donor or batch has samples of both {group} and "
            f"{other}, so its effect cannot be told from theirs. Run without pairing."
        )
    if design.residual_df < 1:
        raise InputError(
            f"The design cannot be fitted: only one donor or batch has samples of both {group} and "
            f"{other}, which leaves nothing to measure their variation by. Run without pairing."
        )
