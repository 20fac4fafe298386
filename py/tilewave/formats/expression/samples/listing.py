"""Lists the files in folders and archives. Only what a sample may need is unpacked."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from posixpath import normpath

from tilewave.core.errors import InputError
from tilewave.formats.archives import Member, ReadSlice, list_members, refuse_bomb, slices_of
from tilewave.formats.expression.market.parts import MATRIX, ListFinder
from tilewave.formats.expression.progress import ReportShare
from tilewave.formats.expression.samples import names
from tilewave.formats.expression.samples.layout import without_by_products
from tilewave.formats.streams import ReadableFile, UnpackedFile, read_start
from tilewave.host.files import UserFile, from_path, naming_file

MAX_FILES = 100_000
MAX_UNPACKED_BYTES = 1 << 30
# GEO's tar may hold an archive for each sample, and that one another of its analysis.
_DEEPEST = 3
_ARCHIVE_START = re.compile(rb"PK\x03\x04|Rar!|7z\xbc\xaf|.{257}ustar", re.DOTALL)
_WANTED = (MATRIX, names.TENX_H5, names.OBJECT, names.TABLE, names.ARCHIVE)


def files_at(paths: Sequence[str]) -> list[UserFile]:
    """Return the files at these paths and in these folders. An .mtx file brings its lists."""
    files: list[UserFile] = []
    for path in map(Path, paths):
        files += _walk(path) if path.is_dir() else [_with_slashes(from_path(path))]
    if not (finder := ListFinder(without_by_products(files))).lists:
        for matrix in finder.matrices:
            beside = {file.name: file for file in _walk(Path(matrix.name).parent, deep=False)}
            parts = ListFinder(list(beside.values())).parts_of(matrix)
            files += [beside[part.name] for part in parts.files[1:]]
    return list({file.name: file for file in files}.values())


def _with_slashes(file: UserFile) -> UserFile:
    return replace(file, name=file.name.replace(os.sep, "/"))


def _walk(top: Path, deep: bool = True) -> list[UserFile]:
    found: list[UserFile] = []
    seen = set()
    for folder, inner, files in os.walk(top, followlinks=True):
        seen.add(os.path.realpath(folder))
        inner[:] = [
            name
            for name in sorted(inner)
            if deep
            and not names.is_by_product(f"{name}/")
            and os.path.realpath(Path(folder, name)) not in seen
        ]
        paths = (Path(folder, name) for name in sorted(files))
        # A link to a matrix that is gone is refused, so that no sample is lost unnoticed.
        wanted = (path for path in paths if path.is_file() or (deep and _is_matrix(path.name)))
        found += [_with_slashes(from_path(path)) for path in wanted]
        if len(found) > MAX_FILES:
            raise InputError(
                f"{top}: This folder holds more than {MAX_FILES:,} files, the limit. Give the "
                "folder of the samples themselves."
            )
    if not found:
        raise InputError(f"{top}: This folder is empty, or you may not read it.")
    return found


def _is_matrix(name: str) -> bool:
    return not names.is_by_product(name) and bool(MATRIX.search(name) or names.TENX_H5.search(name))


def is_archive(file: ReadableFile) -> bool:
    return bool(
        names.ARCHIVE.search(Path(file.name).name) or _ARCHIVE_START.match(read_start(file))
    )


class Unpacker:
    """Lists archives' members under names such as GSE1_RAW.tar/GSM1_matrix.mtx.gz."""

    def __init__(self, report: ReportShare) -> None:
        self._report, self._n_held = report, 0

    async def expand(self, files: Sequence[ReadableFile], depth: int = 0) -> list[ReadableFile]:
        """Return the files, with the members of archives in their place."""
        folder = names.common_folder([file.name for file in files])
        found: list[ReadableFile] = []
        for file in files:
            inner = file.name.removeprefix(folder)
            is_alone = len(files) == 1 and not depth
            is_wanted = names.ARCHIVE.search(Path(inner).name) and not names.is_by_product(inner)
            if depth < _DEEPEST and (is_archive(file) if is_alone else is_wanted):
                members = []
                with naming_file(file.name):
                    for member in self._members(file):
                        members.append(member)
                        await self._report(0)
                found += await self.expand(members, depth + 1)
            else:
                found.append(file)
        return found

    def _members(self, archive: ReadableFile) -> Iterator[UnpackedFile]:
        is_zip, n_wanted = archive.read(0, 2) == b"PK", 0
        unpack = lru_cache(maxsize=1)(partial(_unpack, archive.size))
        for member in list_members(archive.read, archive.size):
            if member.path.endswith("/"):
                continue
            path = normpath(member.path).lstrip("/")
            is_wanted = not names.is_by_product(path) and any(s.search(path) for s in _WANTED)
            refuse_bomb(n_wanted := n_wanted + member.size * is_wanted, archive.size)
            read: ReadSlice
            if member.start is not None:
                read = partial(_read_within, archive.read, member.start, member.size)
            elif not is_zip and is_wanted and member.size and names.filtering(path) != names.RAW:
                # To come back to a member, a compressed tar must be unpacked from its start.
                self._n_held += member.size
                _require_room(self._n_held)
                read = slices_of(member.read())
            else:
                read = partial(_read_unpacked, partial(unpack, member))
            yield UnpackedFile(f"{archive.name}/{path}", member.size, read)


def _read_within(read: ReadSlice, first: int, size: int, start: int, count: int) -> bytes:
    return read(first + start, max(min(count, size - start), 0))


def _read_unpacked(unpack: "partial[bytes]", start: int, count: int) -> bytes:
    return unpack()[start : start + count]


def _unpack(packed_size: int, member: Member) -> bytes:
    refuse_bomb(member.size, packed_size)
    _require_room(member.size)
    return member.read()


def _require_room(n_bytes: int) -> None:
    if n_bytes > MAX_UNPACKED_BYTES:
        raise InputError(
            f"More than {MAX_UNPACKED_BYTES >> 30} GB would have to be unpacked at once, the "
            "limit. Unpack the archive, and choose the folder."
        )
