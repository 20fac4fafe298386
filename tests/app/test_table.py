import numpy as np
import pandas as pd
import pytest

from tilewave.app.table import Column, Query, Table
from tilewave.app.wording import MISSING, decimal

NAMES = np.array(["cd3e", "CD8A", "Actb", "MS4A1", "a.*"], object)
SCORES = np.array([2.0, np.nan, -1.0, 2.0, 10.0])


@pytest.fixture
def table():
    columns = [
        Column("rank", "Rank", np.arange(1, 6), kind="index"),
        Column("name", "Gene", NAMES, kind="text"),
        Column("score", "Score", SCORES, decimal),
    ]
    return Table(columns, "gene")


def names(table, **query):
    return [row[1] for row in table.page(Query(0, 10, **query))["rows"]]


def test_a_page_is_a_formatted_slice_in_the_first_columns_order(table):
    page = table.page(Query(1, 2))
    assert page["rows"] == [["2", "CD8A", MISSING], ["3", "Actb", "-1.00"]]
    assert (page["sort"], page["n_rows"], page["tally"]) == ("rank", 5, "5 genes")


def test_ties_keep_their_order_and_missing_values_come_last_both_ways(table):
    assert names(table, sort="score") == ["Actb", "cd3e", "MS4A1", "a.*", "CD8A"]
    assert names(table, sort="score", descending=True) == ["a.*", "cd3e", "MS4A1", "Actb", "CD8A"]


def test_a_row_is_located_beyond_the_page_unless_the_search_hides_it(table):
    assert table.page(Query(0, 1, "score", locate=1))["located"] == 4
    assert table.page(Query(0, 1, search="cd", locate=2))["located"] == -1


def test_text_sorts_without_regard_to_case(table):
    assert names(table, sort="name") == ["a.*", "Actb", "cd3e", "CD8A", "MS4A1"]


@pytest.mark.parametrize(
    ("search", "found"),
    [
        (" Cd ", ["cd3e", "CD8A"]),
        ("ms4a1, actb", ["Actb", "MS4A1"]),
        (".*", ["a.*"]),
        ("2.00", []),
    ],
)
def test_search_finds_any_word_literally_in_text_columns(table, search, found):
    assert names(table, search=search) == found
    assert table.page(Query(0, 1, search=search))["tally"] == f"{len(found)} of 5 genes"


def test_pages_of_a_sorted_search_join_up_to_what_pandas_gives():
    scores = np.random.default_rng(0).integers(50, size=3000)
    frame = pd.DataFrame({"name": [f"g{number}" for number in range(3000)], "score": scores})
    columns = [Column("name", "", frame["name"].to_numpy(), kind="text"), Column("z", "", scores)]
    table = Table(columns, "gene")
    pages = [table.page(Query(start, 200, "z", True, "7")) for start in range(0, 3000, 200)]
    expected = frame[frame["name"].str.contains("7")]
    expected = expected.sort_values("score", ascending=False, kind="stable")
    assert [row[0] for page in pages for row in page["rows"]] == list(expected["name"])
