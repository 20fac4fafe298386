"""The example shows what was planted in it."""

import asyncio
from dataclasses import replace

import numpy as np

from tilewave.app.markers.example import Example
from tilewave.core.labels import Labels
from tilewave.core.run import RunOptions
from tilewave.markers.job import find_markers
from tilewave.markers.options import MarkerOptions
from tilewave.markers.samples.detection import find_replicates
from tilewave.markers.selection import LabelledFile

EXAMPLE = Example()


def find(labels, options):
    columns = {option: EXAMPLE.labels(name) for option, name in options.columns.items()}
    expression = EXAMPLE.expression(EXAMPLE.matrices[0])
    return asyncio.run(find_markers(expression, labels, options, RunOptions("cpu"), None, columns))


def replicates(column):
    return find_replicates(LabelledFile(EXAMPLE), column, EXAMPLE.labels(column), MarkerOptions())


def test_a_plain_run_gives_each_cell_types_markers():
    assert replicates("cell_type") is None
    result = find(EXAMPLE.labels("cell_type"), MarkerOptions())
    assert len(result.groups) == 6
    assert not result.warnings
    for group in result.groups:
        prefix = group.split()[0].upper()
        assert all(name.startswith(prefix) for name in result.table(group)["names"][:4])


def test_the_treatment_moves_genes_in_two_cell_types():
    options = MarkerOptions(reference="control", sample=replicates("condition").sample)
    result = find(EXAMPLE.labels("condition"), replace(options, within="cell_type"))
    assert not result.warnings
    assert "paired by 'donor'" in result.summary
    moved = result.overview()
    amber, birch, coral, *others = moved["up"] + moved["down"]
    assert amber > coral > 5
    assert birch + sum(others) <= 1


def test_one_end_of_the_birch_cells_has_genes_of_its_own():
    is_birch, x = EXAMPLE.labels("cell_type").codes == 1, EXAMPLE.embedding("X_umap")[:, 0]
    at_end = Labels.of(x < np.quantile(x[is_birch], 0.2)).restricted_to(is_birch)
    names = find(at_end, MarkerOptions()).table("True")["names"]
    assert all(name.startswith("TIP-") for name in names[:5])
