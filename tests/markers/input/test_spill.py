"""A matrix beyond the budget is cut into buckets: a file through scratch storage."""

import asyncio
import gc
import shutil
import time
import warnings
import weakref
from collections import namedtuple

import numpy as np
import pytest

import tilewave
from support import marker_cases as cases
from tilewave import InputError, TilewaveWarning
from tilewave.core.expression import Expression
from tilewave.core.gene_subset import GeneSubset
from tilewave.core.labels import Labels
from tilewave.core.matrix import DenseMatrix, SparseMatrix
from tilewave.core.run import RunOptions
from tilewave.core.runs import runs_by_high_bits
from tilewave.host import scratch
from tilewave.markers.input import buckets_in_memory
from tilewave.markers.input import reader as source
from tilewave.markers.input.scale import scale_of
from tilewave.markers.input.value_sample import sample_lines
from tilewave.markers.job import find_markers
from tilewave.markers.options import MarkerOptions
from tilewave.markers.sums.cpu.engine import CpuEngine
from tilewave.runtime.blocking import wait

RNG = np.random.default_rng(0)
DENSE = (RNG.random((1500, 150)) * (RNG.random((1500, 150)) < np.linspace(0, 0.7, 150))).astype(
    "f4"
)
DENSE[100:400] = 0
LABELS = np.arange(1500) % 4


@pytest.fixture(scope="module")
def expected():
    return cases.sums_of(wait(cases.run_markers(DENSE, LABELS, "cpu")))


@pytest.fixture(autouse=True)
def opened(monkeypatch):
    """The scratch files of a test, which must all be closed by its end."""
    files, open_scratch = [], scratch._open

    async def watched(*sizes):
        files.append(await open_scratch(*sizes))
        return files[-1]

    monkeypatch.setattr(scratch, "_open", watched)
    monkeypatch.setattr(source, "_VALUES_PER_STEP", 9000)
    yield files
    assert all(file._file.closed for file in files)


def sampled(matrix, values):
    """Return how many values a run reads to tell their scale."""
    wait(sample_lines(matrix))
    n_read, values.n_read = values.n_read, 0
    return n_read


def run(matrix, backend="cpu", **options):
    return tilewave.rank_genes_groups(matrix, LABELS, backend=backend, max_memory_mb=0.4, **options)


def csr(order, dense=DENSE):
    """Return CSR arrays whose cells list their genes in this order."""
    cell, gene = np.nonzero(dense)
    keys = {"up": gene, "down": -gene, "any": np.random.default_rng(1).random(len(gene))}
    gene = gene[np.lexsort((keys[order], cell))]
    return dense[cell, gene], gene, cell.searchsorted(np.arange(len(dense) + 1))


def matrix_of(values, genes, pointers, place):
    arrays = map(cases.OnDisk, (values, genes)) if place == "file" else (values, genes)
    return SparseMatrix(*arrays, pointers, DENSE.shape)


@pytest.mark.parametrize("order", ["up", "down", "any"])
def test_a_large_file_is_read_once(backend, expected, order):
    matrix = matrix_of(*csr(order), "file")
    values = matrix._values
    n_sampled = sampled(matrix, values)
    fractions = []
    result = run(matrix, backend, progress=lambda progress: fractions.append(progress.fraction))
    cases.assert_same_sums(cases.sums_of(result), expected)
    assert values.n_read - n_sampled == values.shape[0]
    assert fractions == sorted(fractions)


@pytest.mark.parametrize("order", ["up", "down", "any"])
def test_a_matrix_in_memory_is_loaded_once_if_its_genes_are_in_order(order, opened, monkeypatch):
    dense = np.tile(DENSE[:, 120:], 5)
    arrays, loaded, load = csr(order, dense), [], CpuEngine.load
    expected = cases.sums_of(wait(cases.run_markers(dense, LABELS, "cpu", normalize=True)))
    monkeypatch.setattr(CpuEngine, "load", lambda *a: loaded.append(len(a[1].values)) or load(*a))
    options = {"backend": "cpu", "max_memory_mb": 1.5, "normalize": True}
    with warnings.catch_warnings(action="ignore"):
        result = tilewave.rank_genes_groups(matrix_of(*arrays, "memory"), LABELS, **options)
    cases.assert_same_sums(cases.sums_of(result), expected)
    assert (sum(loaded) == len(arrays[0])) == (order != "any")
    assert not opened


@pytest.fixture
def gathered(monkeypatch):
    """The bucket and the cells of each block that is copied out of a matrix in memory."""
    places, gather = [], buckets_in_memory._gather
    monkeypatch.setattr(buckets_in_memory, "_gather", lambda *a: places.append(a[-1]) or gather(*a))
    monkeypatch.setattr(source, "_LEAST_MEAN_RUN", 0)
    return places


@pytest.mark.parametrize("types", ["f8 i4", "i2 u1", "f2 i8", "subset"])
def test_buckets_in_memory_take_any_types_and_copy_each_block_once(backend, gathered, types):
    counts = np.pad(np.ceil(DENSE * 9), [(0, 0), (0, 150)])
    expected = cases.sums_of(wait(cases.run_markers(counts, LABELS, "cpu", normalize=False)))
    values, genes, pointers = csr("down", counts)
    if types == "subset":
        whole = SparseMatrix(values, 2 * genes, pointers, (1500, 600))
        matrix = GeneSubset(whole, np.arange(600) % 2 == 0)
    else:
        arrays = map(np.ndarray.astype, (values, genes), types.split())
        matrix = SparseMatrix(*arrays, pointers, counts.shape)
    options = {"backend": backend, "max_memory_mb": 0.15, "normalize": False}
    with warnings.catch_warnings(action="ignore"):
        result = tilewave.rank_genes_groups(matrix, LABELS, **options)
    cases.assert_same_sums(cases.sums_of(result), expected)
    assert len({bucket for bucket, _ in gathered}) > 2
    assert sum(len(cells) for bucket, cells in gathered if bucket == 0) == 1500


def test_a_matrix_in_buckets_is_let_go_without_a_collection(gathered, request):
    gc.disable()
    request.addfinalizer(gc.enable)
    matrix = matrix_of(*csr("up"), "memory")
    alive = weakref.ref(matrix)
    run(matrix)
    del matrix
    assert gathered
    assert alive() is None


def test_a_run_that_fails_leaves_no_thread_reading(gathered):
    def fail(progress):
        if gathered:
            raise KeyError

    with pytest.raises(KeyError):
        run(matrix_of(*csr("up"), "memory"), progress=fail)
    n_gathered = len(gathered)
    time.sleep(0.05)
    assert len(gathered) == n_gathered <= 7


@pytest.mark.parametrize("place", ["file", "memory"])
def test_buckets_hide_no_fault_of_the_matrix(place, monkeypatch):
    monkeypatch.setattr(source, "_LEAST_MEAN_RUN", 0)
    values, genes, pointers = csr("up")
    last = pointers[777] - 1
    for stray in -1, 150, 1 << 16 | 149:
        damaged = np.where(np.arange(len(genes)) == last, stray, genes)
        with pytest.raises(InputError, match="index lies outside"):
            wait(summed(matrix_of(values, damaged, pointers, place)))
    twice, dense = genes.copy(), DENSE.copy()
    twice[last] = twice[last - 1]
    dense[776, genes[last - 1 : last + 1]] = values[last - 1] + values[last], 0
    expected = cases.sums_of(wait(cases.run_markers(dense, LABELS, "cpu")))
    cases.assert_same_sums(wait(summed(matrix_of(values, twice, pointers, place))), expected)
    values[last] = np.nan
    with pytest.raises(
        InputError, match=f"NaN, first for gene '{genes[last]}' in cell at index 776"
    ):
        wait(summed(matrix_of(values, genes, pointers, place)))


async def summed(matrix):
    """Give the scale, so that no sample of the matrix meets a fault before the buckets do."""
    data = Expression(matrix, list(map(str, range(matrix.n_genes))))
    asked = Labels.of(LABELS), MarkerOptions(normalize=False), RunOptions("cpu", 0.4)
    return cases.sums_of(await find_markers(data, *asked, await scale_of(DenseMatrix(DENSE))))


def test_blocks_that_stay_on_the_gpu_leave_the_host():
    class Copied(cases.OnDisk):
        def __getitem__(self, span):
            piece = super().__getitem__(span).copy()
            alive.append(weakref.ref(piece))
            return piece

    alive, counts = [], []

    def count(_):
        counts.append(sum(piece() is not None for piece in alive))

    options = {"backend": "webgpu", "max_memory_mb": 4, "progress": count}
    tilewave.rank_genes_groups(DenseMatrix(Copied(DENSE)), LABELS, **options)
    assert len(alive) > 5
    assert max(counts) <= 1


def test_a_dense_file_is_spilled_without_its_zeros(expected, opened):
    cases.assert_same_sums(cases.sums_of(run(cases.in_layout(DENSE, "dense file"))), expected)
    assert opened[0]._bounds[-1] == np.count_nonzero(DENSE)


def test_without_room_the_passes_are_counted(expected, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(0))
    matrix, values = cases.in_file(DENSE)
    n_sampled = sampled(matrix, values)
    with pytest.warns(TilewaveWarning, match="0.0 GB free") as caught:
        cases.assert_same_sums(cases.sums_of(run(matrix)), expected)
    assert f"read {(values.n_read - n_sampled) // values.shape[0]} times" in str(caught[0].message)


def test_cancelling_deletes_the_scratch_file(opened):
    with pytest.raises(asyncio.CancelledError):
        run(cases.in_file(DENSE)[0], progress=lambda _: asyncio.current_task().cancel())
    assert opened


def test_nearly_empty_cells_make_no_large_table_of_runs(monkeypatch):
    slots = []

    def counted(indices, pointers, bits, n_buckets):
        slots.append(n_buckets * (len(pointers) - 1))
        return runs_by_high_bits(indices, pointers, bits, n_buckets)

    monkeypatch.setattr(scratch, "runs_by_high_bits", counted)
    monkeypatch.setattr(source, "_VALUES_PER_STEP", 50_000)
    dense = np.zeros((8_000, 64), np.float32)
    dense[:500] = np.random.default_rng(0).random((500, 64))
    labels = np.arange(len(dense)) % 2
    small, large = (
        wait(cases.run_markers(dense, labels, "cpu", "file", budget)) for budget in (0.15, None)
    )
    cases.assert_same_sums(cases.sums_of(small), cases.sums_of(large))
    assert max(slots) <= 50_000 < sum(slots)
