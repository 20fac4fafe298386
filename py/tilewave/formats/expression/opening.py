"""Opens expression data with the reader that its content calls for."""

import re
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from pathlib import Path

from tilewave.core.errors import InputError, list_names, require_choice
from tilewave.formats.archives import list_members, refuse_bomb, slices_of
from tilewave.formats.expression.file import (
    ORIENTATIONS,
    AmbiguousOrientationError,
    ExpressionFile,
    LabelColumn,
    MatrixInfo,
)
from tilewave.formats.expression.hdf5.h5ad import H5adFile
from tilewave.formats.expression.hdf5.loom import LoomFile
from tilewave.formats.expression.tenx.h5 import matrix_groups, open_tenx_h5
from tilewave.formats.expression.tenx.mtx import PART, open_tenx_mtx
from tilewave.formats.expression.text.matrix import open_text_matrix
from tilewave.formats.streams import ReadableFile, UnpackedFile, open_source
from tilewave.host.files import UserFile, from_path, naming_file
from tilewave.host.hdf5 import SIGNATURE, open_hdf5

__all__ = [
    "ORIENTATIONS",
    "AmbiguousOrientationError",
    "ExpressionFile",
    "LabelColumn",
    "MatrixInfo",
    "files_at",
    "open_expression",
]

MAX_UNZIPPED_BYTES = 1 << 30
_SAVE_AS_H5AD = "Load the data in scanpy and save it with adata.write_h5ad()."
_EXPORT_FROM_R = (
    "This is an R file, which only R can read. In R, save it as .h5ad with anndataR::write_h5ad() "
    "or zellkonverter::writeH5AD(); or save the counts with DropletUtils::write10xCounts() and the "
    "labels with write.csv(object@meta.data)."
)
_R_SUFFIXES = (".rds", ".rdata", ".rda", ".robj", ".qs", ".h5seurat")
_R_START = re.compile(rb"RD[XA][23]\n|X\n\0\0\0[\2\3]")
_ARCHIVE_START = re.compile(rb"PK\x03\x04|Rar!|7z\xbc\xaf|.{257}ustar", re.DOTALL)
_HIDDEN = re.compile(r"(^|[/\\])\.[^/\\]*$")


async def open_expression(
    files: Sequence[UserFile],
    *,
    orientation: str | None = None,
    barcodes: Sequence[str] = (),
    label_names: Collection[str] = (),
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
    if len(files) > 1 or _is_tenx_part(files[0].name):
        return await _open_parts(files[0].name, files)
    [file] = files
    if file.name.lower().endswith(_R_SUFFIXES):
        raise InputError(f"{file.name}: {_EXPORT_FROM_R}")
    if file.read(0, len(SIGNATURE)) == SIGNATURE:
        return await _open_hdf5(file)
    with open_source(file) as stream:
        start = stream.read(512)
        _refuse_unreadable(file.name.lower(), start)
    if _ARCHIVE_START.match(start):
        with naming_file(file.name):
            opened = await _open_parts(file.name, _unpack_parts(file))
        opened.name = file.name
        return opened
    return await open_text_matrix(file, orientation, barcodes, label_names)


def files_at(paths: Sequence[str]) -> list[UserFile]:
    """Return the files meant by these paths. A folder, or a lone .mtx, means a 10x matrix."""
    path, *others = map(Path, paths)
    if not others and path.is_dir():
        # Cell Ranger 2 puts the files in a folder named after the genome.
        for pattern in ("*", "*/*"):
            if parts := [str(part) for part in path.glob(pattern) if PART.fullmatch(part.name)]:
                return list(map(from_path, sorted(parts)))
        raise InputError(f"{path}: This folder holds no 10x matrix.mtx. Give the path of a file.")
    files = list(map(from_path, paths))
    if not others and (own := PART.fullmatch(path.name)) and own["matrix"]:
        for sibling in sorted(path.parent.glob("*")):
            part = PART.fullmatch(sibling.name)
            if part and part["sample"] == own["sample"] and not part["matrix"]:
                files.append(from_path(sibling))
    return files


def _is_tenx_part(name: str) -> bool:
    # A lone table whose name merely ends in genes.tsv is a matrix in its own right.
    part = PART.fullmatch(Path(name).name)
    return (
        part is not None and not _HIDDEN.search(name) and bool(part["matrix"] or not part["sample"])
    )


async def _open_parts(name: str, sources: Sequence[ReadableFile]) -> ExpressionFile:
    parts = [
        part for part in sources if PART.fullmatch(part.name) and not _HIDDEN.search(part.name)
    ]
    if not parts:
        raise InputError(
            f"{name}: These files are not a 10x matrix: {list_names([s.name for s in sources], 4)}."
            " Choose one file, or matrix.mtx with its barcodes and features."
        )
    return await open_tenx_mtx(parts)


def _unpack_parts(archive: UserFile) -> list[UnpackedFile]:
    parts, size = [], 0
    for member in list_members(archive.read, archive.size):
        if PART.fullmatch(member.path):
            refuse_bomb(size := size + member.size, archive.size)
            if size > MAX_UNZIPPED_BYTES:
                raise InputError(
                    f"The archive holds more than {MAX_UNZIPPED_BYTES >> 30} GB, the limit. "
                    "Unpack it, and choose the folder."
                )
            parts.append(UnpackedFile(member.path, member.size, slices_of(member.read())))
    if not parts:
        raise InputError(
            "This archive holds no 10x matrix.mtx. Unpack it and choose the file inside."
        )
    return parts


def _refuse_unreadable(name: str, start: bytes) -> None:
    if not start:
        raise InputError("The file is empty. Download, copy or save it again.")
    if _R_START.match(start):
        raise InputError(_EXPORT_FROM_R)
    if start.startswith(SIGNATURE):
        raise InputError("This file is gzipped. Unpack it and choose the file inside.")
    if name.endswith((".h5ad", ".h5", ".loom")):
        raise InputError(f"The file's content is not HDF5, as its name says. {_SAVE_AS_H5AD}")
    if name.endswith((".xlsx", ".xls")):
        raise InputError("A workbook can hold labels, but not the matrix. Save the matrix as CSV.")


async def _open_hdf5(file: UserFile) -> ExpressionFile:
    hdf5 = await open_hdf5(file)
    opened: ExpressionFile
    with ExitStack() as on_failure, naming_file(file.name):
        on_failure.callback(hdf5.close)
        contents = hdf5.children("")
        if "mod" in contents:
            raise InputError("This is a MuData file. Save one modality with write_h5ad().")
        if "obs" in contents:
            opened = H5adFile(hdf5)
        elif "col_attrs" in contents:
            opened = LoomFile(hdf5)
        elif groups := matrix_groups(hdf5):
            opened = open_tenx_h5(hdf5, groups)
        else:
            raise InputError(f"This HDF5 file is not .h5ad, Loom or a 10x matrix. {_SAVE_AS_H5AD}")
        on_failure.pop_all()
    return opened
