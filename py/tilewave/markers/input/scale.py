"""Tells from a matrix's values whether they are counts, logarithms or scaled."""

import math
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from tilewave.core.matrix import Floats, Matrix
from tilewave.markers.input.value_sample import ValueSample, sample_across, sample_lines

# No count has a logarithm this large, even to base 2.
_LARGEST_LOGARITHM = 50
# The natural logarithms of 10,000 and of a million, and the binary one of a million, rounded up.
_LN_10K, _LN_MILLION, LOG2_MILLION = 9.3, 14, 21
# Fewer cells, genes or values than this can show a pattern by chance.
_FEWEST = 10
# No cell is normalised to more. Such totals are equal where all cells reach one ceiling.
_LARGEST_TOTAL = 1e8
_MOST_RATIOS = 1 << 12


@dataclass(frozen=True)
class Scale:
    """The kind "counts" is whole numbers, and "linear" is fractional counts, CPM or TPM.

    `log_base` is None for the natural logarithm. `is_proven` says that the values bear the marks
    of their kind, and that it is not just the likeliest for their size. `is_of_counts` marks
    logarithms of whole numbers, and `has_uneven_depth` those whose cells were not brought to one
    depth, as SCTransform brings them. `negative_gene` is a stray gene with negative values, and
    `largest` is the largest value seen. `is_near_whole` marks linear values that gather near 1 and
    2, as corrected or estimated counts do, and normalised ones do not.
    """

    kind: Literal["counts", "linear", "log", "scaled", "empty"]
    log_base: float | None = None
    is_proven: bool = True
    is_of_counts: bool = False
    has_uneven_depth: bool = False
    negative_gene: int | None = None
    largest: float = field(default=math.inf, compare=False)
    is_near_whole: bool = field(default=False, compare=False)

    @property
    def is_linear(self) -> bool:
        return self.kind in ("counts", "linear")

    def undo(self, values: Floats) -> Floats:
        """Return values of this kind on linear scale."""
        return values if self.is_linear else np.expm1(values * math.log(self.log_base or math.e))


_LINEAR = Scale("linear")
_LOGARITHMS = (Scale("log"), Scale("log", 2), Scale("log", 10))
_CANDIDATES = (*_LOGARITHMS, _LINEAR)


async def scale_of(matrix: Matrix) -> Scale:
    """Judge a matrix by a sample. Only where that leaves a real doubt is it read through."""
    sample = await sample_lines(matrix)
    if not len(sample.values):
        return Scale("empty")
    negative, stray = np.unique(sample.genes[sample.values < 0]), None
    if len(negative):
        # Scaling makes values negative in every gene, and a stray column of scores in one.
        if 10 * len(negative) >= len(np.unique(sample.genes)):
            return Scale("scaled")
        sample, stray = sample.without(negative), int(negative[0])
    scale = await _judge(matrix, sample)
    largest = float(sample.values.max())
    is_near_whole = scale.is_linear and _is_near_whole(sample.values)
    return replace(scale, negative_gene=stray, largest=largest, is_near_whole=is_near_whole)


async def _judge(matrix: Matrix, sample: ValueSample) -> Scale:
    values = sample.values
    largest, is_whole = values.max(), (values == np.floor(values)).all()
    may_be_logs = largest <= _LARGEST_LOGARITHM
    if is_whole:
        return Scale("counts")
    if may_be_logs and (found := _by_whole_numbers(values)):
        cells = sample if sample.has_whole_cells else await sample_across(matrix, sample)
        return replace(found, has_uneven_depth=_has_uneven_depth(cells, found))
    if may_be_logs and (found := _by_whole_ratios(sample)):
        return found
    if await _has_unit_variance(matrix, sample):
        return Scale("scaled")
    if not may_be_logs:
        return _LINEAR
    # Values this large are not the usual logarithms, so their base is worth a pass.
    if not sample.has_whole_cells and largest > _LN_10K:
        sample = await sample_across(matrix, sample)
    return (_by_equal_totals(sample) if sample.has_whole_cells else None) or _by_shape(values)


def _by_whole_numbers(values: Floats) -> Scale | None:
    """Logarithms of counts that were not normalised turn back into whole numbers."""
    # A whole logarithm, or a large one, is close to that of some whole number anyway.
    telling = values[values != np.floor(values)].min(keepdims=True)
    for scale in _LOGARITHMS:
        least = scale.undo(telling)
        if 0.5 < least.item() < _FEWEST and _are_whole(least) and _are_whole(scale.undo(values)):
            return replace(scale, is_of_counts=True)
    return None


def _are_whole(counts: Floats) -> bool:
    return np.allclose(counts + 1, np.rint(counts) + 1, rtol=1e-4, atol=0)


def _has_uneven_depth(sample: ValueSample, scale: Scale) -> bool:
    """Whether cells' totals differ by half, and by about four times what counting alone gives."""
    totals = np.bincount(_numbered(sample.cells), scale.undo(sample.values))
    low, median, high = np.quantile(totals, [0.1, 0.5, 0.9])
    return bool(high > 1.5 * low and high - low > 10 * median**0.5)


def _by_whole_ratios(sample: ValueSample) -> Scale | None:
    """Normalised counts, on linear scale, are whole multiples of their cell's smallest one.

    That holds for any size factors, and after genes were dropped.
    """
    cells, values = sample.cells, sample.values
    smallest = np.full(cells.max() + 1, np.inf)
    np.minimum.at(smallest, cells, values)
    larger = np.flatnonzero(values > smallest[cells])
    larger = larger[:: len(larger) // _MOST_RATIOS + 1]
    units, multiples = smallest[cells[larger]], values[larger]
    # To base 2 or 10, whole logarithms give whole ratios by themselves.
    is_telling = (units % 1 > 0) | (multiples % 1 > 0)

    def misfit(scale: Scale) -> float:
        ratios = scale.undo(multiples) / scale.undo(units)
        # Large ratios have lost their last digits, and those near 1 are whole on any scale.
        ratios = ratios[(ratios > 1.5) & (ratios < 50) & (is_telling | scale.is_linear)]
        if len(ratios) < 2 * _FEWEST:
            return math.inf
        return float(np.quantile(np.abs(ratios - np.rint(ratios)), 0.7 if scale.is_linear else 0.3))

    # Rounded logarithms are multiples too, but of one step, which is not their usual value.
    has_own_units = np.unique(units, return_counts=True)[1].max(initial=0) < len(units) / 5
    is_mostly_one_step = np.mean(values == values.min()) > 0.45 and len(np.unique(multiples)) > 3
    misfits = {scale: misfit(scale) for scale in _CANDIDATES}
    if not has_own_units and not is_mostly_one_step:
        del misfits[_LINEAR]
    best = min(misfits, key=misfits.__getitem__)
    return best if misfits[best] < 0.005 else None


def _by_equal_totals(sample: ValueSample) -> Scale | None:
    """Normalised cells have the same total, on linear scale and on no other."""
    cells = _numbered(sample.cells)
    if cells.max() + 1 < _FEWEST:
        return None

    def misfit(scale: Scale) -> float:
        totals = np.bincount(cells, scale.undo(sample.values))
        if np.median(totals) > _LARGEST_TOTAL:
            return math.inf
        return float(np.quantile(np.abs(totals / np.median(totals) - 1), 0.75))

    misfits = {scale: misfit(scale) for scale in _CANDIDATES}
    best, second, *_ = sorted(misfits, key=misfits.__getitem__)
    # Sums of many logarithms are nearly equal as they are, so linear scale must fit far better.
    is_close = misfits[best] < (1e-4 if best.is_linear else 0.02)
    return best if is_close and 5 * misfits[best] < misfits[second] else None


async def _has_unit_variance(matrix: Matrix, sample: ValueSample) -> bool:
    """Whether genes were scaled without being centred, which leaves no negative value."""
    if sample.cell_step > 1:
        n_seen = matrix.n_cells / sample.cell_step
        if abs(np.median(_squared_deviations(sample, n_seen)) / n_seen - 1) > 0.1:
            return False
        sample = await sample_lines(matrix, thins=False)
    elif not sample.has_whole_genes:
        if not _rare_genes_are_largest(sample):
            return False
        sample = await sample_across(matrix, sample)
    squares, n_cells = _squared_deviations(sample, matrix.n_cells), matrix.n_cells
    # Programs divide by n or by n - 1, and clipping lowers the variance of rare genes.
    n_exact = np.count_nonzero(np.abs(np.abs(squares - n_cells + 0.5) - 0.5) < 1e-4 * n_cells)
    return bool(n_exact >= max(len(squares) / 4, _FEWEST / 2))


def _squared_deviations(sample: ValueSample, n_cells: float) -> Floats:
    genes, values = _numbered(sample.genes), sample.values
    squares: Floats = np.bincount(genes, values**2) - np.bincount(genes, values) ** 2 / n_cells
    return squares


def _rare_genes_are_largest(sample: ValueSample) -> bool:
    """Scaling makes them so, and a few cells are enough to show it."""
    genes = _numbered(sample.genes)
    n_values = np.bincount(genes)
    means, is_common = np.bincount(genes, sample.values) / n_values, n_values > np.median(n_values)
    return bool(is_common.any() and means[~is_common].mean() > 1.2 * means[is_common].mean())


def _by_shape(values: Floats) -> Scale:
    """Corrected counts still gather near 1 and 2, and have a long tail. Logarithms do neither."""
    largest, (median, high) = values.max(), np.quantile(values, [0.5, 0.99])
    has_long_tail = (largest > _LN_MILLION and largest > 3 * high) or (
        largest > LOG2_MILLION and largest > 4 * median
    )
    is_shallow = median < 2.5 and _is_near_whole(values)
    # A few round numbers lie near 1 and 2 whatever they are.
    if has_long_tail or (is_shallow and len(np.unique(values)) >= _FEWEST):
        return Scale("linear", is_proven=False)
    return Scale("log", 2 if largest > _LN_MILLION and high > _LN_10K else None, is_proven=False)


def _is_near_whole(values: Floats) -> bool:
    return _nearness(values, 1) > 0.5 and _nearness(values, 2) > 0.1


def _nearness(values: Floats, whole: int) -> float:
    """Return how closely values gather at a whole number: 1 if exactly, 0 or less if by chance."""
    near = values[np.floor(values + 0.5) == whole]
    if len(near) < _FEWEST:
        return 0
    return float(np.cos(2 * np.pi * near).mean() - 1.5 / len(near) ** 0.5)


def _numbered(indices: NDArray[np.intp]) -> NDArray[np.intp]:
    """Number the distinct indices from 0."""
    numbers: NDArray[np.intp] = np.cumsum(np.bincount(indices) > 0)[indices] - 1
    return numbers
