"""However an engine cuts its work, for threads or for the watchdog, the sums are the same."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest

from support import marker_cases as cases
from support import marker_oracles as oracles
from tilewave.gpu.device import Device
from tilewave.host import sorting
from tilewave.markers.sums.cpu import engine, ranking
from tilewave.markers.sums.webgpu import kernels
from tilewave.runtime import pacing
from tilewave.runtime.blocking import wait


@pytest.mark.parametrize("reference", ["rest", "1"])
@pytest.mark.parametrize("platform", [sys.platform, "emscripten"])
def test_numpy_in_small_pieces_with_either_hosts_sort(platform, reference, monkeypatch):
    monkeypatch.setattr(sorting, "sys", SimpleNamespace(platform=platform))
    monkeypatch.setattr(engine, "_PIECE_VALUES", 3000)
    monkeypatch.setattr(engine, "_PIECE_ENTRIES", 5000)
    dense, labels = cases.seeded_case(6)
    for layout in "csr", "csc", "rows", "columns":
        result = wait(cases.run_markers(dense, labels, "cpu", layout, reference=reference))
        oracles.assert_sums_match_scipy(cases.sums_of(result), dense, labels, reference)


def test_numpy_adds_up_exactly_past_a_doubles_digits():
    n_cells = 300_001
    result = wait(cases.run_markers(np.full((n_cells, 1), 0.5), np.arange(n_cells) % 2, "cpu"))
    low, high, _ = cases.sums_of(result)["ties"][0, 0].tolist()
    assert low + (high << 32) == n_cells**3 - n_cells
    genes = SimpleNamespace(_shape=(1, 1))
    total = ranking.SortedGenes._add_up(genes, np.zeros(2, np.intp), np.array([1 << 53, 1]))
    assert total.item() == (1 << 53) + 1


@pytest.mark.parametrize("sort", ["bitonic", "radix"])
def test_a_slow_gpu_gets_a_few_workgroups_at_a_time(sort, monkeypatch):
    dense, labels = cases.seeded_case(7)
    expected = cases.sums_of(wait(cases.run_markers(dense, labels, "webgpu")))
    batches, run, keep_pace = [0], Device.run, Device.keep_pace

    def timed(device, shader, step, n_workgroups, **arguments):
        batches[-1] += n_workgroups * (0.08 if step == "merge_within" else 0.01)
        run(device, shader, step, n_workgroups, **arguments)

    # The pacer's clock runs only as this slow GPU's work would take.
    monkeypatch.setattr(pacing, "time", SimpleNamespace(perf_counter=lambda: sum(batches)))
    monkeypatch.setattr(kernels, "_LEAST_QUOTA", 4000)
    monkeypatch.setattr(kernels, "_LEAST_SOFTWARE_QUOTA", 4000)
    monkeypatch.setattr(kernels, "_pacers", {})
    monkeypatch.setattr(Device, "run", timed)
    monkeypatch.setattr(Device, "keep_pace", lambda device: batches.append(0) or keep_pace(device))
    result = wait(cases.run_markers(dense, labels, "webgpu", sort=sort))
    cases.assert_same_sums(cases.sums_of(result), expected)
    assert max(batches) < 0.7 < sum(batches) / 4
