"""Opens expression data with the reader that its content calls for."""

import re
from collections.abc import Awaitable, Callable, Collection, Sequence

from tilewave.core.errors import InputError, require_choice
from tilewave.core.run import Progress
from tilewave.formats.expression.file import ORIENTATIONS, ExpressionFile
from tilewave.formats.expression.hdf5.detection import SAVE_AS_H5AD, open_hdf5_matrix
from tilewave.formats.expression.tenx.folder import files_at, open_tenx_archive, open_tenx_files
from tilewave.formats.expression.text.matrix import open_text_matrix
from tilewave.formats.streams import read_start
from tilewave.host.files import UserFile
from tilewave.host.hdf5 import SIGNATURE

__all__ = ["files_at", "open_expression"]

_EXPORT_FROM_R = (
    "This is an R file, which only R can read. In R, save it as .h5ad with anndataR::write_h5ad() "
    "or zellkonverter::writeH5AD(); or save the counts with DropletUtils::write10xCounts() and the "
    "labels with write.csv(object@meta.data)."
)
_R_SUFFIXES = (".rds", ".rdata", ".rda", ".robj", ".qs", ".h5seurat")
_R_START = re.compile(rb"RD[XA][23]\n|X\n\0\0\0[\2\3]")


async def open_expression(
    files: Sequence[UserFile],
    *,
    orientation: str | None = None,
    barcodes: Sequence[str] = (),
    label_names: Collection[str] = (),
    progress: Callable[[Progress], None] | None = None,
) -> ExpressionFile:
    """Open one file, or the files of a 10x folder. The caller closes the result.

    HDF5 is only outlined, and text is read whole. A table of text lies as `orientation` says, or
    as its names show, helped by a label table's `barcodes`; else AmbiguousOrientationError.
    Numbers in it under one of `label_names` are labels, and no gene.
    """
    if orientation is not None:
        require_choice("orientation", orientation, ORIENTATIONS)
    if not files:
        raise InputError("There is no file to read. Choose one, or a folder that holds a matrix.")
    # A reader returns None for what is not its format. The first takes any several files.
    readers: list[Callable[[Sequence[UserFile]], Awaitable[ExpressionFile | None]]] = [
        open_tenx_files,
        _refuse_r_file,
        open_hdf5_matrix,
        _refuse_unreadable,
        open_tenx_archive,
    ]
    for reader in readers:
        if opened := await reader(files):
            return opened
    return await open_text_matrix(files[0], orientation, barcodes, label_names)


async def _refuse_r_file(files: Sequence[UserFile]) -> None:
    [file] = files
    if file.name.lower().endswith(_R_SUFFIXES) or _R_START.match(read_start(file)):
        raise InputError(f"{file.name}: {_EXPORT_FROM_R}")


async def _refuse_unreadable(files: Sequence[UserFile]) -> None:
    name, start = files[0].name, read_start(files[0])
    if not start:
        cause = "The file is empty. Download, copy or save it again."
    elif start.startswith(SIGNATURE):
        cause = "This file is gzipped. Unpack it and choose the file inside."
    elif name.lower().endswith((".h5ad", ".h5", ".loom")):
        cause = f"The file's content is not HDF5, as its name says. {SAVE_AS_H5AD}"
    elif name.lower().endswith((".xlsx", ".xls")):
        cause = "A workbook can hold labels, but not the matrix. Save the matrix as CSV."
    else:
        return
    raise InputError(f"{name}: {cause}")
