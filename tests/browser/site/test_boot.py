"""Start-up: its progress and its failures."""

import pytest

WATCH_START = """async () => {
  const python = await import("./js/python.js");
  const steps = [];
  const outcomes = [python.start((step) => steps.push(step)), python.call("testing.act", {
    source: "async def answer(call): return 42",
  })];
  const [, answer] = await Promise.all(outcomes.map((p) => p.catch((error) => error.message)));
  return { steps, answer };
}"""


@pytest.fixture
def page(new_page, server_url):
    page = new_page()
    page.goto(f"{server_url}harness/")
    return page


def test_start_up_reports_progress_and_an_early_call_waits_for_it(page):
    seen = page.evaluate(WATCH_START)
    fractions = [step["fraction"] for step in seen["steps"]]
    assert fractions == sorted(fractions)
    assert (fractions[0], fractions[-1]) == (0, 1)
    assert "Installing NumPy" in [step["stage"] for step in seen["steps"]]
    assert seen["answer"] == 42


def test_a_missing_file_fails_start_up_by_name(page):
    page.context.route("**/pyodide.asm.wasm", lambda route: route.fulfill(status=404))
    message = page.evaluate(WATCH_START)["answer"]
    assert message.startswith("Python could not start: vendor/pyodide/pyodide.asm.wasm could not")


@pytest.mark.parametrize(
    ("name", "answer", "words"),
    [
        ("pyodide.asm.wasm", {"content_type": "text/plain"}, "must send it as application/wasm"),
        ("python_stdlib.zip", {"body": "cut short"}, "python_stdlib.zip is damaged"),
    ],
)
def test_a_file_on_which_pyodide_would_hang_fails_start_up(page, name, answer, words):
    page.context.route(f"**/{name}", lambda route: route.fulfill(response=route.fetch(), **answer))
    assert words in page.evaluate(WATCH_START)["answer"]


def test_a_crash_before_ready_fails_start_up(page, faults):
    def sabotage(route):
        route.fulfill(body=route.fetch().text().replace("import numpy", "import os; os.abort()"))

    page.context.route("**/worker.py", sabotage)
    assert page.evaluate(WATCH_START)["answer"].startswith("Python could not start: ")
    # Pyodide throws its fatal error on, for nobody to catch, at any time until the page closes.
    page.close()
    faults[:] = [fault for fault in faults if not fault.startswith("Uncaught")]


def test_a_damaged_wheel_fails_start_up(page):
    page.context.route("**/tilewave-*.whl", lambda route: route.fulfill(body="not a wheel"))
    assert "-py3-none-any.whl is damaged" in page.evaluate(WATCH_START)["answer"]
