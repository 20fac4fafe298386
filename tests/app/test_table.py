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
        ("a.*", ["a.*"]),
    ],
)
def test_search_finds_part_of_a_name_or_a_list_of_names(table, search, found):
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


GENES = ["CD47", "CD4", "CD40LG", "CD8A", "CD4 TotalSeqB", "SCD4", "101", "205"]


@pytest.mark.parametrize(
    ("search", "found", "remarks"),
    [
        ("cd4", ["CD4"], " · cd4* finds 3 more"),
        ("CD4*", ["CD47", "CD4", "CD40LG", "CD4 TotalSeqB"], ""),
        ("CD40", ["CD40LG"], " · None is named 'CD40'; these contain it"),
        ("CD4\tCD8A", ["CD4", "CD8A"], ""),
        ("CD4;CD8A;", ["CD4", "CD8A"], ""),
        ("['CD4', 'CD8A']", ["CD4", "CD8A"], ""),
        ('c("CD4", "CD8A")', ["CD4", "CD8A"], ""),
        ("CD4 TotalSeqB CD8A", ["CD8A", "CD4 TotalSeqB"], ""),
        ("CD47 101,205", ["CD47", "101", "205"], ""),
        ("CD4, CD40, Foxp3", ["CD4"], " · Not found: 'CD40', 'Foxp3'"),
        ("CD8", [], " · Left out by the filters: 'CD8' · CD8* finds 1 more"),
        ("2.00", [], " · Not found: '2.00'"),
    ],
)
def test_a_name_or_a_list_finds_only_whole_names(search, found, remarks):
    table = Table([Column("name", "", np.array(GENES), kind="text")], "gene", [*GENES, "CD8"])
    page = table.page(Query(0, 10, search=search))
    assert page["ids"] == sorted(map(GENES.index, found), key=lambda at: GENES[at].casefold())
    assert page["tally"] == f"{len(found)} of 8 genes{remarks}"


@pytest.mark.parametrize(
    ("search", "rows"),
    [
        ("23,403", [2]),
        ("23403", [2]),
        ("241", [0]),
        ("241, 2,410", [0, 1]),
        ("del", [1]),
        ("24", []),
    ],
)
def test_a_position_is_found_as_shown_or_as_typed(search, rows):
    positions = np.array([241, 2410, 23403])
    kinds = np.array(["Substitution", "Deletion", "Substitution"], object)
    columns = [
        Column("at", "", positions, "{:,}".format, covers=lambda at: positions == at),
        Column("kind", "", kinds, kind="text"),
    ]
    assert Table(columns, "difference").page(Query(0, 10, search=search))["ids"] == rows
