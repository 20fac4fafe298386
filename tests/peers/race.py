"""What the rows share: the workloads, a process for each tool, the site, and the row's deadline."""

import os
import shutil
import tempfile
import threading
import time
import zipfile
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from pathlib import Path

import tools
from chromium import Page
from marker_data import MarkerData
from outcomes import NotRunError, WrongAnswerError
from process import ToolProcess

from tilewave.cli.serve import SiteServer
from tilewave.cli.site import site_folder
from tilewave.core.errors import TilewaveError

HERE = Path(__file__).parent


def add_settings(parser, backends):
    add = parser.add_argument
    add("--scale", type=float, default=1, metavar="X", help="times the full size (default: 1)")
    add("--timeout", type=float, default=300, metavar="SECONDS", help="for each row (default: 300)")
    add("--backend", choices=backends, default="webgpu", help="ours (default: webgpu)")
    add(
        "--browser",
        default=os.environ.get("TILEWAVE_CHROMIUM"),
        metavar="COMMAND",
        help="a Chromium, with any flags that it needs (default: $TILEWAVE_CHROMIUM)",
    )
    add("--site", type=Path, metavar="DIR", help="from `tilewave build` (default: built now)")


class Race:
    """Only one thing is ever timed at once. `notes` gathers adapters and stages."""

    def __init__(self, settings):
        self.settings, self.notes = settings, []
        self._stack = ExitStack()
        self._folder = Path(self._stack.enter_context(tempfile.TemporaryDirectory()))
        self._data, self._processes, self._timings = {}, {}, {}
        self._server = None

    def close(self):
        self._stack.close()

    def start_row(self):
        self._deadline = time.monotonic() + self.settings.timeout

    def data(self, workload, times=1):
        if (key := (workload, times)) not in self._data:
            self._data[key] = MarkerData(workload, times * self.settings.scale, self._folder)
        return self._data[key]

    def prepare(self, workload, *names):
        """Let these tools be imported while the workload is made, and wait for all of it."""
        processes = [self._process(name) for name in names]
        self.data(workload)
        for process in processes:
            # A tool that cannot be imported says so again in its turn.
            with suppress(NotRunError):
                process.wait_until_ready(self._deadline)

    def markers(self, tool, workload, is_new=False, times=1, backend=None):
        """Return a tool's checked timing. With `is_new`, its process had done nothing before."""
        backend = backend or self.settings.backend
        key = tool, workload, times, backend
        if (known := self._timings.get(key)) and (known.is_new or not is_new):
            return known
        process, data = self._process(tool, is_new), self.data(workload, times)
        timing = process.run(self._deadline, tools.time_markers, tool, data, backend)
        data.require_right(timing.label, timing.scores)
        self._timings[key] = timing
        runs = ", ".join(f"{seconds:.3f}" for seconds in timing.runs)
        self.notes.append(f"{workload} x {times}, {timing.label}: runs of {runs} s")
        return timing

    def parasail_gcups(self):
        return self._process("parasail").run(self._deadline, tools.time_parasail)

    def markers_in_page(self, page, times=1, backend=None, budget=None):
        data = self.data("expression", times)
        asked = {"backend": backend or self.settings.backend, "budget": budget}
        measured = page.call(
            "act", "time_file", asked | {"genes": data.genes, "groups": data.groups}
        )
        data.require_right("Tilewave", measured.pop("scores"))
        return self._note(measured)

    def workload_in_page(self, name):
        asked = {"name": name, "scale": self.settings.scale, "backend": self.settings.backend}
        with self.page("harness/blank.html") as page:
            measured = page.call("act", "time_workload", asked)
        if measured is None:
            raise WrongAnswerError("Tilewave gave a wrong answer")
        return self._note(measured)

    @contextmanager
    def page(self, path):
        """Lend a new browser, so that no row inherits another's heap."""
        if not self.settings.browser:
            raise NotRunError("name a Chromium with --browser")
        url = self.url(path)
        with (
            tempfile.TemporaryDirectory(dir=self._folder, ignore_cleanup_errors=True) as profile,
            closing(Page(self.settings.browser, profile, self._deadline)) as page,
        ):
            page.open((HERE / "in_page.js").read_text())
            page.visit(url)
            yield page

    def url(self, path):
        self._server = self._server or self._serve()
        return self._server.url + path

    def _process(self, tool, is_new=False):
        process = self._processes.get(tool)
        if process is None or process.is_closed or (is_new and process.is_used):
            process = self._processes[tool] = self._stack.enter_context(closing(ToolProcess(tool)))
        return process

    def _note(self, measured):
        stages = ", ".join(
            f"{name} {seconds:.3f} s" for name, seconds in measured["stages"].items()
        )
        self.notes.append(
            "{workload} in Chromium on {adapter}, budget {max_memory_mb:g} MB: "
            "first run {first_seconds:.3f} s; ".format(**measured)
            + stages
        )
        return measured

    def _serve(self):
        """Serve the site untouched at app/, and at harness/ a copy that also has in_page.py."""
        root, given = self._folder / "sites", self.settings.site
        try:
            with nullcontext(given) if given else site_folder() as site:
                shutil.copytree(site, root / "app", dirs_exist_ok=True)
        except (OSError, TilewaveError) as error:
            raise NotRunError(f"no site: {error}") from error
        # A built site keeps its files in a folder named after their content.
        manifest = next((root / "app").rglob("boot.json"), None)
        if manifest is None:
            raise NotRunError(f"{given} is not a folder that `tilewave build` wrote")
        harness = shutil.copytree(manifest.parent, root / "harness")
        (harness / "blank.html").write_text('<!doctype html><input type="file">')
        [wheel_path] = harness.glob("wheels/tilewave-*.whl")
        with zipfile.ZipFile(wheel_path, "a") as wheel:
            wheel.write(HERE / "in_page.py", "tilewave/app/peers.py")
        server = self._stack.enter_context(SiteServer(root))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self._stack.callback(server.shutdown)
        return server
