"""Opens one file of expression data with the reader that its content calls for."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from tilewave.core.errors import InputError
from tilewave.formats.expression.file import ExpressionFile
from tilewave.formats.expression.hdf5.detection import SAVE_AS_H5AD, open_hdf5_matrix
from tilewave.formats.expression.progress import ReportShare
from tilewave.formats.expression.r.reader import open_r_file
from tilewave.formats.expression.refusals import refuse_foreign
from tilewave.formats.expression.text.matrix import open_text_matrix
from tilewave.formats.streams import read_start
from tilewave.host.files import UserFile
from tilewave.host.hdf5 import SIGNATURE


@dataclass(frozen=True)
class TextHints:
    """What helps to read a table of text. `open_expression` explains them."""

    orientation: str | None
    barcodes: Sequence[str]
    label_names: Collection[str]


async def open_one_file(file: UserFile, hints: TextHints, report: ReportShare) -> ExpressionFile:
    refuse_foreign([file])
    # A reader returns None for what is not its format.
    if opened := await open_r_file([file], report) or await open_hdf5_matrix([file]):
        return opened
    _refuse_unreadable(file)
    return await open_text_matrix(file, hints.orientation, hints.barcodes, hints.label_names)


def _refuse_unreadable(file: UserFile) -> None:
    name, start = file.name, read_start(file)
    if not start:
        cause = "The file is empty. Download, copy or save it again."
    elif start.startswith(SIGNATURE):
        cause = "This file is gzipped. Unpack it and choose the file inside."
    elif name.lower().endswith((".h5ad", ".h5", ".h5mu", ".loom")):
        cause = f"The file's content is not HDF5, as its name says. {SAVE_AS_H5AD}"
    elif name.lower().endswith((".xlsx", ".xls")):
        cause = "A workbook can hold labels, but not the matrix. Save the matrix as CSV."
    else:
        return
    raise InputError(f"{name}: {cause}")
