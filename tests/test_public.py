"""All that is public is pinned in public.txt, and is in the manual.

Each line there is a promise. Add one for what is new, and never change or remove one.
"""

import asyncio
import inspect
import re
from collections.abc import Sequence
from contextlib import redirect_stdout, suppress
from io import StringIO
from pathlib import Path

import pytest

import tilewave
from support.tiny_jobs import INPUTS
from tilewave.cli.main import main

TESTS = Path(__file__).resolve().parent
PINNED = (TESTS / "public.txt").read_text().splitlines()


def signature(function):
    bare = inspect.signature(function)
    parameters = [each.replace(annotation=each.empty) for each in bare.parameters.values()]
    start = "async " * inspect.iscoroutinefunction(function)
    return f"{start}{inspect.Signature(parameters)}"


def members(path, value):
    """Yield a line for each member without an underscore, and for each of their members."""
    if isinstance(value, Sequence) and not isinstance(value, str) and value:
        yield from members(f"{path}[]", value[0])
    if not type(value).__module__.startswith("tilewave"):
        return
    inherited = dir(Sequence) if isinstance(value, Sequence) else []
    for name in dir(value):
        if name[0] == "_" or name in inherited:
            continue
        member = getattr(value, name)
        yield f"{path}.{name}" + (f" {signature(member)}" if inspect.ismethod(member) else "")
        # Every result has the same `run`, and most hits are their own `whole`.
        if name != "run" and member is not value:
            yield from members(f"{path}.{name}", member)


def names():
    for module in (tilewave, tilewave.aio, tilewave.tl):
        for name in dir(module):
            if name in module.__all__ or name[0] != "_":
                value = getattr(module, name)
                is_called = inspect.isfunction(value) or value is tilewave.ChunkedMatrix
                yield f"{module.__name__}.{name}" + (f" {signature(value)}" if is_called else "")


def objects():
    steps = []
    markers = tilewave.rank_genes_groups(*INPUTS["markers"], backend="cpu", progress=steps.append)
    pairs = tilewave.compare(*INPUTS["compare"], backend="cpu")
    for path, value in {
        "progress": steps[0],
        "run": markers.run,
        "ChunkedMatrix": tilewave.ChunkedMatrix(1, 1, print),
        "MarkerResult": markers,
        "AlignResult": tilewave.align(*INPUTS["align"], backend="cpu"),
        "CompareResult": pairs,
        "passages": asyncio.run(pairs.passages(0)),
        "drawing": tilewave.draw_grid("a", "a", backend="cpu"),
    }.items():
        yield from members(path, value)


def usage(*command):
    with redirect_stdout(StringIO()) as shown, suppress(SystemExit):
        main([*command, "--help"])
    return shown.getvalue()


def flags():
    for command in re.findall(r"^    (\w+) ", usage(), re.MULTILINE):
        yield f"tilewave {command}"
        for flag in re.findall(r"(?:\[|\| )(?!-h\b)(-[\w-]+(?: \{.*?\})?)", usage(command)):
            yield f"tilewave {command} {flag}"


@pytest.mark.filterwarnings("ignore::tilewave.TilewaveWarning")
def test_the_public_surface_is_what_was_promised():
    assert [*names(), *objects(), *flags()] == PINNED


def test_the_manual_names_all_of_it():
    pages = "".join(page.read_text("utf-8") for page in (TESTS.parent / "docs").glob("*.md"))
    code = " ".join(re.findall(r"```.*?```|`.*?`", pages, re.DOTALL))
    # Align's options are documented as flags.
    known = {*re.findall(r"-*\w[\w-]*", code), *re.findall(r"\w+", code.replace("-", "_"))}
    known |= {word.lstrip("_") for word in known}
    name_argument_or_flag = re.compile(r"(?<=\.)\w+|\w+(?==)|(?<= )-[\w-]+")
    assert set(name_argument_or_flag.findall("\n".join(PINNED))) - known == set()
