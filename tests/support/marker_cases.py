"""Seeded marker cases and the ways to run them. Needs only NumPy, so it runs in the page too."""

from copy import copy
from dataclasses import replace

import numpy as np

from tilewave.core.expression import Expression
from tilewave.core.labels import Labels
from tilewave.core.matrix import DenseMatrix, SparseMatrix
from tilewave.core.run import RunOptions
from tilewave.markers.input.chunked import ChunkedMatrix, ChunkReader
from tilewave.markers.job import find_markers
from tilewave.markers.options import COLUMN_OPTIONS, MarkerOptions
from tilewave.markers.result import statistics_of

LAYOUTS = ("rows", "columns", "csr", "csc", "chunked", "chunked-async")
INTEGERS = ("rank_sum", "ties", "nonzero")
# Around a workgroup, a tile and several tiles.
CELL_COUNTS = (9, 255, 257, 2047, 2048, 2049, 4500, 8193)
# A budget of about this much holds one full gene, and little else.
BYTES_PER_CELL = {"cpu": 140, "webgpu": 40, "webgl2": 64}


def seeded_case(seed):
    """Return a matrix whose genes range from empty to full and tied to distinct, and labels."""
    rng = np.random.default_rng(seed)
    n_cells, n_genes = CELL_COUNTS[seed % len(CELL_COUNTS)], int(rng.integers(5, 12))
    # 300 groups pass the rows that a workgroup gathers, and take a second radix digit.
    n_groups = 300 if n_cells > 4000 else int(rng.integers(2, 5))
    grain = rng.choice([1, 8, 2**20], n_genes)
    values = (
        np.round(rng.normal(rng.choice([0, 3], n_genes), 1, (n_cells, n_genes)) * grain) / grain
    )
    density = rng.permutation([0, 1, 0.05, *rng.random(n_genes - 3)])
    values[:, density == 1] += 2**-10
    matrix = (values * (rng.random(values.shape) < density)).astype(np.float32)
    return matrix, rng.permutation(np.arange(n_cells) % n_groups)


class OnDisk:
    """An array that counts the values read from it, and that a matrix takes for a file's."""

    def __init__(self, array):
        self._array, self.shape, self.n_read = array, array.shape, 0

    def __getitem__(self, span):
        self.n_read += self._array[span].size
        return self._array[span]


def in_file(dense):
    """Return a CSR matrix as if in a file, and its values."""
    cell, gene = np.nonzero(dense)
    values, pointers = OnDisk(dense[cell, gene]), cell.searchsorted(np.arange(len(dense) + 1))
    return SparseMatrix(values, OnDisk(gene), pointers, dense.shape), values


def in_layout(dense, layout):
    if layout == "file":
        return in_file(dense)[0]
    if layout == "dense file":
        return DenseMatrix(OnDisk(dense))
    if layout in ("rows", "columns"):
        by_gene = layout == "columns"
        return DenseMatrix(np.ascontiguousarray(dense.T) if by_gene else dense, by_gene=by_gene)
    if layout in ("csr", "csc"):
        lines = dense.T if layout == "csc" else dense
        line, place = np.nonzero(lines)
        pointers = line.searchsorted(np.arange(len(lines) + 1))
        return SparseMatrix(
            lines[line, place], place, pointers, dense.shape, by_gene=layout == "csc"
        )

    def genes(start, count):
        return dense[:, start : start + count]

    async def genes_later(start, count):
        return genes(start, count)

    return ChunkReader(ChunkedMatrix(*dense.shape, genes if layout == "chunked" else genes_later))


def watched_chunks(dense, watch):
    """Return a `ChunkedMatrix` that calls `watch(start)` for the chunks after its sample."""
    n_sampled = 0

    def genes(start, count):
        nonlocal n_sampled
        # A matrix this small is sampled whole.
        if n_sampled < dense.shape[1]:
            n_sampled += count
        else:
            watch(start)
        return dense[:, start : start + count]

    return ChunkedMatrix(*dense.shape, genes)


async def run_markers(dense, labels, backend, layout="csr", max_memory_mb=None, **options):
    """Unless `normalize` is given, values are ranked as they are, whatever they look like."""
    names = [str(gene) for gene in range(dense.shape[1])]
    columns = {name: Labels.of(options[name]) for name in COLUMN_OPTIONS if name in options}
    options |= {name: name for name in columns}
    return await find_markers(
        Expression(in_layout(dense, layout), names),
        Labels.of(labels),
        MarkerOptions(**{"normalize": False} | options),
        RunOptions(backend, max_memory_mb),
        columns=columns,
    )


def sums_of(result):
    """Return the result's sums by field. Row 0 is the baseline."""
    sums = statistics_of(result).sums.records
    return {field: np.ascontiguousarray(sums[field]) for field in sums.dtype.names}


def with_options(result, **options):
    """Return the result that its sums give under other statistical options."""
    other, statistics = copy(result), statistics_of(result)
    other._parts = {None: replace(statistics, options=replace(statistics.options, **options))}
    return other


def in_gene_order(result, group):
    """Return a group's numeric columns, with the genes in the matrix's order."""
    table = result.table(group)
    place = {name: gene for gene, name in enumerate(result.gene_names)}
    order = np.argsort([place[name] for name in table.pop("names")])
    return {name: column[order] for name, column in table.items()}


def assert_same_sums(actual, expected):
    for field in INTEGERS:
        np.testing.assert_array_equal(actual[field], expected[field], err_msg=field)
    np.testing.assert_allclose(actual["total"], expected["total"], rtol=1e-12, atol=1e-9)


async def check_every_way(seed, backend):
    """Assert that no layout, sort, mode or budget changes a case's sums, and return them."""
    dense, labels = seeded_case(seed)
    reference = "rest" if seed % 3 else "1"
    expected = sums_of(await run_markers(dense, labels, "cpu", "rows", reference=reference))
    per_gene_mb = (len(dense) * BYTES_PER_CELL[backend] + 40_000) / 2**20
    plans = [{"mode": "standard"}, {"mode": "streaming"}, {"max_memory_mb": 1.3 * per_gene_mb}]
    sorts = ["bitonic", "radix"] if backend == "webgpu" else ["auto"]
    for turn, layout in enumerate(LAYOUTS):
        for shift, sort in enumerate(sorts):
            plan = plans[(seed + turn + shift) % len(plans)]
            options = {"reference": reference, "sort": sort, **plan}
            result = await run_markers(dense, labels, backend, layout, **options)
            assert result.run.backend == backend
            assert result.run.peak_gpu_mb <= result.run.max_memory_mb
            assert_same_sums(sums_of(result), expected)
    return sums_of(result)


def stored_in_halves(values, layout):
    """Return a SciPy matrix that holds each value as two duplicates."""
    from scipy import sparse

    held = sparse.coo_array(values).asformat(layout)
    return type(held)(
        (held.data.repeat(2) / 2, held.indices.repeat(2), 2 * held.indptr), held.shape
    )
