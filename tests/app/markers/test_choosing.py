"""Choosing and naming cells, through the page's actions."""

import asyncio
import json

import numpy as np
import pandas as pd
import pytest
from matplotlib.path import Path
from scipy import stats

from tilewave.app.markers import actions as markers
from tilewave.app.markers.choosing import actions
from tilewave.app.markers.choosing.layout import Layout
from tilewave.app.markers.choosing.packing import unpacked
from tilewave.app.markers.example import Example
from tilewave.app.markers.state import state
from tilewave.app.worker import Call
from tilewave.core.errors import InputError
from tilewave.core.labels import Labels
from tilewave.host.files import from_path

SOURCE = {"matrix": None, "gene_names": None, "options": {}}
LEFT_HALF = {"embedding": "X_umap", "outlines": [[[-2, -2], [0, -2], [0, 2], [-2, 2]]]}


def act(action, *files, **arguments):
    found = asyncio.run(action(Call(list(files), lambda _: None), **arguments))
    return json.loads(json.dumps(found, allow_nan=False)) if isinstance(found, dict) else found


def of(column, *values):
    return {"labels": column, "values": list(values)}


def texts(column):
    labels = state.labels(column)
    return np.array([*labels.names, ""])[labels.codes]


def name(picks, column, to):
    return act(actions.name_cells, picks=picks, column=column, name=to)


@pytest.fixture(autouse=True)
def example():
    state.adopt(Example())
    yield state.file
    state.adopt(Example())


def test_a_lasso_holds_the_cells_that_matplotlib_finds_in_it():
    rng = np.random.default_rng(0)
    stored = rng.normal(0, 5, (3000, 2)).astype(np.float32)
    stored[::50] = [np.nan, np.inf]
    layout = Layout(stored)
    for _ in range(20):
        angles = np.sort(rng.uniform(0, 2 * np.pi, 30))
        outline = np.column_stack([np.cos(angles), np.sin(angles)]) * rng.random((30, 1))
        expected = Path(outline).contains_points(layout.places)
        assert expected.any()
        # Either way round, and twice round.
        for drawn in (outline, outline[::-1], np.tile(outline, (2, 1))):
            np.testing.assert_array_equal(layout.inside(drawn.tolist()), expected)


@pytest.mark.parametrize("stored", [np.full((3, 2), np.nan), np.ones((3, 2))])
def test_a_map_with_no_extent_is_harmless(stored):
    layout = Layout(stored.astype(np.float32))
    assert np.isfinite(layout.reach).all()
    assert len(layout.anchors(Labels.of([0, 0, 1]))) == 2


def test_only_groups_that_lie_apart_are_labelled_on_the_map():
    for column, is_apart in ("cell_type", True), ("donor", False):
        found = act(actions.colours, variable={"labels": column}, embedding="X_umap")
        assert {group["anchor"] is not None for group in found["groups"]} == {is_apart}
        names = np.array(["", *(group["name"] for group in found["groups"])])
        np.testing.assert_array_equal(names[unpacked(found["shades"], np.uint16)], texts(column))


@pytest.mark.parametrize("has_second", [False, True])
def test_a_selection_is_tested_as_scipy_would(example, has_second):
    expression = example.expression(example.matrices[0])
    cell, gene, value = asyncio.run(expression.matrix.read(range(example.n_cells))).nonzeros()
    counts = np.zeros((example.n_cells, len(expression.gene_names)))
    counts[cell, gene] = value
    values = np.log1p(counts / counts.sum(axis=1, keepdims=True) * 1e4).astype(np.float32)
    x = example.embedding("X_umap")[:, 0]
    first = (x < (x.min() + x.max()) / 2) & (values[:, expression.gene_names.index("AMBER-3")] > 0)
    others = (
        ~first & np.isin(texts("cell_type"), ["Amber cells", "Fern cells"])
        if has_second
        else ~first
    )

    level = {"gene": "amber-3", "source": SOURCE, "above": 0, "up_to": None}
    second = [of("cell_type", "Amber cells", "Fern cells")] * has_second
    found = act(actions.select, sides=[[LEFT_HALF, level], second])
    assert found["sizes"] == [f"{side.sum():,} cells" for side in (first, others)]
    request = dict.fromkeys(["matrix", "gene_names", "subset", "groups", "max_memory_mb", "shown"])
    ran = act(markers.run, **request, column=found["column"], options={}, backend="cpu")
    assert "lasso on UMAP and amber-3 > 0" in ran["subject"]
    assert "picked by 'amber-3'" in ran["caution"] and ran["caution"] in ran["methods"]
    assert ("cells of the first" in ran["subject"]) == bool(found["note"]) == has_second
    table = markers.loaded()[1].to_pandas().set_index("names").loc[list(expression.gene_names)]
    expected = stats.mannwhitneyu(values[first].astype(float), values[others], use_continuity=False)
    np.testing.assert_allclose(table["pvals"], expected.pvalue, rtol=1e-4, atol=1e-300)


@pytest.mark.parametrize(
    ("sides", "sample"),
    [
        ([[of("condition", "treated")], []], "donor"),
        ([[LEFT_HALF, of("condition", "treated")], [LEFT_HALF]], "donor"),
        ([[LEFT_HALF], []], None),
        ([[of("cell_type", "Amber cells")], [of("cell_type", "Dune cells")]], None),
    ],
)
def test_selections_that_are_conditions_are_tested_by_sample(sides, sample):
    column = act(actions.select, sides=sides)["column"]
    found = act(markers.find_samples, column=column, subset=None, options={"within": None})
    assert (found and found["sample"]) == sample


def test_edits_are_undone_restored_and_read_back_by_barcode(example, tmp_path):
    original = texts("cell_type")
    edited = name([of("cell_type", "Amber cells")], "cell_type", ' T,  "naïve" ')["after"]
    renamed = np.where(original == "Amber cells", 'T, "naïve"', original)
    found = name([of(edited, "Birch cells", "Coral cells")], edited, "Dune cells")
    assert found["renamed"] == [["Birch cells", ["Dune cells"]], ["Coral cells", ["Dune cells"]]]
    merged = np.where(np.isin(original, ["Birch cells", "Coral cells"]), "Dune cells", renamed)
    kept = name([LEFT_HALF, of("condition", "treated")], edited, "New")
    expected = texts(edited)
    assert set(texts("condition")[expected != merged]) == {"treated"}
    assert set(expected[expected != merged]) == {"New"}
    for column, labels in (edited, merged), (edited, renamed), ("cell_type", original):
        assert act(actions.undo)["after"] == column
        np.testing.assert_array_equal(texts(column), labels)
    assert edited not in [column.name for column in state.opened().columns()]

    act(markers.open_example)
    act(actions.restore, edited=kept["edited"])
    path = tmp_path / "labels.csv"
    path.write_text("".join(act(actions.download_labels).chunks))
    by_pandas = pd.read_csv(path, index_col=0).loc[list(example.cell_names), edited]
    np.testing.assert_array_equal(by_pandas, expected)
    # The table's column must not hide the edited one, nor the reverse.
    name([LEFT_HALF], edited, "Later")
    column = act(markers.open_labels, from_path(path))["likely_column"]
    np.testing.assert_array_equal(texts(column), expected)
    assert "Later" in texts(edited)


def test_data_with_no_labels_gets_a_column_that_can_be_tested():
    column = name([LEFT_HALF], None, "Left")["after"]
    assert set(texts(column)) == {"Left", "Unassigned"}
    assert act(actions.undo)["after"] is None


@pytest.mark.parametrize("given", [" ", "NA", "rest", "=1+1", '-"x"'])
def test_a_name_that_would_not_be_read_back_is_refused(given):
    with pytest.raises(InputError, match="name"):
        name([LEFT_HALF], "cell_type", given)
    assert not state.picker().data.edited


def test_a_name_that_would_be_read_back_as_another_group_is_refused():
    column = name([of("condition", "control")], "condition", "1")["after"]
    name([of(column, "treated")], column, "2")
    with pytest.raises(InputError, match="would be read as '2'"):
        name([LEFT_HALF], column, "2.0")
