"""Finds a 10x matrix's three files among those chosen, in a folder or in an archive."""

import re
from collections.abc import Sequence
from pathlib import Path

from tilewave.core.errors import InputError, list_names
from tilewave.formats.archives import list_members, refuse_bomb, slices_of
from tilewave.formats.expression.file import ExpressionFile
from tilewave.formats.expression.tenx.mtx import PART, open_tenx_mtx
from tilewave.formats.streams import ReadableFile, UnpackedFile, read_start
from tilewave.host.files import UserFile, from_path, naming_file

MAX_UNZIPPED_BYTES = 1 << 30
_ARCHIVE_START = re.compile(rb"PK\x03\x04|Rar!|7z\xbc\xaf|.{257}ustar", re.DOTALL)
_HIDDEN = re.compile(r"(^|[/\\])\.[^/\\]*$")


async def open_tenx_files(files: Sequence[UserFile]) -> ExpressionFile | None:
    name = files[0].name
    part = None if _HIDDEN.search(name) else PART.fullmatch(Path(name).name)
    # A lone table whose name merely ends in genes.tsv is a matrix in its own right.
    is_part = part and (part["matrix"] or not part["sample"])
    return await _open_parts(name, files) if len(files) > 1 or is_part else None


async def open_tenx_archive(files: Sequence[UserFile]) -> ExpressionFile | None:
    [archive] = files
    if not _ARCHIVE_START.match(read_start(archive)):
        return None
    with naming_file(archive.name):
        opened = await _open_parts(archive.name, _unpack_parts(archive))
    opened.name = archive.name
    return opened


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
