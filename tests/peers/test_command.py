import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent


def test_a_dry_run_times_tilewave_and_says_why_a_row_did_not_run():
    flags = ["--only", "first_call", "page_load", "--scale", "0.002", "--backend", "cpu"]
    command = [sys.executable, HERE, *flags, "--browser", ""]
    printed = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    cells = ([cell.strip() for cell in line.split("|")] for line in printed.splitlines())
    rows = {name: rest for name, *rest in cells}
    ours, _, target, verdict = rows["first_call"]
    assert target == "at most 2 s"
    assert verdict == ("met" if float(ours.removesuffix(" s")) <= 2 else "missed")
    assert rows["page_load"][-1] == "not run: name a Chromium with --browser"


def test_costs_in_the_page_include_memory():
    config = runpy.run_path(str(HERE.parents[1] / "playwright.config.py"))
    browser = shlex.join([config["chromium_path"](), "--no-sandbox"])
    flags = ["h5ad", "--scale", "0.002", "--backend", "cpu", "--browser", browser]
    command = [sys.executable, HERE / "page_costs.py", *flags]
    printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    assert printed.startswith("h5ad: 200 cells in a file of")
    assert 20 < int(re.search(r"process peak (\d+) MB", printed)[1]) < 500
    assert "answer checked" in printed
