"""10,000 counts per cell, then log1p, so that equal proportions stay ties."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import InputError
from tilewave.core.matrix import Block

COUNTS_PER_CELL = 1e4
# Programs that estimate counts write up to three decimals. As thousandths, those add up exactly.
_PER_COUNT = 1000


def cell_totals(block: Block) -> NDArray[np.float64]:
    """Return the sum of each of the block's cells over the block's genes, in thousandths."""
    return _totals(block, _thousandths(block.values))


def _totals(block: Block, values: NDArray[np.float64]) -> NDArray[np.float64]:
    if block.values.min(initial=0) < 0:
        raise InputError(
            "The matrix has negative values, so it does not hold counts and cannot be normalised. "
            "Choose the layer of counts, or run without normalising."
        )
    totals = np.zeros(len(block.cells))
    if block.indices is None or block.pointers is None:
        lines = values.reshape(block.n_lines, block.width)
        totals += lines.sum(axis=0 if block.by_gene else 1)
    elif block.by_gene:
        block.require_indices_inside()
        totals += np.bincount(block.indices.astype(np.intp), values, len(totals))
    elif len(filled := np.flatnonzero(np.diff(block.pointers))):
        starts = block.pointers[filled].astype(np.intp)
        totals[filled] = np.add.reduceat(values, starts)
    return totals


def normalized(block: Block, totals: NDArray[np.float64] | None = None) -> Block:
    """Return the block on log scale. Unless it has all genes, give its cells' `cell_totals`."""
    values = _thousandths(block.values)
    if totals is None:
        totals = _totals(block, values)
    # Fractional values were rounded to float32, so a total that close to a whole number is that
    # number: the cells of a CPM matrix must all be divided by the same million.
    factors = np.rint(totals / _PER_COUNT) * _PER_COUNT
    is_fractional = ~np.isclose(totals, factors, rtol=np.finfo(np.float32).eps, atol=0)
    factors[is_fractional] = totals[is_fractional]
    factors[factors == 0] = _PER_COUNT
    if block.indices is None or block.pointers is None:
        divisors = np.tile(factors, block.n_lines) if block.by_gene else factors.repeat(block.width)
    elif block.by_gene:
        divisors = factors[block.indices]
    else:
        divisors = factors.repeat(np.diff(block.pointers).astype(np.intp))
    # What is not finite stays so, and is refused by name later.
    with np.errstate(invalid="ignore"):
        # Division rounds correctly, so it must come first: equal fractions then give equal bits.
        shares = np.divide(values, divisors, out=divisors)
        shares *= COUNTS_PER_CELL
        return replace(block, values=np.log1p(shares, out=shares).astype(np.float32))


def _thousandths(values: NDArray[np.float32]) -> NDArray[np.float64]:
    """Undo float32's rounding of short decimals, after which 2.1 is not three times 0.7."""
    scaled = np.multiply(values, _PER_COUNT, dtype=np.float64)
    if not np.array_equal(values, np.rint(values)):
        written = np.rint(scaled)
        np.copyto(scaled, written, where=(written / _PER_COUNT).astype(np.float32) == values)
    return scaled
