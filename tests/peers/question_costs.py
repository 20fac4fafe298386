"""Prints how soon the real page answers a new grouping or lasso, and how it draws a large map.

A question is timed from the user's change to the frame after its table is shown. Each answer's
integers are then held against those of a fresh run from the file.
"""

import argparse
import shutil
import sys
import tempfile
import threading
import time
import zipfile
from contextlib import ExitStack, closing, nullcontext
from pathlib import Path
from statistics import median

import h5py
import numpy as np
from chromium import Page
from marker_data import MarkerData
from outcomes import NotRunError
from race import add_settings

from tilewave.cli.serve import SiteServer
from tilewave.cli.site import site_folder

HERE = Path(__file__).parent
MAP_CELLS = 500_000
N_ROUNDS = 5


def add_map(file, groups):
    """Give an .h5ad a map with a cloud for each group, and a second grouping."""
    rng = np.random.default_rng(0)
    places = rng.uniform(-10, 10, (groups.max() + 1, 2))[groups] + rng.normal(size=(len(groups), 2))
    file["obsm/X_umap"] = places.astype(np.float32)
    file["obs/other"] = rng.integers(0, 12, len(groups))
    file["obs"].attrs["column-order"] = np.array(["group", "other"], "S")


def write_large_map(path, model, n_cells):
    """Write a file like `model`, but of many cells and no values."""
    with h5py.File(model) as source, h5py.File(path, "w") as file:
        file.attrs.update(source.attrs)
        source.copy("var", file)
        for name in "X", "obs":
            file.create_group(name).attrs.update(source[name].attrs)
        file["X"].attrs["shape"] = n_cells, source["X"].attrs["shape"][1]
        file["X/data"], file["X/indices"] = np.zeros(0, np.float32), np.zeros(0, np.int32)
        file["X/indptr"] = np.zeros(n_cells + 1, np.int32)
        file["obs/_index"] = np.arange(n_cells).astype("S")
        file["obs/group"] = groups = np.random.default_rng(1).integers(0, 30, n_cells)
        add_map(file, groups)


def serve(stack, folder, given):
    """Serve the site, with in_page_questions.py added to its Python."""
    with nullcontext(given) if given else site_folder() as site:
        root = shutil.copytree(site, folder / "site")
    [wheel_path] = root.rglob("tilewave-*.whl")
    with zipfile.ZipFile(wheel_path, "a") as wheel:
        wheel.write(HERE / "in_page_questions.py", "tilewave/app/peers.py")
    server = stack.enter_context(SiteServer(root))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    stack.callback(server.shutdown)
    return server.url


def spread(seconds):
    return f"median {median(seconds):.3f} s of " + ", ".join(f"{each:.3f}" for each in seconds)


def ask(page, what, name, rounds):
    answers = [page.call(name, turn) for turn in range(rounds)]
    print(f"{what}: {spread([each['seconds'] for each in answers])}")
    print(f"  of which the job: {spread([each['job_seconds'] for each in answers])}")
    for part, (seconds, calls) in sorted(answers[-1]["parts"].items()):
        print(f"    {part}: {seconds * 1000:.0f} ms in {calls} calls")
    print(f"  {answers[-1]['ran_on']}", flush=True)


def time_questions(page, data, backend, breakdown):
    page.choose_file(data.path)
    page.call("untilOpen", data.path.name)
    print(f"{data.shape[0]:,} cells x {data.shape[1]:,} genes")
    print(f"First run, from the file: {page.call('run'):.3f} s", flush=True)
    ask(page, "New grouping", "regroup", N_ROUNDS)
    ask(page, "New lasso", "lasso", N_ROUNDS)
    if breakdown:
        page.call("act", "time_parts", {})
        ask(page, "New grouping, with its parts timed", "regroup", 2)
        ask(page, "New lasso, with its parts timed", "lasso", 2)
    print(f"A gene on the map: {spread([page.call('showGene', g) for g in data.genes[:N_ROUNDS]])}")
    same = page.call("act", "compare_with_fresh_runs", {"backend": backend})
    print(f"Same integers as a fresh run: {sum(same)} of {len(same)} answers", flush=True)
    if not all(same):
        sys.exit("A kept matrix gave a wrong answer.")


def time_map(page, path, n_cells):
    page.choose_file(path)
    page.call("untilOpen", path.name)
    drawn = page.call("drawMap", N_ROUNDS)
    frames = np.array(drawn["frames"]) * 1000
    print(f"Map of {n_cells:,} cells, painted by {drawn['painter']}")
    print(f"  another colouring: {spread(drawn['colourings'])}")
    print(f"  a frame while zooming: median {median(frames):.1f} ms, at most {frames.max():.1f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_settings(parser, ["webgpu", "webgl2", "cpu"])
    parser.add_argument(
        "--breakdown", action="store_true", help="also time the parts of a question"
    )
    settings = parser.parse_args()
    if not settings.browser:
        parser.error("name a Chromium with --browser")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        data, n_cells = (
            MarkerData("expression", settings.scale, folder),
            int(MAP_CELLS * settings.scale),
        )
        write_large_map(folder / "map.h5ad", data.path, n_cells)
        with h5py.File(data.path, "a") as file:
            add_map(file, file["obs/group"][:])
        url = serve(stack, folder, settings.site)
        (profile := folder / "profile").mkdir()
        browser, deadline = (
            f"{settings.browser} --window-size=1700,1000",
            time.monotonic() + settings.timeout,
        )
        page = stack.enter_context(closing(Page(browser, profile, deadline)))
        try:
            page.open((HERE / "in_page_questions.js").read_text())
            page.visit(f"{url}?backend={settings.backend}")
            page.call("untilReady")
            time_questions(page, data, settings.backend, settings.breakdown)
            time_map(page, folder / "map.h5ad", n_cells)
        except NotRunError as error:
            sys.exit(str(error))


if __name__ == "__main__":
    main()
