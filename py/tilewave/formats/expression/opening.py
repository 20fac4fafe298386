"""Opens expression data: one file, or the samples in folders, archives and several files."""

import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from posixpath import basename

from tilewave.core.errors import InputError, require_choice
from tilewave.core.run import Progress
from tilewave.formats.expression.file import ORIENTATIONS, ExpressionFile
from tilewave.formats.expression.market.parts import MATRIX, is_market_matrix, is_plainly_a_list
from tilewave.formats.expression.one_file import TextHints, open_one_file
from tilewave.formats.expression.progress import share_reporter
from tilewave.formats.expression.samples import names
from tilewave.formats.expression.samples.layout import sort_into_samples, without_by_products
from tilewave.formats.expression.samples.listing import files_at, is_archive
from tilewave.formats.expression.samples.reader import name_data_set, open_samples
from tilewave.formats.expression.tenx.analysis import is_analysis
from tilewave.formats.expression.text.table_kind import is_label_table
from tilewave.host.files import UserFile

__all__ = ["files_at", "open_expression", "sort_dropped"]

# A lone table whose name merely ends in genes.tsv is a matrix in its own right.
_NEVER_ALONE = re.compile(
    r"(barcodes|features|genes)\.(tsv|txt)(\.gz)?|.*\.(h5|h5ad|h5mu|loom)\.gz"
)


async def open_expression(
    files: Sequence[UserFile],
    *,
    orientation: str | None = None,
    barcodes: Sequence[str] = (),
    label_names: Collection[str] = (),
    progress: Callable[[Progress], None] | None = None,
) -> ExpressionFile:
    """Open these files, whose names may be paths, as one data set. The caller closes the result.

    HDF5 is only outlined, and text is read whole. A table of text lies as `orientation` says, or
    as its names show, helped by a label table's `barcodes`; else AmbiguousOrientationError.
    Numbers in it under one of `label_names` are labels, and no gene.
    """
    if orientation is not None:
        require_choice("orientation", orientation, ORIENTATIONS)
    if not files:
        raise InputError("There is no file to read. Choose one, or a folder that holds a matrix.")
    hints, report = TextHints(orientation, barcodes, label_names), share_reporter(progress)
    first, name = files[0], basename(files[0].name)
    is_workbook = name.lower().endswith(".xlsx")
    is_part = is_market_matrix(first) or _NEVER_ALONE.fullmatch(name.lower())
    if len(files) > 1 or is_part or (not is_workbook and is_archive(first)):
        return await open_samples(files, hints, report)
    file = await open_one_file(first, hints, report)
    # Every run of Cell Ranger calls its matrix the same.
    if names.TENX_H5.search(name) and not names.sample_key(name):
        file.name = name_data_set(files, [first.name])
    return file


def sort_dropped(files: Sequence[UserFile], cell_names: Collection[str]) -> list[str]:
    """Say of each file whether it is "labels" to join, "data" to open, or "other".

    The tables in a folder of data, and each sample's own among several, are opened with the data.
    """
    wanted = {file.name for file in (without_by_products(files) if len(files) > 1 else files)}
    tables = {
        file.name
        for file in files
        if file.name in wanted
        and (len(files) == 1 or _may_be_table(file.name))
        and not ("/" in file.name and is_plainly_a_list(file.name))
        and is_label_table(file, cell_names)
    }
    is_in_folder = any("/" in name for name in tables)
    others = [file for file in files if file.name in wanted - tables]
    if tables and not any(_may_hold_data(file, is_in_folder) for file in others):
        return ["labels" if file.name in tables else "other" for file in files]
    tables = {name for name in tables if "/" not in name and not is_analysis(name)}
    if tables:
        # What is wrong with the data is said when it is opened.
        with suppress(InputError):
            samples = sort_into_samples(files, "").samples
            tables -= {sample.parts.cells.name for sample in samples if sample.parts}
            tables -= {t.name for sample in samples if samples[1:] for t in sample.tables}
    return ["labels" if file.name in tables else "data" for file in files]


def _may_be_table(name: str) -> bool:
    return "." not in basename(name) or bool(names.TABLE.search(name) or names.R_TABLE.search(name))


def _may_hold_data(file: UserFile, is_in_folder: bool) -> bool:
    suffixes = MATRIX, names.TENX_H5, names.OBJECT, names.TABLE, names.ARCHIVE
    return not is_in_folder or any(suffix.search(file.name) for suffix in suffixes)
