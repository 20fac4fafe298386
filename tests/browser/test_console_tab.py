"""The Console tab, worked as a user would."""

import anndata
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from support.hosting import build_release
from support.job_tab import JobTab
from support.markers_tab import MarkersTab
from support.wheels import real_wheels
from tilewave.app.markers.example import Example


class ConsoleTab(JobTab):
    def __init__(self, page):
        super().__init__(page, "Console", None)
        self.code = self.field("Python code")
        self.last = self.panel.get_by_role("log").locator("article").last

    def show(self):
        self.page.get_by_role("tab", name="Console").click()

    def start(self, source):
        self.code.fill(source)
        self.button("Run").click()

    def output(self):
        expect(self.button("Cancel")).to_be_disabled()
        return "".join(self.last.locator("pre:not(.source)").all_text_contents()).strip()

    def enter(self, source):
        self.start(source)
        return self.output()


@pytest.fixture
def console(cpu_app):
    tab = ConsoleTab(cpu_app)
    tab.show()
    return tab


def test_output_values_and_tracebacks_are_text(console):
    assert console.enter("import asyncio\nn = await asyncio.sleep(0, 6)\nprint('<b>')") == "<b>"
    assert console.enter("n * 7") == "42"
    lines = console.enter("def f():\n    return 1 / 0\nf()").splitlines()
    assert lines[0].startswith("Traceback") and lines[1].startswith('  File "<entry')
    assert "    return 1 / 0" in lines and lines[-1].startswith("ZeroDivisionError")
    assert "SyntaxError" in console.enter("1 +")
    assert console.enter("raise SystemExit").endswith("SystemExit")
    assert console.enter("print('x ' * 10**6)").endswith("100,000 characters are shown.")
    console.button("Clear output").click()
    assert "await tilewave.aio.align(...)" in console.enter("tilewave.align('ACGT', 'ACGT')")


def test_enter_continues_a_block_and_arrows_recall_entries(console):
    console.code.press_sequentially("for i in (1, 2):\nprint(i)\n\n")
    assert console.output() == "1\n2"
    console.code.fill("draft")
    console.code.press("ArrowUp")
    expect(console.code).to_have_value("for i in (1, 2):\n    print(i)")
    console.code.press("ArrowDown")
    expect(console.code).to_have_value("draft")


@pytest.mark.parametrize(
    "endless",
    [
        "await asyncio.sleep(1e6)",
        "while True: pass",
        "while True: time.sleep(1)",
        "time.sleep(1e6)",
        "while True: time.sleep(0.01)",
    ],
)
def test_cancel_stops_code_and_keeps_its_variables(console, endless):
    console.start(f"import asyncio, time\nkept = {len(endless)}\nprint('started')\n{endless}")
    expect(console.last.locator(".out")).to_have_text("started")
    console.button("Cancel").click()
    assert console.output().endswith("Cancelled.")
    assert console.enter("kept") == str(len(endless))


def test_code_that_ignores_cancel_is_ended_by_a_restart(open_app):
    console = ConsoleTab(open_app("?backend=cpu"))
    console.start(
        "kept = 1\nprint('started')\n"
        "while True:\n    try:\n        while True: pass\n    except:\n        pass"
    )
    expect(console.last.locator(".out")).to_have_text("started")
    console.button("Cancel").click()
    expect(console.panel).to_contain_text("The code has not stopped")
    expect(console.last).not_to_contain_text("Cancelled.")
    console.button("Restart Python").click()
    assert console.output().endswith("Python was restarted.")
    assert console.enter("'kept' in globals()") == "False"
    expect(console.page.get_by_role("alert")).to_have_count(0)


def test_the_jobs_data_and_results_have_names(console, tmp_path):
    page = console.page
    page.get_by_role("tab", name="Markers").click()
    markers = JobTab(page, "Markers", None)
    markers.load_example()
    markers.run()
    page.get_by_role("tab", name="Compare").click()
    JobTab(page, "Compare", None).load_example()
    page.get_by_role("tab", name="Align").click()
    JobTab(page, "Align", None).load_example()
    console.show()
    for name in ("X", "markers", "queries", "submissions"):
        expect(console.panel.locator("dt").get_by_text(name, exact=True)).to_be_visible()
    example = Example()
    column = example.label_columns[0].name
    source = f"""
labels = obs[{column!r}]
values = await read_genes(gene_names[9::-1])
result = await tilewave.aio.rank_genes_groups(X, labels, gene_names=gene_names)
is_same = list(result.table(labels[0])["names"]) == list(markers.table(labels[0])["names"])
len(values), is_same and np.array_equal(values, X[:, 9::-1]), len(queries), len(submissions) > 1"""
    assert console.enter(source) == f"({example.n_cells}, True, 1, True)"
    assert console.enter("markers").startswith("<MarkerResult")
    console.enter("X = 'mine'")
    assert console.enter("X") == "'mine'"
    assert console.enter("del X; X.shape") == f"({example.n_cells}, 240)"

    # Large enough to be read ahead, for which a slice cannot wait.
    values = np.random.default_rng(0).poisson(1, (1500, 400)).astype("f4")
    obs = pd.DataFrame({"depth": values.sum(axis=1) / 2}).rename(index=str)
    anndata.AnnData(values, obs).write_h5ad(tmp_path / "deep.h5ad")
    markers = MarkersTab(page)
    markers.choose(tmp_path / "deep.h5ad")
    expect(markers.panel.get_by_role("heading", name="deep.h5ad")).to_be_visible()
    console.show()
    total = int(values[obs.depth > 200, 7].sum())
    assert console.enter("int(X[obs['depth'] > 200, '7'].sum())") == str(total)


def test_bundled_and_dropped_wheels_install_and_nothing_else_is_fetched(console, app_url, tmp_path):
    wheels = real_wheels()
    bundled = [str(wheels[name]) for name in ("pytest", "pluggy", "packaging")]
    site = build_release(tmp_path, "--wheel", *bundled)
    # The shared page is given this build's wheels, which saves starting another.
    console.page.context.route(
        f"{app_url}bundled/*",
        lambda route: route.fulfill(path=site / route.request.url.removeprefix(app_url)),
    )
    console.page.get_by_role("tab", name="Markers").click()
    console.show()
    install = console.button(f"Install {wheels['pytest'].name}")
    install.click()
    assert "iniconfig is needed, and there is no wheel of it here" in console.output()
    # Pyodide lists SciPy among its own packages, which micropip would otherwise ask for.
    assert "scipy is needed" in console.enter("await micropip.install('scipy')")
    by_address = f"await micropip.install('{app_url}six-1.17.0-py3-none-any.whl')"
    assert "not among the wheels here" in console.enter(by_address)

    console.field("Add wheels").set_input_files(__file__)
    expect(console.error).to_contain_text("not a wheel's name")
    console.field("Add wheels").set_input_files(wheels["iniconfig"])
    expect(console.last).to_contain_text("Successfully installed iniconfig")
    install.click()
    assert "Successfully installed" in console.output()
    source = "import iniconfig, pluggy\niniconfig.IniConfig('', '[a]\\nb = c')['a']['b']"
    assert console.enter(source) == "'c'"
