"""`tilewave bench`: time the fixed workloads on this machine."""

import argparse
from typing import TYPE_CHECKING, Any

from tilewave.cli.options import add_job_flags, run_options
from tilewave.cli.output import Output
from tilewave.runtime.blocking import wait

if TYPE_CHECKING:
    from tilewave.bench.timing import Measurement


def add_parser(subparsers: "argparse._SubParsersAction[Any]") -> None:
    parser = subparsers.add_parser(
        "bench",
        help="time fixed workloads on this machine",
        description="Time seeded workloads, and check their answers. By default all of them run "
        "on each hardware GPU and on the CPU, sized to finish in about a minute.",
    )
    parser.add_argument(
        "workloads",
        nargs="*",
        metavar="WORKLOAD",
        help="run only these, on one backend, and at full size if that is a hardware GPU",
    )
    parser.add_argument(
        "--scale",
        type=float,
        metavar="X",
        help="run X times the full size, such as 0.1 or 10, on one backend",
    )
    parser.add_argument("--json", action="store_true", help="write a JSON list, for scripts")
    add_job_flags(parser, can_use_cluster=False)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from tilewave.bench.timing import as_json

    output = Output(arguments.output, inputs=[])
    measurements = wait(_measure(arguments))
    output.write([as_json(measurements)] if arguments.json else map(describe, measurements))


async def _measure(arguments: argparse.Namespace) -> list["Measurement"]:
    from tilewave.bench.suite import run_suite

    with run_options(arguments) as options:
        return [each async for each in run_suite(arguments.workloads, options, arguments.scale)]


def describe(measured: "Measurement") -> str:
    host = f"; process peak {measured.peak_host_mb:,.0f} MB" if measured.peak_host_mb else ""
    lexing = f"; lexing {measured.lexing_seconds:.3f} s more" if measured.lexing_seconds else ""
    stages = ", ".join(f"{name} {seconds:.3f} s" for name, seconds in measured.stages.items())
    return (
        f"{measured.workload}: {measured.size}\n"
        f"  {measured.backend} ({measured.adapter}), budget {measured.max_memory_mb:,g} MB; "
        f"GPU peak {measured.peak_gpu_mb:,.0f} MB{host}\n"
        f"  {measured.seconds:.3f} s, {measured.speed}; "
        f"first run {measured.first_seconds:.3f} s{lexing}; answer checked\n"
        f"  {stages}\n"
    )
