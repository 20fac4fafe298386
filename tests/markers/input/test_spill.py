"""Files beyond the budget are read once, through scratch storage."""

import asyncio
import shutil
import weakref
from collections import namedtuple

import numpy as np
import pytest

import tilewave
from support import marker_cases as cases
from tilewave import TilewaveWarning
from tilewave.core.matrix import DenseMatrix
from tilewave.host import scratch
from tilewave.markers.input import reader as source
from tilewave.markers.input.value_sample import sample_lines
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
    files, open_scratch = [], scratch.open_scratch

    async def watched(n_bytes):
        files.append(await open_scratch(n_bytes))
        return files[-1]

    monkeypatch.setattr(source, "open_scratch", watched)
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


@pytest.mark.parametrize("reverse", [False, True])
def test_a_large_file_is_read_once(backend, expected, opened, reverse):
    matrix, values = cases.in_file(DENSE, reverse)
    n_sampled = sampled(matrix, values)
    fractions = []
    result = run(matrix, backend, progress=lambda progress: fractions.append(progress.fraction))
    cases.assert_same_sums(cases.sums_of(result), expected)
    assert (values.n_read - n_sampled, len(opened)) == (values.shape[0], 1)
    assert fractions == sorted(fractions)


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
    assert opened[0]._size < DENSE.nbytes * 0.7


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
    assert len(opened) == 1
