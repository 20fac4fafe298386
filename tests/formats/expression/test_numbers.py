"""Columns of numbers about the cells, from every kind of file."""

import asyncio

import h5py
import numpy as np
import pandas as pd
import pytest
from anndata.io import write_elem
from numpy.testing import assert_array_equal

from support import expression_samples as samples
from support import r_samples
from support.expression_samples import CELLS, COUNTS, IDS
from support.expression_snapshot import spelled
from tilewave.formats.expression.opening import files_at, open_expression
from tilewave.formats.expression.r import numbers
from tilewave.formats.tables.label_table import LabelTable, read_label_table
from tilewave.host.files import from_path
from tilewave.markers.selection import LabelledFile

SHARES = np.random.default_rng(0).random(40)
OBS = pd.DataFrame({"share": SHARES, "depth": range(40), "passed": SHARES > 0.5}, CELLS)
OBS["gappy"], OBS["cluster"] = pd.array([1, None] * 20), pd.Categorical([1, 2] * 20)


def opened(path):
    return asyncio.run(open_expression(files_at([str(path)])))


def annotated():
    data = samples.named(COUNTS, CELLS, IDS)
    data.obs = OBS
    return data


def test_h5ad_alone_and_joined(tmp_path):
    annotated().write_h5ad(tmp_path / "a.h5ad")
    samples.named(COUNTS, CELLS, IDS).write_h5ad(tmp_path / "b.h5ad")
    with opened(tmp_path / "a.h5ad") as file, opened(tmp_path) as both:
        assert file.number_columns == both.number_columns == ("share", "depth", "gappy")
        assert file.numbers("depth").dtype == np.int64
        for name in file.number_columns:
            assert_array_equal(file.numbers(name), own := OBS[name].astype(float))
            assert_array_equal(both.numbers(name), [*own, *[np.nan] * 40])


def test_loom_and_mudata(tmp_path):
    with opened(samples.loom(tmp_path)[0][0]) as file:
        assert file.numbers("Batch").tolist() == [0, 1] * 20
    with h5py.File(path := tmp_path / "cite.h5mu", "w") as stored:
        write_elem(stored, "mod", {"rna": annotated(), "prot": annotated()[:0:-1].copy()})
    with opened(path) as file:
        assert_array_equal(file.numbers("share"), SHARES)
        assert_array_equal(file.numbers("prot:share"), [np.nan, *SHARES[1:]])


@pytest.mark.parametrize("name", ["split.rds", "sketch.rds", "experiment.rda"])
def test_rs_numbers_keep_every_digit(monkeypatch, name):
    monkeypatch.setattr(numbers, "_LONGEST_UNROUNDED", 8)
    monkeypatch.setattr(numbers, "_LARGEST_EXACT_FLOAT32", np.inf)
    file, in_r = opened(r_samples.FOLDER / name), r_samples.READ_BY_R[name]["labels"]
    assert not {"type", "passed", "spelled"} & set(file.number_columns)
    for column in ("tier", "dose"):
        assert_array_equal(file.numbers(column), np.array(in_r[column], float))


@pytest.mark.parametrize("marks", [{}, {"sep": ";", "decimal": ","}])
def test_a_label_table_beside_the_files_own(tmp_path, marks):
    annotated().write_h5ad(tmp_path / "a.h5ad")
    table = pd.DataFrame({"share": -SHARES, "well": "007", "part": "1_2"}, CELLS)
    table["umis"] = "1.234" if marks else "1,234"
    table[:0:-1].to_csv(tmp_path / "t.csv", **marks)
    with opened(tmp_path / "a.h5ad") as file:
        (data := LabelledFile(file)).join(read_label_table(from_path(tmp_path / "t.csv")))
        umis, theirs, *own = data.number_columns()
        assert own == ["share", "depth", "gappy"]
        assert_array_equal(data.numbers(theirs), [np.nan, *-SHARES[1:]])
        assert_array_equal(data.numbers("share"), SHARES)
        assert data.numbers(umis)[1] == 1234


def test_a_column_that_could_be_thousands_or_fractions_stays_text():
    columns = {"a": ["1,234", "2,500"], "b": ["1", ""], "c": ["1.2.3", "1"], "d": ["1\n2", "3"]}
    assert LabelTable("t.csv", ["x", "y"], columns).number_columns == ("b",)


def test_whole_floats_are_labels_too(tmp_path):
    data = samples.named(COUNTS, CELLS, IDS)
    data.obs = pd.DataFrame({"donor": [101.0, 9.0, np.nan, 9.0] * 10, "dose": [0.5, 1] * 20}, CELLS)
    data.obs["kind"] = pd.Categorical(["a", "b"] * 20)
    data.write_h5ad(tmp_path / "a.h5ad")
    with opened(tmp_path / "a.h5ad") as file:
        assert [column.name for column in file.label_columns] == ["kind", "donor"]
        assert spelled(file.labels("donor"))[:4] == ["101", "9", None, "9"]
