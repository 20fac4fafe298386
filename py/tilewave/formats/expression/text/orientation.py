"""Whether a table's rows are genes or cells, where its names leave no doubt."""

import re
from collections.abc import Callable, Sequence

from tilewave.core.errors import list_names
from tilewave.formats.expression.file import (
    CELLS_IN_ROWS,
    GENES_IN_ROWS,
    AmbiguousOrientationError,
)
from tilewave.formats.expression.gene_names import ENSEMBL_ID, mostly
from tilewave.formats.tables.barcodes import BARCODE

_NUMBERED_CELL = re.compile(r"^(cell|barcode)[\W_]?\d+$", re.IGNORECASE)
_NUMBERED_GENE = re.compile(r"^gene[\W_]?\d+$", re.IGNORECASE)
HOUSEKEEPING = frozenset(
    ["ACTB", "B2M", "EEF1A1", "FTH1", "FTL", "GAPDH", "MALAT1", "MT-CO1", "RPLP0", "TMSB4X"]
)
_SHOWN = 3


def settle_orientation(
    file_name: str, rows: Sequence[str], columns: Sequence[str], barcodes: Sequence[str]
) -> tuple[str, str]:
    """Return the orientation and a sentence on why. `barcodes` are those of a table of labels."""
    known = set(barcodes)
    # What the names are like, whether that makes them cells, and how to tell.
    signs: list[tuple[str, bool, Callable[[Sequence[str]], bool]]] = [
        ("the label table's cells", True, lambda names: not known.isdisjoint(names)),
        ("barcodes", True, lambda names: mostly(BARCODE, names)),
        ("Ensembl IDs", False, lambda names: mostly(ENSEMBL_ID, names)),
        ("numbered cells", True, lambda names: mostly(_NUMBERED_CELL, names)),
        ("numbered genes", False, lambda names: mostly(_NUMBERED_GENE, names)),
        ("gene symbols", False, lambda names: len(HOUSEKEEPING & set(map(str.upper, names))) > 1),
    ]
    reasons: dict[str, str] = {}
    for what, are_cells, shows in signs:
        if (in_rows := shows(rows)) != shows(columns):
            reasons.setdefault(
                CELLS_IN_ROWS if in_rows == are_cells else GENES_IN_ROWS,
                f"the {'rows' if in_rows else 'columns'} are named by {what}",
            )
    if len(reasons) != 1:
        raise AmbiguousOrientationError(
            f"{file_name}: The names do not tell whether the rows ({list_names(rows, _SHOWN)}) or "
            f"the columns ({list_names(columns, _SHOWN)}) are the genes. Say which: "
            f"--orientation {GENES_IN_ROWS} or {CELLS_IN_ROWS} on the command line.",
            rows[:_SHOWN],
            columns[:_SHOWN],
        )
    [(orientation, reason)] = reasons.items()
    return orientation, f"Read with {orientation.replace('-', ' ')}, because {reason}."
