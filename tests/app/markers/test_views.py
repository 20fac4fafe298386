import asyncio

import numpy as np
import pytest

from tilewave.app.markers import actions
from tilewave.app.markers.example import Example
from tilewave.app.markers.results import actions as results
from tilewave.app.markers.results.table import gene_table
from tilewave.app.markers.state import state
from tilewave.app.markers.views import describe_groups, likely_column
from tilewave.app.table import Query
from tilewave.app.worker import Call
from tilewave.core.expression import Expression
from tilewave.core.labels import Labels
from tilewave.core.matrix import DenseMatrix
from tilewave.core.run import RunOptions
from tilewave.formats.expression.file import LabelColumn
from tilewave.markers.job import find_markers
from tilewave.markers.options import MarkerOptions


def markers(expression, labels):
    return asyncio.run(find_markers(expression, labels, MarkerOptions(), RunOptions("cpu")))


@pytest.mark.parametrize("options", [{}, {"min_logfc": 3, "reference": "Fern cells"}])
def test_the_download_is_the_results_csv_and_reports_its_progress(options):
    state.adopt(Example())
    heard = []
    call = Call([], heard.append)
    request = dict.fromkeys(["gene_names", "subset", "groups", "max_memory_mb", "shown"])
    request |= {"matrix": None, "column": "cell_type", "options": options, "backend": "cpu"}
    number = asyncio.run(actions.run(call, **request))["id"]
    chunks = asyncio.run(results.download_csv(call, result=number)).chunks
    assert "".join(chunks) == "".join(actions.loaded()[1].csv_chunks())
    assert heard[-1]["stage"] == "Writing the CSV"


def test_p_values_that_underflow_are_shown_and_sorted():
    in_first = np.arange(4000) < 2000
    nearly = in_first & (np.arange(4000) > 50)
    matrix = DenseMatrix(np.log1p(np.stack([nearly, in_first], axis=1), dtype=np.float32))
    result = markers(Expression(matrix, ["nearly", "perfect"]), Labels.of(in_first))
    assert not result.table("True")["pvals"].any()
    page = gene_table(result.table("True")).page(Query(0, 2, "pvals_adj", descending=True))
    assert [row[1] for row in page["rows"]] == ["nearly", "perfect"]
    # Z is the square root of 3,999, and SciPy's log_ndtr gives this tail.
    assert page["rows"][1][4:6] == ["5.4e-871", "< 1e-307"]


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"batch": 2, "leiden": 9, "Cell_Type": 5}, "Cell_Type"),
        ({"cell_type": 1, "donor": 3}, "donor"),
        ({"sample": 1}, "sample"),
        ({"genotype": 2, "leiden": 9}, "leiden"),
        ({"tissue_type": 2, "cell_type_ontology_term_id": 9, "cell_type": 9}, "cell_type"),
    ],
)
def test_the_column_offered_first(columns, expected):
    assert likely_column([LabelColumn(*column) for column in columns.items()]) == expected


def test_groups_leave_out_unused_names_and_count_unlabelled_cells():
    labels = Labels(np.array([0, 0, 2, -1], np.int32), ("a", "unused", "b"))
    found = describe_groups(labels, labels)
    assert [(each["value"], each["note"]) for each in found["groups"]] == [
        ("a", "2 cells"),
        ("b", "1 cell"),
    ]
    assert found["tally"] == "2 groups, and 1 cell with no label"
