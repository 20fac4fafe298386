"""The table's rows. Each yields a line for every target that it has."""

from functools import partial
from statistics import median
from typing import NamedTuple

import proteins
from outcomes import NotRunError, WrongAnswerError

MET, MISSED, NOT_RUN = "met", "missed", "not run"
NOTHING = "-"
LOADS = 5
CUDASW = "CUDASW++ 4 on an H200, run apart: 4,039 GCUPS"
SMALL_BUDGET_MB = 512
# These take minutes, and 26 GB of the temporary folder.
ONLY_IF_NAMED = ("ten_times", "h5ad_10")


class Line(NamedTuple):
    ours: str
    peer: str
    target: str
    verdict: str


def lines_of(name, race):
    race.start_row()
    row, target = ROWS[name]
    try:
        yield from row(race, target)
    except NotRunError as error:
        yield Line(NOTHING, NOTHING, target, f"{NOT_RUN}: {error}")
    except WrongAnswerError as error:
        yield Line(NOTHING, NOTHING, target, f"{MISSED}: {error}")


def verdict(is_met):
    return MET if is_met else MISSED


def ratio_line(ours, other, label, target, most):
    judged = f"{verdict(ours <= most * other)} ({ours / other:.3g} x its time)"
    return Line(f"{ours:.3f} s", f"{label}: {other:.3f} s", target, judged)


def against(race, workload, peer, target, most, backend=None):
    ours = race.markers("tilewave", workload, backend=backend).warm
    try:
        theirs = race.markers(peer, workload)
    except (NotRunError, WrongAnswerError) as error:
        return Line(f"{ours:.3f} s", NOTHING, target, f"{NOT_RUN}: {error}")
    return ratio_line(ours, theirs.warm, theirs.label, target, most)


def aside(describe):
    """Describe a peer on which no verdict depends."""
    try:
        return describe()
    except (NotRunError, WrongAnswerError) as error:
        return str(error)


def expression(race, _):
    race.prepare("expression", "tilewave", "rapids_singlecell", "illico")
    yield against(race, "expression", "rapids_singlecell", "at most 0.8 x rapids", 0.8)
    yield against(race, "expression", "illico", "8 x faster than illico", 1 / 8)
    if race.settings.scanpy:
        yield against(race, "expression", "scanpy", "faster than scanpy", 1)


def first_call(race, target):
    def rapids():
        theirs = race.markers("rapids_singlecell", "expression")
        return f"{theirs.label}: {theirs.first:.3f} s"

    ours = race.markers("tilewave", "expression", is_new=True).first
    yield Line(f"{ours:.3f} s", aside(rapids), target, verdict(ours <= 2))


def screen(race, target):
    race.prepare("screen", "tilewave", "illico")
    yield against(race, "screen", "illico", target, 1 / 5)


def no_gpu(race, target):
    race.prepare("expression", "tilewave", "illico")
    yield against(race, "expression", "illico", target, 3, backend="cpu")


def ten_times(race, target):
    usual, large = (race.markers("tilewave", "expression", times=n).warm for n in (1, 10))
    yield ratio_line(large, usual, "the usual size", target, 20)


def floor_of(page, data):
    """Choose the file, and return the time to read it and upload it, with a label."""
    page.choose_file(data.path)
    reading = median(page.call("timeReading") for _ in range(3))
    uploading = median(page.call("timeUploading", data.n_bytes) for _ in range(3))
    return reading + uploading, f"read {reading:.3f} s + upload {uploading:.3f} s"


def h5ad(race, target):
    with race.page("harness/blank.html") as page:
        floor = floor_of(page, race.data("expression"))
        ours = race.markers_in_page(page)["seconds"]
    yield ratio_line(ours, *floor, target, 1.5)


def h5ad_past_budget(times, race, target):
    with race.page("harness/blank.html") as page:
        # There may be time for only one run, so a small file first warms the device.
        page.choose_file(race.data("expression", 0.01).path)
        race.markers_in_page(page, 0.01)
        floor = floor_of(page, race.data("expression", times))
        for budget in None, SMALL_BUDGET_MB * race.settings.scale:
            measured = race.markers_in_page(page, times, budget=budget)
            within = f"{target}, in {measured['max_memory_mb']:g} MB"
            yield ratio_line(measured["seconds"], *floor, within, 1.6)


def h5ad_no_gpu(race, target):
    with race.page("harness/blank.html") as page:
        page.choose_file(race.data("expression").path)
        seconds = race.markers_in_page(page, backend="cpu")["seconds"]
    yield Line(f"{seconds:.3f} s", NOTHING, target, verdict(seconds <= 25))


def dna_batch(race, target):
    rate = race.workload_in_page("dna_batch")["rate"]
    parasail = aside(lambda: f"parasail, one thread: {race.parasail_gcups():.1f} GCUPS")
    yield Line(f"{rate:,.2f} GCUPS", parasail, target, verdict(rate >= 2500))


def protein_search(race, target):
    rate = race.workload_in_page("protein_search")["rate"]
    yield Line(f"{rate:,.2f} GCUPS", CUDASW, target, verdict(rate >= 2000))


def protein_native(race, target):
    rate = proteins.gcups(race.settings)
    yield Line(f"{rate:,.2f} GCUPS", CUDASW, target, verdict(rate >= 3200))


def protein_files(race, target):
    seconds = proteins.command_seconds(race.settings)
    peer = "CUDASW++ 4 on an H200, run apart: 2.6 s"
    yield Line(f"{seconds:.3f} s", peer, target, verdict(seconds <= 3.6))


def related_dna(race, target):
    seconds = race.workload_in_page("related_dna")["seconds"]
    floor = f"every cell at 2,540 GCUPS, computed: {4.7e6**2 * race.settings.scale / 2540e9:.1f} s"
    yield Line(f"{seconds:.3f} s", floor, target, verdict(seconds <= 15))


def page_load(race, target):
    def load(path, waiter):
        page.visit(race.url(path))
        return page.call(waiter)

    with race.page("harness/blank.html") as page:
        # The first pair fills the cache.
        _, *pairs = [
            (load("app/", "untilReady"), load("harness/blank.html", "untilNumpy"))
            for _ in range(1 + LOADS)
        ]
    ours, floor = map(median, zip(*pairs, strict=True))
    yield ratio_line(ours, floor, "Pyodide with NumPy alone", target, 1.3)


ROWS = {
    "expression": (expression, "0.8 x rapids; illico / 8"),
    "first_call": (first_call, "at most 2 s"),
    "h5ad": (h5ad, "at most 1.5 x the floor"),
    "no_gpu": (no_gpu, "at most 3 x illico"),
    "h5ad_no_gpu": (h5ad_no_gpu, "at most 25 s"),
    "ten_times": (ten_times, "at most 20 x the usual size"),
    "h5ad_3": (partial(h5ad_past_budget, 3), "at most 1.6 x the floor"),
    "h5ad_10": (partial(h5ad_past_budget, 10), "at most 1.6 x the floor"),
    "screen": (screen, "5 x faster than illico"),
    "dna_batch": (dna_batch, "at least 2,500 GCUPS"),
    "protein_search": (protein_search, "at least 2,000 GCUPS"),
    "protein_native": (protein_native, "at least 3,200 GCUPS"),
    "protein_files": (protein_files, "at most 3.6 s"),
    "related_dna": (related_dna, "at most 15 s"),
    "page_load": (page_load, "at most 1.3 x the floor"),
}
