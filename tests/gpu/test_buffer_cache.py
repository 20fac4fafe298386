"""Large buffers are reused as zeros, within the memory that was in use, and then let go."""

import time

import numpy as np
import pytest
from scipy import sparse

import tilewave
from tilewave.gpu import buffer_cache, native, pool
from tilewave.gpu.device import Device
from tilewave.markers.sums.webgpu.stages import allocate_entries
from tilewave.runtime.blocking import wait

N_WORDS = buffer_cache.SMALLEST_KEPT_BYTES // 4 + 1000


@pytest.fixture
def device(monkeypatch):
    monkeypatch.setattr(buffer_cache, "KEPT_SECONDS", 0.5)
    device = Device(wait(native.open_binding()))
    yield device
    device.close()


def kept_bytes(device):
    return device._cache.bytes_kept


def test_a_reused_buffer_holds_only_what_was_written_since(device):
    with device.arena() as arena:
        first = arena.upload(np.full(N_WORDS, 7, np.uint32))
    with device.arena() as arena:
        second = arena.zeros(N_WORDS - 5)
        device.write(second, np.array([1, 2]), 3)
        words = wait(device.read(second))
    assert second.region.buffer is first.region.buffer
    assert (words[:6].tolist(), words.sum()) == ([0, 0, 0, 1, 2, 0], 3)


def test_one_buffer_serves_smaller_sizes_only_within_their_room(device):
    with device.arena() as arena:
        first = arena.upload(np.full(3 * N_WORDS, 7, np.uint32))
    for room, is_reused in [(12 * N_WORDS, True), (8 * N_WORDS, False)]:
        with device.arena() as arena:
            later = arena.empty(N_WORDS, np.uint32, at_most=room)
            assert (later.region.buffer is first.region.buffer) == is_reused
            assert device.bytes_in_use <= room
            assert wait(device.read(later))[-1] == 7 * is_reused


def test_kept_buffers_never_raise_the_peak_and_are_soon_freed(device):
    for n_words in (3 * N_WORDS, N_WORDS, 2 * N_WORDS):
        with device.arena() as arena:
            arena.zeros(n_words)
        assert 0 < kept_bytes(device) <= device.peak_bytes
    deadline = time.monotonic() + 10
    while kept_bytes(device) > 4 * N_WORDS and time.monotonic() < deadline:
        # A smaller job that goes on must not keep the larger one's buffers alive.
        with device.arena() as arena:
            arena.zeros(N_WORDS)
        time.sleep(0.05)
    while kept_bytes(device) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert kept_bytes(device) == 0


def test_buffers_stay_while_more_work_is_expected(device, monkeypatch):
    monkeypatch.setattr(buffer_cache, "KEPT_SECONDS", 0.01)
    with device.expecting_more():
        with device.arena() as arena:
            arena.zeros(N_WORDS)
        time.sleep(0.1)
        assert kept_bytes(device)
    deadline = time.monotonic() + 10
    while kept_bytes(device) and time.monotonic() < deadline:
        time.sleep(0.01)
    assert not kept_bytes(device)


@pytest.fixture
def large_sizes(monkeypatch):
    """The sizes of the buffers worth keeping that a new device allocates."""
    monkeypatch.setattr(buffer_cache, "SMALLEST_KEPT_BYTES", 20_000)
    monkeypatch.setattr(buffer_cache, "KEPT_SECONDS", 60)
    monkeypatch.setattr(pool, "_idle", [])
    sizes, allocate = [], buffer_cache.BufferCache.allocate

    def record(cache, size):
        if size >= 20_000:
            sizes.append(size)
        return allocate(cache, size)

    monkeypatch.setattr(buffer_cache.BufferCache, "allocate", record)
    yield sizes
    pool._idle.pop().close()


def test_a_repeated_run_of_even_genes_allocates_no_large_buffer(large_sizes):
    matrix = np.log1p(sparse.random(12_000, 150, 0.2, "csr", np.float32, 0) * 9)
    options = {"backend": "webgpu", "max_memory_mb": 8, "sort": "bitonic"}
    for _ in range(3):
        large_sizes.clear()
        tilewave.rank_genes_groups(matrix, np.arange(12_000) % 2, **options)
    assert not large_sizes


def test_one_buffer_serves_chunks_of_nearly_one_size(large_sizes):
    async def allocate_in_turn():
        async with pool.borrow_device() as device:
            for count in 100_000, 100_200, 100_600, 96_000:
                with device.arena() as arena:
                    allocate_entries(arena, count)

    wait(allocate_in_turn())
    assert len(large_sizes) == 1
