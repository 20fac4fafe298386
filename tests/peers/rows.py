"""The table's rows. Each yields a line for every target that it has."""

from statistics import median
from typing import NamedTuple

from outcomes import NotRunError, WrongAnswerError

MET, MISSED, NOT_RUN = "met", "missed", "not run"
NOTHING = "-"
LOADS = 5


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


def against(race, workload, peer, target, most):
    ours = race.markers("tilewave", workload).warm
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


def h5ad(race, target):
    with race.page("harness/blank.html") as page:
        page.choose_file(race.data("expression").path)
        reading = median(page.call("timeReading") for _ in range(3))
        n_bytes = race.data("expression").n_bytes
        uploading = median(page.call("timeUploading", n_bytes) for _ in range(3))
        ours = race.markers_in_page(page)["seconds"]
    label = f"read {reading:.3f} s + upload {uploading:.3f} s"
    yield ratio_line(ours, reading + uploading, label, target, 1.5)


def dna_batch(race, target):
    rate = race.workload_in_page("dna_batch")["rate"]
    parasail = aside(lambda: f"parasail, one thread: {race.parasail_gcups():.1f} GCUPS")
    yield Line(f"{rate:,.2f} GCUPS", parasail, target, verdict(rate >= 2500))


def protein_search(race, target):
    rate = race.workload_in_page("protein_search")["rate"]
    peer = "CUDASW++ 4.0 on an H100, published: 5,710 GCUPS"
    yield Line(f"{rate:,.2f} GCUPS", peer, target, verdict(rate >= 2000))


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
    "screen": (screen, "5 x faster than illico"),
    "dna_batch": (dna_batch, "at least 2,500 GCUPS"),
    "protein_search": (protein_search, "at least 2,000 GCUPS"),
    "related_dna": (related_dna, "at most 15 s"),
    "page_load": (page_load, "at most 1.3 x the floor"),
}
