import gzip

import pytest

from support.expression_samples import CELLS, write_xlsx
from tilewave.formats.expression.text.table_kind import is_label_table
from tilewave.host.files import from_path


def table(header, row, names=CELLS):
    return "\n".join([header, *(f"{name},{row.format(n % 3)}" for n, name in enumerate(names))])


WELLS = [f"P1_A{n}" for n in range(12)]
LABELS = [
    table("Barcode,Cluster", "{}"),
    table("Barcode,Mine", "{}"),
    table("", "{}"),
    table("barcode,first,second", "{},1"),
    table("barcode,K5,K10,K20", "{},1,2"),
    table("Barcode,Graph-based", "Cluster {}"),
    table(",orig.ident,nCount_RNA,percent.mt,RNA_snn_res.0.5,Stress,Hypoxia", "a,9,.1,{},.2,.3"),
    table("well,cluster", "{}", WELLS),
    table("well,kind,mouse,weight", "T{},m1,2.5", WELLS),
]
MATRICES = [
    table("barcode,CD3E,MS4A1", "{},1"),
    table(",Cd3e,Ms4a1,Lyz2,cluster", "1,0,2,{}"),
    table(",g1,g2,g3,cell_type", "1,0,2,T{}"),
    table(f"gene,{CELLS[0]},{CELLS[1]}", "{},1", ["x", "y"]),
    table("Geneid,Chr,Start,End,Strand,Length,a,b", "chr1,1,9,+,9,{},1", ["x", "y"]),
    table(",a,b", "{},1", ["x", "y"]),
    "\n".join(CELLS),
    "Notes on the data\nIt came from two mice, both\nof them male.\nAsk for more",
    "",
]


@pytest.mark.parametrize("text", LABELS + MATRICES, ids=lambda text: text[:30])
def test_labels_are_told_from_a_matrix(tmp_path, text):
    for content in (text.encode(), text.encode("utf-16"), gzip.compress(text.encode())):
        (path := tmp_path / "table.csv").write_bytes(content)
        assert is_label_table(from_path(path)) == (text in LABELS)


def test_known_cells_and_workbooks_mean_labels(tmp_path):
    (path := tmp_path / "table.csv").write_text(table("well,first,second", "{},1", WELLS))
    assert is_label_table(from_path(path), WELLS)
    write_xlsx(path := tmp_path / "table.xlsx", cells=[["cell", "type"], ["a", "T"]])
    assert is_label_table(from_path(path))
