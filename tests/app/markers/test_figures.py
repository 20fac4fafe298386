import asyncio
import json

import numpy as np
import pandas as pd
import pytest
from scipy import special

from tilewave.app.markers import figures
from tilewave.app.markers.example import Example
from tilewave.app.markers.finding import Finding, MarkerOrigin
from tilewave.app.markers.methods_text import methods_line
from tilewave.core.expression import Expression
from tilewave.core.labels import Labels
from tilewave.core.matrix import DenseMatrix
from tilewave.core.run import RunOptions
from tilewave.markers.job import find_markers
from tilewave.markers.options import MarkerOptions

RANDOM = np.random.default_rng(0)
KINDS = RANDOM.choice(list("abcd"), 2400)
VALUES = np.log1p(RANDOM.poisson(0.5 + (KINDS[:, None] == list("abcdabcd")))).astype(np.float32)
NAMES = [f"g{gene}" for gene in range(8)]


def find(values=VALUES, labels=KINDS, **options):
    expression = Expression(DenseMatrix(values), NAMES[: values.shape[1]])
    labels, asked = Labels.of(labels), MarkerOptions(**options)
    result = asyncio.run(find_markers(expression, labels, asked, RunOptions("cpu")))
    origin = MarkerOrigin("cells.h5ad", "X", "kind", None, asked.reference)
    return Finding(Example(), expression, "kind", labels, asked, result, origin)


def drawn(figure):
    return json.loads(json.dumps(figure.for_page(), allow_nan=False))


def test_the_volcano_has_no_ceiling_and_ignores_the_filters():
    cells = np.arange(3000)
    values = np.stack([(cells < 1500) & (cells >= lost) for lost in (0, 50, 100)], axis=1)
    finding = find(values.astype(np.float32), cells < 1500, n_genes=1)
    figure = figures.volcano(finding, "True")
    assert not figure.columns["pvals"].any()
    tails = -(special.log_ndtr(-figure.columns["scores"]) + np.log(2)) / np.log(10)
    assert [point["y"] for point in drawn(figure)["points"]] == pytest.approx(tails, abs=1e-3)
    assert tails[0] > tails[1] > tails[2] > 324


def test_the_volcano_counts_genes_that_it_cannot_place():
    figure = drawn(figures.volcano(find(VALUES - 5), "a"))
    assert figure["points"] == []
    assert "8 genes with no fold change" in figure["note"]


@pytest.mark.parametrize("options", [{}, {"reference": "b"}, {"groups": ("a", "c")}])
def test_dots_and_violins_equal_pandas_within_a_subset(options):
    kept = np.arange(len(KINDS)) % 3 > 0
    finding = find(labels=Labels.of(KINDS).restricted_to(kept), **options)
    rows = np.where(np.isin(KINDS, options.get("groups", KINDS)), KINDS, figures.OTHER_CELLS)
    grouped = pd.DataFrame(VALUES[kept], columns=NAMES).groupby(rows[kept])
    means, shares = grouped.mean(), grouped.agg(lambda each: (each != 0).mean())

    dots = drawn(figures.dot_plot(finding, "a"))
    assert sorted(dots["rows"]) == list(means.index)
    assert {gene["name"] for gene in dots["genes"][:2]} == {"g0", "g4"}
    for dot in dots["dots"]:
        place = dot["group"], dot["names"]
        assert (dot["mean"], dot["pct_nz"]) == pytest.approx(
            (means.loc[place], shares.loc[place]), rel=1e-5
        )

    violins = drawn(figures.distribution(finding, "a", 0, VALUES[:, 0]))["rows"]
    assert len(violins) == len(means)
    for row in violins:
        expected = grouped["g0"].describe().loc[row["group"], ["count", "25%", "50%", "75%", "max"]]
        found = [row[key] for key in ("cells", "q1", "median", "q3", "max")]
        assert found == pytest.approx(list(expected))


def test_figures_survive_filters_that_leave_nothing():
    assert drawn(figures.dot_plot(find(min_logfc=99), "a"))["dots"] == []


def test_one_of_many_groups_is_drawn_with_its_neighbours_and_the_control():
    figure = drawn(figures.dot_plot(find(labels=np.arange(2400) % 200, reference="0"), "150"))
    assert figure["rows"] == [*map(str, range(145, 169)), "0"]
    assert "24 of 199 groups" in figure["note"]


def test_a_large_map_is_a_stated_sample(monkeypatch):
    monkeypatch.setattr(figures, "MOST_POINTS", 500)
    figure = figures.map_of_gene(find(), 2, VALUES[:, 2], "X_umap")
    assert figure.subtitle == "A random sample of 500 of 2,400 cells"
    assert sum(map(len, drawn(figure)["shades"])) == 500
    cells = figure.columns["cell_index"]
    np.testing.assert_array_equal(figure.columns["expression"], VALUES[cells, 2])
    np.testing.assert_array_equal(figure.columns["y"], Example().embedding("X_umap")[cells, 1])


def test_the_methods_name_the_settings():
    counts = np.expm1(VALUES).round()
    finding = find(counts, preset="seurat", reference="b", min_pct=0.25, n_genes=3)
    line = methods_line(finding)
    for part in (
        "Seurat preset",
        "with b",
        "with continuity",
        "Bonferroni",
        "10,000",
        "25%",
        "top 3",
    ):
        assert part in line
    assert "without tie correction" in methods_line(find(preset="scanpy"))
