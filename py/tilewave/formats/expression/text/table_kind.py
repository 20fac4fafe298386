"""Tells a table of labels from a matrix, by its first lines."""

import re
from collections.abc import Collection, Sequence
from itertools import chain, islice
from typing import Literal

from tilewave.core.errors import InputError
from tilewave.formats.expression.gene_names import ENSEMBL_ID, mostly
from tilewave.formats.expression.market.parts import MATRIX, is_plainly_a_list
from tilewave.formats.expression.non_genes import is_gene_annotation, is_no_gene
from tilewave.formats.expression.r.frames import holds_table_of_cells
from tilewave.formats.expression.r.stream import is_r_file
from tilewave.formats.expression.text.layout import TextLayout, filled_lines, find_layout
from tilewave.formats.expression.text.orientation import HOUSEKEEPING
from tilewave.formats.streams import ReadableFile, open_source, read_start
from tilewave.formats.tables.barcodes import BARCODE
from tilewave.formats.tables.coordinates import find_axes
from tilewave.formats.tables.sheets import OLD_EXCEL, SAMPLE_LINES

_SYMBOL = re.compile(r"[A-Z][A-Za-z0-9.-]+|[a-z]+[_-]?\d[a-z\d]*|\d+[A-Z]\w+")
_NUMBERED_RUN = re.compile(r"(k|c|l|r|res|run|level|clust|cluster)_?[\d.]+", re.IGNORECASE)
_MARKER_HEADER = b"group,names,scores,logfoldchanges,"
# Few tables of labels have more measurements than this.
_MOST_MEASUREMENTS = 100


def is_marker_table(file: ReadableFile) -> bool:
    """Whether this is the result of an earlier run, which is often saved beside the data."""
    return file.name.endswith(".csv") and file.read(0, len(_MARKER_HEADER)) == _MARKER_HEADER


def is_label_table(file: ReadableFile, cell_names: Collection[str] = ()) -> bool:
    """Return whether a file holds labels rather than expression. `cell_names` are known cells."""
    if MATRIX.search(file.name) or (is_plainly_a_list(file.name) and "barcodes" not in file.name):
        return False
    try:
        return table_kind(file, cell_names) == "labels"
    except InputError:
        # Opening it as a matrix will say what is wrong.
        return False


def table_kind(
    file: ReadableFile, cell_names: Collection[str] = ()
) -> Literal["labels", "matrix", "other"]:
    start = read_start(file)
    if start.startswith(OLD_EXCEL) or file.name.lower().endswith((".xlsx", ".xlsm")):
        return "labels"
    if is_r_file(file):
        return "labels" if holds_table_of_cells(file) else "other"
    if (
        start.startswith((_MARKER_HEADER, b"\x89HDF", b"MuData", b"PK\x03\x04", b"%%MatrixMarket"))
        or b"\0\0\0\0" in start
    ):
        return "other"
    with open_source(file) as stream:
        head = list(islice(filled_lines(stream), SAMPLE_LINES))
    known = set(cell_names)
    try:
        layout = find_layout(head, known)
    except InputError:
        return "other"
    if holds_labels(layout, known):
        return "labels"
    return "matrix" if len(layout.value_columns) > 1 else "other"


def holds_labels(layout: TextLayout, known_cells: Collection[str]) -> bool:
    def are_cells(names: Sequence[str]) -> bool:
        return mostly(BARCODE, names) or 2 * sum(name in known_cells for name in names) > len(names)

    numeric = [name for name in layout.value_headings if not is_no_gene(name)]
    if len(numeric) > _MOST_MEASUREMENTS or are_cells(numeric):
        return False
    sample = [layout.sample_of(at) for at in layout.text_columns]
    n_others = len(sample) - 1
    if any(map(are_cells, sample)):
        genes = [n for n in numeric if _SYMBOL.fullmatch(n) and not _NUMBERED_RUN.fullmatch(n)]
        if sum(map(_is_surely_gene, numeric)) > 1:
            return False
        genes = [name for name in genes if name not in chain(*find_axes(numeric, "").values())]
        return len(genes) < 2 or 2 * len(genes) <= len(numeric) + n_others
    if any(is_gene_annotation(layout.header[at]) for at in layout.text_columns) or any(
        _is_surely_gene(name) for names in (*sample, numeric) for name in names
    ):
        return False
    # Prose has no columns.
    if 2 * sum(len(row) == len(layout.header) for row in layout.sample) <= len(layout.sample):
        return False
    return len(numeric) < 2 or len(numeric) < n_others


def _is_surely_gene(name: str) -> bool:
    return name.upper() in HOUSEKEEPING or ENSEMBL_ID.match(name) is not None
