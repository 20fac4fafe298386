import json
import math
import runpy
import time

import numpy as np
import pytest

from tilewave import BackendError
from tilewave.bench import classroom, markers, sequences, suite
from tilewave.bench.expression import simulate_expression
from tilewave.bench.sizing import grow
from tilewave.bench.timing import Trial, Workload, measure
from tilewave.cli.main import main
from tilewave.core.run import Progress, RunInfo, RunOptions
from tilewave.runtime.blocking import wait


@pytest.fixture(scope="module")
def published(shared_data):
    return runpy.run_path(str(shared_data("../workloads.py")))


def test_the_expression_workload_is_the_published_one(published):
    matrix, codes = published["expression"](1200, 900, 40)
    csr, groups = simulate_expression(1200, 900, 40)
    for ours, theirs in zip(csr, (matrix.data, matrix.indices, matrix.indptr), strict=True):
        np.testing.assert_array_equal(ours, theirs)
    np.testing.assert_array_equal(groups, codes)


def test_the_sequence_workloads_are_the_published_ones(published):
    assert sequences.related_pair(5000) == published["related_dna"](5000)
    assert sequences.dna_sets() == published["dna_batch"]()
    # Drawing the whole published database takes too long, so only its start is drawn.
    draw = published["_sequences"]
    scope = published["protein_search"].__globals__
    scope["_sequences"] = lambda rng, alphabet, lengths: draw(rng, alphabet, lengths[:30])
    assert sequences.protein_sets(30) == published["protein_search"]()


@pytest.mark.parametrize(
    "name", ["dna_batch", "protein_search", "related_dna", "viruses", "best_block", "all_blocks"]
)
def test_alignment_workloads_are_timed_and_checked(capsys, name):
    assert main(["bench", name, "--backend", "webgpu", "--scale", "1e-7"]) == 0
    assert "answer checked" in capsys.readouterr().out


def test_a_scale_above_one_gives_that_many_times_the_cells():
    usual, larger = (suite.WORKLOADS["dna_batch"].prepare(scale).amount for scale in (1, 3))
    assert larger == pytest.approx(3 * usual, rel=0.05)


def test_the_classroom_is_the_published_one(published):
    assert classroom.programs.__defaults__ == published["classroom"].__defaults__
    assert classroom.programs(30) == published["classroom"](30)


def test_the_classrooms_copy_ranks_first_and_lexing_is_timed_apart():
    outcome = wait(classroom.classroom(1e-7).run(RunOptions("cpu")))
    assert wait(outcome.is_right())
    assert outcome.lexing_seconds > 0


def test_the_command_reports_what_it_measured(capsys):
    assert main(["bench", "expression", "--backend", "cpu", "--scale", "0.002", "--json"]) == 0
    [measured] = json.loads(capsys.readouterr().out)
    assert measured["size"].startswith("200 cells x 20,000 genes")
    assert measured["backend"] == "cpu"
    assert measured["seconds"] > 0


def test_an_unknown_workload_lists_the_choices(capsys):
    assert main(["bench", "nothing"]) == 2
    assert "'expression'" in capsys.readouterr().err


def test_a_wrong_answer_has_no_time():
    async def never():
        return False

    async def run(_):
        return Trial(RunInfo("cpu", "NumPy", "", 1, 0), never)

    with pytest.raises(BackendError, match="wrong answer"):
        wait(measure("test", Workload("tiny", 1, "runs/s", run), RunOptions()))


def test_the_screen_is_the_published_one(published, monkeypatch):
    # The whole matrix takes too long to draw, so compare what is asked for and what is made of it.
    def simulate(*shape):
        return shape, np.random.default_rng(0).integers(0, shape[2], shape[0])

    monkeypatch.setitem(published["screen"].__globals__, "expression", simulate)
    monkeypatch.setattr(markers, "simulate_expression", simulate)
    shape, codes = published["screen"]()
    ours = markers.perturbations(1)
    assert (ours.csr, ours.n_genes, ours.reference) == (shape, shape[1], "0")
    np.testing.assert_array_equal(ours.groups, codes)


def test_by_default_workloads_are_sized_and_software_adapters_skipped(capsys, monkeypatch):
    monkeypatch.setattr(suite, "WORKLOADS", {"screen": suite.WORKLOADS["screen"]})
    monkeypatch.setattr(suite, "_SUITE_SECONDS", 1)
    assert main(["bench", "--json"]) == 0
    measurements = json.loads(capsys.readouterr().out)
    chosen = wait(markers.screen(1e-3).run(RunOptions())).run.backend
    assert [each["backend"] for each in measurements] == list(dict.fromkeys([chosen, "cpu"]))
    on_cpu = measurements[-1]
    assert on_cpu["scale"] < 0.1
    assert on_cpu["size"].endswith("groups against a control")
    assert {"Reading the matrix", "Ranking genes", "Making tables"} <= set(on_cpu["stages"])
    assert sum(on_cpu["stages"].values()) == pytest.approx(on_cpu["seconds"])


@pytest.mark.parametrize("fixed_seconds", [0, 0.1, 0.6])
@pytest.mark.parametrize("full_seconds", [0.2, 50, 1e5])
def test_sizing_nears_its_target_without_passing_it(fixed_seconds, full_seconds):
    trials = []

    async def trial(scale):
        trials.append(fixed_seconds + full_seconds * scale)
        return trials[-1]

    scale = wait(grow(trial, 1e-6, 1, math.inf))
    assert trials[-1] == fixed_seconds + full_seconds * scale
    assert scale == 1 or trials[-1] > 0.66
    assert max(trials) <= 1.001
    assert len(trials) <= 12


def test_a_report_closes_its_stage_and_passes_are_one_stage():
    async def always():
        return True

    async def run(options):
        options.progress(Progress("Quick", 0))
        for number in (1, 2):
            time.sleep(0.02)
            options.progress(Progress(f"Slow, pass {number}", 1))
        return Trial(RunInfo("cpu", "NumPy", "", 1, 0), always)

    stages = wait(measure("test", Workload("tiny", 1, "runs/s", run), RunOptions(), 0)).stages
    assert list(stages) == ["Quick", "Slow", "Finishing"]
    assert stages["Slow"] >= 0.04
