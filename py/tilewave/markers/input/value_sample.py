"""Some of a matrix's values, which are the same whatever the subset, budget or backend."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from tilewave.core.matrix import Block, Matrix
from tilewave.markers.input.reader import steps_through

_SAMPLE_SIZE = 1 << 16
_N_READS = 16
_FEWEST_VALUES = 256
_LINES_ACROSS = 64


@dataclass(frozen=True)
class ValueSample:
    """The finite non-zero values of some cells and genes, which may not be there whole.

    Of a matrix stored by gene, only every `cell_step`th cell was looked at.
    """

    cells: NDArray[np.intp]
    genes: NDArray[np.intp]
    values: NDArray[np.float64]
    has_whole_cells: bool
    has_whole_genes: bool
    cell_step: int = 1

    def without(self, genes: NDArray[np.intp]) -> "ValueSample":
        kept = ~np.isin(self.genes, genes)
        return replace(
            self, cells=self.cells[kept], genes=self.genes[kept], values=self.values[kept]
        )


async def sample_lines(matrix: Matrix, thins: bool = True) -> ValueSample:
    """Read lines from all over the matrix, or all of a small one.

    If it `thins`, only some cells are kept of genes that have very many values.
    """
    starts = matrix.line_starts()
    n_stored = int(starts[-1])
    # Going by stored values, and not by lines, steps over a sparse matrix's empty parts.
    offsets = np.arange(_N_READS, dtype=np.int64) * n_stored // _N_READS
    firsts = np.unique(starts.searchsorted(offsets, "right") - 1) if n_stored else offsets[:0]
    stops = starts.searchsorted(starts[firsts] + _SAMPLE_SIZE // _N_READS)
    stops = np.minimum(stops, np.append(firsts[1:], matrix.n_lines))
    reads = list(map(range, firsts.tolist(), stops.tolist()))
    n_read = int((starts[stops] - starts[firsts]).sum())
    step = max(n_read // _SAMPLE_SIZE, 1) if thins and matrix.by_gene else 1
    wanted = np.zeros(matrix.width, bool)
    wanted[::step] = True
    found = [_at(await matrix.read(lines), wanted, matrix) for lines in reads]
    is_all = n_read == n_stored and step == 1
    if not is_all and sum(len(values) for *_, values in found) < _FEWEST_VALUES:
        # A dense matrix can be empty wherever the reads fell.
        found, n_found, step = [], 0, 1
        for lines in steps_through(matrix, most_values=_SAMPLE_SIZE * _N_READS):
            found.append((await matrix.read(lines)).nonzeros())
            n_found, is_all = n_found + len(found[-1][2]), lines.stop == matrix.n_lines
            if n_found >= _SAMPLE_SIZE:
                break
    sample = _joined(found, is_all or not matrix.by_gene, is_all or (matrix.by_gene and step == 1))
    return replace(sample, cell_step=step)


async def sample_across(matrix: Matrix, sample: ValueSample) -> ValueSample:
    """Return some of the sample's genes whole, if it has whole cells, or the other way round.

    This takes a pass over the matrix.
    """
    places = sample.cells if matrix.by_gene else sample.genes
    wanted = np.zeros(matrix.width, bool)
    wanted[places[:: max(len(places) // _LINES_ACROSS, 1)]] = True
    found = [_at(await matrix.read(lines), wanted, matrix) for lines in steps_through(matrix)]
    return _joined(found, matrix.by_gene, not matrix.by_gene)


_NonZeros = tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.float32]]


def _at(block: Block, wanted: NDArray[np.bool_], matrix: Matrix) -> _NonZeros:
    if wanted.all():
        return block.nonzeros()
    # A ChunkedMatrix is read by gene, but its chunks may be stored by cell.
    if block.by_gene == matrix.by_gene:
        block = block.only_at(wanted)
    cells, genes, values = block.nonzeros()
    kept = wanted[cells if matrix.by_gene else genes]
    return cells[kept], genes[kept], values[kept]


def _joined(found: list[_NonZeros], has_whole_cells: bool, has_whole_genes: bool) -> ValueSample:
    nothing = np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0, np.float32)
    cells, genes, values = map(np.concatenate, zip(nothing, *found, strict=True))
    # The run itself refuses what is not finite, and names its gene and cell.
    if not (kept := np.isfinite(values)).all():
        cells, genes, values = cells[kept], genes[kept], values[kept]
    return ValueSample(cells, genes, values.astype(np.float64), has_whole_cells, has_whole_genes)
