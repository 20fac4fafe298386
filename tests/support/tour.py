"""A user's own small files, and a full run of each job on them in the page."""

import zipfile
from dataclasses import dataclass
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
from playwright.sync_api import expect

from support.align_tab import AlignTab
from support.job_tab import JobTab
from support.markers_tab import MarkersTab

CODE = "".join(
    f"def secret{n}(a):\n    for i in range({n}, 9):\n        a[i] {sign}= i * 2 - len(a)\n"
    f"    return sorted(a)[{n}:] if a else None\n"
    for n, sign in enumerate("+-*")
)


@dataclass
class Files:
    cells: Path
    query: Path
    target: Path
    submissions: Path


def write_cells(path, values):
    n_cells, n_genes = values.shape
    kinds = pd.Categorical(["a", "b"] * (n_cells // 2))
    obs = pd.DataFrame({"kind": kinds}, index=[f"cell{number}" for number in range(n_cells)])
    var = pd.DataFrame(index=[f"secret{number}" for number in range(n_genes)])
    anndata.AnnData(values, obs=obs, var=var).write_h5ad(path, compression="lzf")


def write_files(folder):
    files = Files(*(folder / f"secret.{end}" for end in ("h5ad", "fa", "fasta", "zip")))
    # Over a megabyte, so that the page reads it through its helper workers.
    values = np.random.default_rng(0).random((40, 7006), np.float32)
    values[::2, 3] += 2
    write_cells(files.cells, values)
    files.query.write_text(">secret\nCCGATTACAGGCTCC\n")
    files.target.write_text(">other\nTTGATTAGAGGCTTT\n")
    with zipfile.ZipFile(files.submissions, "w") as archive:
        for name, text in {"one": CODE, "two": CODE + "print(1)", "three": "import os\n"}.items():
            archive.writestr(f"{name}/main.py", text)
    return files


def wait_until_ready(page):
    expect(page.get_by_text("Ready. Your files stay")).to_be_attached()


def show(page, name):
    return JobTab(page, name, "Pairs")


def open_files(page, files):
    MarkersTab(page).choose(files.cells)
    AlignTab(page).choose(files.query, files.target)
    compare = show(page, "Compare")
    compare.drop(files.submissions)
    expect(compare.button("Run")).to_be_enabled()


def run_jobs(page):
    """Run each job on the open files, and return the tables that they download."""
    tables = []
    for name in ("Markers", "Align", "Compare"):
        tab = show(page, name)
        tab.run()
        if name == "Markers":
            # Observable Plot is loaded only now.
            tab.button("Dot plot").click()
            assert tab.save("Save figure as PNG").read_bytes().startswith(b"\x89PNG")
        tables.append(tab.save("Download CSV").read_text())
        assert not tab.error.count(), tab.error.all_inner_texts()
    check_tables(*tables)
    return tables


def check_tables(markers, hits, pairs):
    assert "secret3" in markers.splitlines()[1]
    assert "5=1X5=" in hits
    assert {"one", "two"} <= set(pairs.splitlines()[1].split(","))
