import datetime
import gzip
import re
import zipfile

import numpy as np
import pandas as pd
import pytest

from support.expression_samples import CELLS, TYPES, damaged, write_xlsx
from support.expression_snapshot import spelled
from tilewave.core.errors import InputError
from tilewave.core.labels import Labels
from tilewave.formats.tables import xlsx
from tilewave.formats.tables.csv_writer import csv_chunks
from tilewave.formats.tables.label_table import read_label_table
from tilewave.host.files import from_path

BARE = [cell.removesuffix("-1") for cell in CELLS]
ROWS = [["Barcode", "type", "n"], *([c, t, 1] for c, t in zip(CELLS, TYPES, strict=True))]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "labels.csv"


def joined(path, names, cells):
    pd.DataFrame({"type": TYPES[: len(names)]}, names).to_csv(path)
    return read_label_table(from_path(path)).join(cells)


@pytest.mark.parametrize("cells", [CELLS, [f"c{n}" for n in range(40)]], ids=["barcodes", "names"])
@pytest.mark.parametrize("columns", [["type"], ["depth", "type", "n"]], ids=len)
@pytest.mark.parametrize("title", ["", "\ufeffClusters\n\n"], ids=len)
@pytest.mark.parametrize(
    "options",
    [
        {"index_label": "Barcode"},
        {"quoting": 2},
        {"index_label": False, "sep": "\t"},
        {"index_label": False, "sep": " ", "quoting": 2},
        {"sep": ";", "decimal": ",", "lineterminator": "\r\n"},
    ],
    ids=str,
)
def test_tables_as_people_save_them(path, cells, columns, title, options):
    frame = pd.DataFrame({"type": TYPES, "n": 1, "depth": [n / 7 for n in range(40)]}, cells)
    path.write_bytes((title + frame[columns][::-1].to_csv(**options)).encode())
    table = read_label_table(from_path(path))
    assert [column.name for column in table.label_columns] == [c for c in columns if c != "depth"]
    assert spelled(table.join(cells).labels("type")) == TYPES


def test_barcodes_may_follow_row_numbers_and_clusters_sort_as_numbers(path):
    pd.DataFrame({"Cluster": [10, 2] * 20, "x": CELLS}).to_csv(path)
    assert read_label_table(from_path(path)).join(CELLS).labels("Cluster").names == ("2", "10")


def test_spellings_of_one_label_agree_and_a_row_of_remarks_is_no_header(path):
    rows = (
        f"cell,n,type\n,(id),\n{CELLS[0]},1.0,B\xa0cell\n{CELLS[1]},1.0,B cell\n{CELLS[2]},,B cell"
    )
    path.write_bytes(rows.encode())
    result = read_label_table(from_path(path)).join(CELLS[:3])
    assert spelled(result.labels("n")) == ["1", "1", None]
    assert result.labels("type").names == ("B cell",)


def test_a_workbook_is_read_from_its_sheet_of_barcodes(path):
    write_xlsx(path, notes=[["a", "b"], ["c", "d"]], cells=[["Title"], [], *ROWS])
    assert spelled(read_label_table(from_path(path)).join(CELLS).labels("type")) == TYPES
    write_xlsx(path, first=ROWS, second=ROWS)
    with pytest.raises(InputError, match="Several sheets"):
        read_label_table(from_path(path))


def test_a_workbooks_dates_numbers_and_errors_read_as_they_look(path):
    values = [datetime.date(2024, 3, 1), datetime.datetime(2024, 3, 1, 9, 30), True, 3, 2.5, "#N/A"]
    write_xlsx(path, cells=[["cell", "x"], *zip(CELLS, values * 2, strict=False)])
    labels = read_label_table(from_path(path)).labels("x")
    assert spelled(labels)[:6] == ["2024-03-01", "2024-03-01 09:30:00", "TRUE", "3", "2.5", None]


def test_a_workbook_that_misstates_its_size_is_read_whole(path, tmp_path):
    write_xlsx(sound := tmp_path / "sound.xlsx", cells=ROWS)
    with zipfile.ZipFile(sound) as source, zipfile.ZipFile(path, "w") as target:
        for name in source.namelist():
            target.writestr(name, re.sub(rb'ref="A1:\w+"', b'ref="A1:B9"', source.read(name)))
    assert list(read_label_table(from_path(path)).barcodes) == CELLS


@pytest.mark.parametrize("limit", ["MAX_XML_BYTES", "MAX_FIELDS"])
def test_a_workbook_past_a_limit_is_refused(path, monkeypatch, limit):
    write_xlsx(path, cells=ROWS)
    monkeypatch.setattr(xlsx, limit, 100)
    with pytest.raises(InputError, match="the limit"):
        read_label_table(from_path(path))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_tables_as_windows_saves_them(path, encoding):
    types = ["Naïve T", "B \u2013 µ"] * 20
    pd.DataFrame({"type": types}, CELLS).to_csv(path, sep="\t", encoding=encoding)
    assert spelled(read_label_table(from_path(path)).join(CELLS).labels("type")) == types


@pytest.mark.parametrize("gap", ["NA", "#N/A", "NaN", "nan", "None", "<NA>", "NULL", "N/A", "#NV"])
def test_a_missing_value_is_no_label(path, gap):
    pd.DataFrame({"n": ["10", "2.0", gap, gap] * 10}, CELLS).to_csv(path)
    labels = read_label_table(from_path(path)).join(CELLS).labels("n")
    assert labels.names == ("2", "10")
    assert spelled(labels)[:3] == ["10", "2", None]


def test_quotes_make_na_a_label_only_where_the_writer_chose_them(path):
    rows = [f'"{cell}",{label}' for cell, label in zip(CELLS, ['"NA"', "NA"] * 20, strict=True)]
    path.write_text("\n".join(['"","region"', *rows]))
    assert spelled(read_label_table(from_path(path)).labels("region")) == ["NA", None] * 20
    pd.DataFrame({"cell": CELLS, "x": ["NA", "T"] * 20}).to_csv(path, quoting=1, index=False)
    assert spelled(read_label_table(from_path(path)).labels("x")) == [None, "T"] * 20


def test_the_cases_from_excel_and_seurat(shared_case):
    def labels(name):
        return read_label_table(from_path(shared_case(f"markers/{name}"))).labels("cell_type")

    for name in ("cp1252.csv", "utf16.txt"):
        assert spelled(labels(f"excel-encodings/{name}")) == ["B cell", "Naïve T"] * 4
    assert spelled(labels("seurat-na/labels.csv")) == ["B", "T", None, None] * 2


@pytest.mark.parametrize(("names", "cells"), [(CELLS[:6], CELLS[3:]), (CELLS[3:], CELLS[:6])])
def test_half_of_either_side_is_enough(path, names, cells):
    assert joined(path, names, cells).n_matched == 3


def test_a_row_of_totals_is_no_cell(path):
    pd.DataFrame([*ROWS, ["Total", "", 40]]).to_csv(path, header=False, index=False)
    assert list(read_label_table(from_path(path)).barcodes) == CELLS


def test_a_partial_match_is_counted(path):
    result = joined(path, CELLS[:30], CELLS[5:])
    assert spelled(result.labels("type")) == TYPES[5:30] + [None] * 10
    assert result.n_matched == 25
    assert "25 of 35 cells" in result.summary
    assert "5 of its 30 rows" in result.summary


@pytest.mark.parametrize(
    ("names", "ignored"),
    [
        (BARE, "the suffix '-1'"),
        ([f"{cell}.1" for cell in BARE], "punctuation"),
        ([f"S1_{cell}" for cell in CELLS], "the prefix 'S1'"),
    ],
)
def test_one_samples_decorations_are_overlooked_aloud(path, names, ignored):
    for table, cells in ((names, CELLS), (CELLS, names)):
        result = joined(path, table, cells[1:])
        assert spelled(result.labels("type")) == TYPES[1:]
        assert ignored in result.summary


@pytest.mark.parametrize(
    ("names", "cells", "cause"),
    [
        ([f"s{n % 2}_{cell}" for n, cell in enumerate(CELLS)], CELLS[:9], "several samples"),
        ([f"{cell}-2" for cell in BARE], CELLS[:9], "several samples"),
        (BARE, [f"{BARE[0]}-1", f"{BARE[0]}-2"], "several samples"),
        (CELLS[:9], CELLS[9:], "No row names a cell"),
        (CELLS[:21], CELLS[19:], "Only 2 of the matrix's 21 cells .* another sample's"),
        (BARE[:21], CELLS[19:], "another sample's"),
        (CELLS[:9] * 2, CELLS, "several rows"),
        (CELLS, CELLS * 2, "share a name"),
    ],
)
def test_a_doubtful_match_is_refused(path, names, cells, cause):
    with pytest.raises(InputError, match=f"labels.csv: .*{cause}"):
        joined(path, names, cells)


@pytest.mark.parametrize("kind", ["csv", "gzip", "xlsx"])
def test_damage_gives_a_message_or_a_table(path, kind):
    write_xlsx(path, cells=ROWS)
    text = pd.DataFrame(ROWS).to_csv(header=False, index=False).encode()
    whole = {"csv": text, "gzip": gzip.compress(text), "xlsx": path.read_bytes()}[kind]
    refusals = []
    for seed in range(100):
        path.write_bytes(damaged(whole, seed))
        try:
            read_label_table(from_path(path)).join(CELLS)
        except InputError as error:
            refusals.append(str(error))
    assert len(refusals) > 30
    assert all(refusal.startswith(f"{path}: ") for refusal in refusals)


def numbers(*span):
    return list(map(str, range(*span)))


@pytest.mark.parametrize(("ours", "theirs"), [(0, 0), (0, 1), (1, 0), (1, 1)])
def test_rows_counted_from_0_and_from_1_are_the_same_cells(path, ours, theirs):
    labels = joined(path, numbers(theirs, theirs + 40), numbers(ours, ours + 40)).labels("type")
    assert spelled(labels) == TYPES


@pytest.mark.parametrize(
    ("rows", "cells"),
    [(numbers(1, 36), numbers(40)), (numbers(5, 41), numbers(40)), (numbers(40), numbers(3, 43))],
)
def test_row_numbers_that_may_not_be_the_cells_are_refused(path, rows, cells):
    with pytest.raises(InputError, match="rows are numbered"):
        joined(path, rows, cells)


def test_numbers_under_a_heading_are_names(path):
    pd.DataFrame({"cell_id": range(1, 40), "type": TYPES[1:]}).to_csv(path, index=False)
    labels = read_label_table(from_path(path)).join(numbers(40)).labels("type")
    assert spelled(labels) == [None, *TYPES[1:]]


def test_a_full_width_digit_is_the_same_cluster(path):
    pd.DataFrame({"n": ["\uff11", "2", "1", "2"] * 10}, CELLS).to_csv(path)
    assert spelled(read_label_table(from_path(path)).labels("n")) == ["1", "2"] * 20


def test_labels_sort_naturally(path):
    names = ["Cluster 10", "Cluster 2", "B", "Cluster 2b"]
    pd.DataFrame({"x": names * 10, "y": ["0.15", "0.2", "-1", "10"] * 10}, CELLS).to_csv(path)
    table = read_label_table(from_path(path))
    in_order = ("B", "Cluster 2", "Cluster 2b", "Cluster 10")
    assert table.labels("x").names == Labels.of(np.array(names)).names == in_order
    assert table.labels("y").names == ("-1", "0.15", "0.2", "10")


@pytest.mark.parametrize(
    ("axes", "name"),
    [
        (["UMAP-1", "UMAP-2"], "UMAP"),
        (["tSNE_1", "tSNE_2"], "tSNE"),
        (["X_umap0", "X_umap1"], "umap"),
        (["X Coordinate", "Y Coordinate"], "coordinates"),
    ],
)
def test_coordinates_are_a_map_and_no_labels(path, axes, name):
    points = np.random.default_rng(0).integers(-9, 9, (40, 2)) / 4
    pd.DataFrame(points, CELLS, axes)[:0:-1].to_csv(path, sep=";", decimal=",")
    table = read_label_table(from_path(path))
    points[0] = np.nan
    assert not table.label_columns
    np.testing.assert_array_equal(table.join(CELLS).embedding(name), points)


# The samples share two barcodes by chance.
OF_SAMPLES = [("ctrl", 1, cell) for cell in BARE[:20]] + [("stim", 2, cell) for cell in BARE[18:38]]
JOINED = [f"GSM{number}_{name}_{cell}-1" for name, number, cell in OF_SAMPLES]


@pytest.mark.parametrize(
    "form", ["{0}_{2}-1", "{2}-1_{1}", "{2}-{1}", "{2}-1-{0}", "P{1}:{2}", "{0}.{2}.1"]
)
def test_samples_are_matched_however_they_are_marked(path, form):
    names = [form.format(*cell) for cell in OF_SAMPLES]
    assert spelled(joined(path, names[:36], JOINED).labels("type")) == TYPES[:36] + [None] * 4
    second = [f"{cell}-1" for cell in BARE[18:38]]
    assert spelled(joined(path, names, second).labels("type")) == TYPES[20:]


def test_bare_barcodes_are_told_apart_by_a_sample_column_or_left_without_a_label(path):
    frame = pd.DataFrame(OF_SAMPLES, columns=["sample", "n", "barcode"]).assign(type=TYPES)
    frame.to_csv(path, index=False)
    assert spelled(read_label_table(from_path(path)).join(JOINED).labels("type")) == TYPES
    found = spelled(joined(path, BARE[:38], JOINED).labels("type"))
    assert found == TYPES[:18] + [None] * 4 + TYPES[20:38]


def test_samples_with_the_same_barcodes_are_matched_only_by_name(path):
    cells = [f"GSM{n}_{name}_{cell}" for n, name in enumerate("ab") for cell in CELLS[:20]]
    names = [f"{name}_{cell}" for name in "ba" for cell in CELLS[19::-1]]
    assert spelled(joined(path, names, cells).labels("type")) == TYPES[::-1]
    for unclear in ([f"{cell}_{n}" for n in (1, 2) for cell in CELLS[:20]], CELLS[:20]):
        with pytest.raises(InputError, match="several samples"):
            joined(path, unclear, cells)


@pytest.mark.parametrize("cells", [CELLS[:14], CELLS[:7] * 2], ids=["distinct", "repeated"])
def test_labels_that_tilewave_wrote_are_read_back_whole(path, cells):
    names = np.repeat(["NA", "None", "+ve", "=1+1", "-1", "'quoted'", "01"], 2)
    path.write_text("".join(csv_chunks([{"barcode": np.array(cells), "type": names}])))
    labels = read_label_table(from_path(path)).join(cells).labels("type")
    assert [labels.names[code] for code in labels.codes] == list(names)
    assert labels.codes.min() == 0
