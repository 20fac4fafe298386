"""GPUs that are silently wrong or keep failing. The faults are put into the real shaders."""

import numpy as np
import pytest

import tilewave
from support.marker_cases import watched_chunks
from tilewave import BackendError, TilewaveWarning
from tilewave.cli.main import main
from tilewave.gpu import native_start, pool, shader
from tilewave.gpu.binding import Adapter

DENSE = np.random.default_rng(0).random((60, 5))
LABELS = np.arange(60) % 3
WRONG_RANKS = ("placements[ix] = run_start", "placements[ix] = 2u + run_start")
WRONG_SCORES = ("let opened = here - open;", "let opened = here - open + 1;")


@pytest.fixture(autouse=True)
def _fresh_device_that_auto_takes(monkeypatch):
    monkeypatch.setattr(pool, "_idle", [])
    monkeypatch.setattr(native_start, "Adapter", lambda name, *_: Adapter(name, False))


@pytest.fixture
def break_shaders(monkeypatch):
    read_source = shader.read_source

    def install(right, wrong):
        monkeypatch.setattr(
            shader, "read_source", lambda *name: read_source(*name).replace(right, wrong)
        )
        shader.load_shader.cache_clear()

    yield install
    shader.load_shader.cache_clear()


def markers(**options):
    return tilewave.rank_genes_groups(DENSE, LABELS, **options)


def align(**options):
    return tilewave.align("ACGTTGCATGCCATTAGGCATTAC", "ACGTTGCATGCCTTTATTAGGCATTAC", **options)


JOBS = pytest.mark.parametrize(("job", "fault"), [(markers, WRONG_RANKS), (align, WRONG_SCORES)])


@JOBS
def test_a_gpu_that_fails_its_known_answer_is_passed_over(break_shaders, job, fault):
    break_shaders(*fault)
    with pytest.warns(TilewaveWarning, match="cannot be trusted"):
        result = job()
    assert (result.run.backend, result.run.reason) == ("cpu", "WebGPU failed")
    assert result.to_pandas().equals(job(backend="cpu").to_pandas())
    with pytest.raises(BackendError, match="cannot be trusted"):
        job(backend="webgpu")


@JOBS
def test_a_gpu_that_goes_wrong_later_yields_no_result(break_shaders, job, fault):
    assert job().run.backend == "webgpu"
    break_shaders(*fault)
    with pytest.raises(BackendError, match=r"cannot be trusted.*add up"):
        job()


def test_a_shader_that_is_refused_sends_auto_to_the_next_backend(break_shaders):
    break_shaders("fn rank(", "fn rank(nonsense")
    with pytest.warns(TilewaveWarning, match="The next backend did the rest"):
        assert markers().run.backend == "cpu"


def test_a_gpu_that_keeps_getting_lost_hands_its_finished_chunks_on(monkeypatch):
    opened, open_device, asked = [], pool._open_device, []

    async def watched():
        opened.append(await open_device())
        return opened[-1]

    def watch(start):
        asked.append(start)
        if start >= 30:
            opened[-1].close()

    monkeypatch.setattr(pool, "_open_device", watched)
    dense, labels = np.random.default_rng(0).random((500, 60)), np.arange(500) % 3
    with pytest.warns(TilewaveWarning) as caught:
        matrix = watched_chunks(dense, watch)
        result = tilewave.rank_genes_groups(matrix, labels, max_memory_mb=0.5)
    assert "The next backend did the rest" in str(caught[-1].message)
    assert (result.run.backend, asked.count(0)) == ("cpu", 1)
    expected = tilewave.rank_genes_groups(dense, labels, backend="cpu")
    np.testing.assert_array_equal(result.to_pandas()["scores"], expected.to_pandas()["scores"])


def test_the_doctor_reports_adapters_limits_and_checks(capsys, break_shaders):
    assert main(["doctor"]) == 0
    report = capsys.readouterr().out
    assert report.count(": passed") == 4
    assert "Largest buffer" in report
    assert "chosen by auto" in report
    pool._idle.clear()
    break_shaders(*WRONG_RANKS)
    assert main(["doctor"]) == 1
    assert "Markers: failed" in capsys.readouterr().out
