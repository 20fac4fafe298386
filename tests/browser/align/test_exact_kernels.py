"""The exact engine in Chromium, against a naive Gotoh and Biopython."""

import pytest

from support import exact_cases as cases
from support import exact_oracles as oracles
from tilewave.alignment.exact.records import ALL


async def run_seeded(seed, kind, shape, lengths, backend, runs):
    from support.exact_cases import run_case, seeded_case

    case = seeded_case(seed, kind, *shape, lengths)
    return [await run_case(case, backend, **options) for options in runs]


@pytest.mark.parametrize(
    ("kind", "mode"),
    [("table", "local"), ("wide table", "global"), ("tokens", "semiglobal"), ("walls", "local")],
)
def test_batches_and_checkpoints_match_the_oracles(in_worker, backend, kind, mode):
    for seed, shape, lengths, plans in (
        (0, (2, 4), cases.LENGTHS, [{"tile": 16}, {"tile": 32}, {}]),
        (1, (3, 2), cases.LENGTHS, [{"tile": 64}]),
        (2, (1, 1), (257,), [{"max_memory_mb": 0.04}]),
    ):
        case = cases.seeded_case(seed, kind, *shape, lengths)
        expected = oracles.naive_search(case, mode)
        runs = [{"mode": mode, **plan} for plan in plans]
        arguments = {"seed": seed, "kind": kind, "shape": shape, "lengths": lengths, "runs": runs}
        assert in_worker(run_seeded, backend=backend, **arguments) == [expected] * len(runs)
        if kind != "walls":
            oracles.assert_scores_match_biopython(case, expected, mode)


async def run_scattered(backend, runs):
    from support.exact_cases import run_case, scattered_case

    return [await run_case(scattered_case(0, 110), backend, **options) for options in runs]


def test_further_alignments_are_those_of_naive_repetition(in_worker, backend):
    expected = oracles.naive_search(cases.scattered_case(0, 110), alignments=ALL)
    runs = [
        {"alignments": ALL, "square": (16, 32), "tile": 16},
        {"alignments": 3, "square": (32, 16)},
    ]
    assert in_worker(run_scattered, backend=backend, runs=runs) == [expected, expected[:3]]


async def run_on_webgl2_and_cpu(kind, shape, lengths, side, options):
    from support.exact_cases import run_case, seeded_case
    from support.webgl2 import texture_limit

    case = seeded_case(3, kind, *shape, lengths)
    async with texture_limit(side) as context:
        context.peak_bytes = 0
        found = await run_case(case, "webgl2", **options)
    return found, await run_case(case, "cpu", **options), context.peak_bytes


@pytest.mark.parametrize(
    ("kind", "shape", "lengths", "options"),
    [
        ("table", (3, 4), (20, 90), {}),
        ("table", (1, 1), (300,), {"alignments": 2, "max_memory_mb": 0.07}),
        ("walls", (1, 1), (200,), {"max_memory_mb": 0.1}),
    ],
)
def test_webgl2_keeps_to_a_low_texture_limit_and_the_budget(
    in_worker, kind, shape, lengths, options
):
    found, expected, peak_bytes = in_worker(
        run_on_webgl2_and_cpu, kind=kind, shape=shape, lengths=lengths, side=40, options=options
    )
    assert found == expected != []
    assert peak_bytes <= options.get("max_memory_mb", 1) * 2**20


async def run_steep(reach):
    import numpy as np

    from support.exact_cases import run_case, seeded_case
    from tilewave.alignment.exact.records import Costs

    case, gap_open = seeded_case(5, "table", 2, 2, (60, 131)), reach // 3
    table = np.where(np.eye(len(case.costs.table)), reach - gap_open, -reach).astype(np.int32)
    case.costs = Costs(gap_open, gap_open, table)
    return [await run_case(case, backend, max_memory_mb=0.05) for backend in ("webgl2", "cpu")]


@pytest.mark.parametrize("reach", [127, 128, 32_767, 32_768])
def test_webgl2_borders_hold_the_steepest_steps_that_the_costs_allow(in_worker, reach):
    found, expected = in_worker(run_steep, reach=reach)
    assert found == expected != []


async def last_plots():
    from support.exact_cases import seeded_case
    from tilewave.alignment.exact.backends import open_engine
    from tilewave.alignment.exact.engine import EngineSettings
    from tilewave.alignment.exact.loaded import Plotting
    from tilewave.alignment.exact.windows import Packed, whole_windows
    from tilewave.runtime.backends import open_backend
    from tilewave.runtime.session import Session

    async def ignore(cells):
        pass

    case, plots = seeded_case(0, "table", lengths=(208,)), []
    sides = [Packed.of([side[0].tobytes()], case.costs) for side in (case.queries[0], case.targets)]
    settings = EngineSettings(case.costs, "local", None, 1 << 24, ignore)
    for name in ("webgl2", "cpu"):
        shown = []
        async with open_backend(name) as backend:
            session = Session(backend.device, settings.budget)
            with open_engine(session, settings).load(*sides) as loaded:
                plotting = Plotting(64, 32, shown.append)
                await loaded.score(whole_windows(*sides, 0, 0), plotting=plotting)
        plots.append(shown[-1].tolist())
    return plots


def test_webgl2_plots_the_same_gains_as_numpy(in_worker):
    gains, expected = in_worker(last_plots)
    assert gains == expected
    assert max(map(max, gains)) > 30


async def find_seeded_passages(backends):
    from support.exact_cases import run_passages, shuffled_relatives

    return [await run_passages(shuffled_relatives(0, 3), backend) for backend in backends]


def test_webgl2_finds_the_same_passages_as_numpy(in_worker):
    found, expected = in_worker(find_seeded_passages, backends=["webgl2", "cpu"])
    assert found == expected != []


async def compiler_messages(name):
    import js

    from tilewave.gpu.shader import load_shader

    device = await (await js.navigator.gpu.requestAdapter()).requestDevice()
    code = load_shader(name).code.replace("enable f16;", "").replace("f16", "f32")
    module = device.createShaderModule(
        js.Object.fromEntries(js.Array.of(js.Array.of("code", code)))
    )
    messages = [each.message for each in (await module.getCompilationInfo()).messages]
    device.destroy()
    return messages


def test_the_half_float_kernel_passes_this_compiler_too(in_worker):
    """SwiftShader has no half floats, so the kernel is read with whole ones."""
    assert in_worker(compiler_messages, name="alignment/exact/webgpu/stream_f16") == []
