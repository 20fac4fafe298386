"""Goes through folders and archives, within the limits, and reads what is worth comparing."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager

from tilewave.core.errors import InputError
from tilewave.core.submissions import Skipped
from tilewave.formats import archives
from tilewave.formats.archives import LimitError
from tilewave.similarity.intake import screening
from tilewave.similarity.intake.entries import Parts, UploadEntry
from tilewave.similarity.intake.file_tree import FileNode, Node, PathTree
from tilewave.similarity.intake.own_files import HEAD_BYTES, own_kind

MAX_FILES = 200_000
MAX_ARCHIVES = 20_000
MAX_DEPTH = 5
MAX_TEXT_BYTES = 256 << 20
MAX_READ_BYTES = 16 << 30
MAX_INNER_ARCHIVE_BYTES = 512 << 20

_SECONDS_BETWEEN_PAUSES = 0.05
# A report or a table of ours may be too long to compare, or have the suffix of data.
_OWN_SUFFIXES = (".html", ".htm", ".csv", ".tsv", ".json", ".txt", ".log", ".dat")
_MAX_OWN_MEMBER_BYTES = 64 << 20


class UploadReader:
    """After `read`, `items` has what is somebody's, and `skipped` what was left out and why."""

    def __init__(self) -> None:
        self.items: list[UploadEntry] = []
        self.skipped: list[Skipped] = []
        self._n_files = self._n_archives = 0
        self._given_bytes = self._read_bytes = self._text_bytes = 0
        self._paused = 0.0
        self._own_files: list[Parts] = []

    async def read(self, top: dict[str, Node]) -> None:
        for parts, file in await self._find_files((), top):
            self._given_bytes += file.size
            await self._read_file(parts, file, 0)
        # A folder that holds only our own files is no student either.
        folders = {parts[:end] for parts in self._own_files for end in range(1, len(parts))}
        if folders:
            others = [item.parts for item in self.items if item.parts[-1]]
            folders -= {parts[:end] for parts in others for end in range(1, len(parts))}
            self.items = [x for x in self.items if x.parts[-1] or x.parts[:-1] not in folders]

    async def _find_files(self, base: Parts, top: dict[str, Node]) -> list[tuple[Parts, FileNode]]:
        """Return the files that are not litter. They are all counted before any is read."""
        files = []
        pending = [(base, top)]
        while pending:
            folder, children = pending.pop()
            # This stands for the folder, whose student may turn out to have nothing else.
            self.items.append(UploadEntry((*folder, ""), None))
            for name, node in children.items():
                await self._pause()
                parts = (*folder, name)
                with self._skipping_faults(parts):
                    if callable(node):
                        # The one folder that the teacher chose is read, whatever its name.
                        is_chosen = not folder and len(children) == 1
                        litter = None if is_chosen else screening.folder_litter(name, children)
                        if not (litter or (litter := screening.contents_litter(inner := node()))):
                            pending.append((parts, inner))
                    else:
                        self._count_file()
                        if not (litter := screening.file_litter(name.rpartition("/")[2])):
                            if isinstance(node, InputError):
                                raise node
                            files.append((parts, node))
                    if litter:
                        self.skipped.append(Skipped("/".join(parts) + "/" * callable(node), litter))
        return sorted(files, key=lambda found: found[1].order)

    async def _read_file(self, parts: Parts, file: FileNode, depth: int) -> None:
        await self._pause()
        path = "/".join(parts)
        with self._skipping_faults(parts):
            if archives.ARCHIVE_SUFFIX.search(path):
                if not self._set_aside_own(parts, self._head(path, file)):
                    await self._read_archive(parts, file, depth + 1)
                return
            try:
                screening.require_readable(path, file.size)
            except InputError:
                if self._set_aside_own(parts, self._head(path, file)):
                    return
                raise
            data = self._contents(file)
            if self._set_aside_own(parts, data):
                return
            source = screening.source_file(path, data)
            self._text_bytes += len(source.text)
            if self._text_bytes > MAX_TEXT_BYTES:
                raise _too_much(f"{MAX_TEXT_BYTES >> 20} MB of text")
            self.items.append(UploadEntry(parts, source))

    async def _read_archive(self, parts: Parts, file: FileNode, depth: int) -> None:
        self._n_archives += 1
        if self._n_archives > MAX_ARCHIVES:
            raise _too_much(f"{MAX_ARCHIVES:,} archives")
        if depth > MAX_DEPTH:
            raise LimitError(
                f"Archives are nested more than {MAX_DEPTH} deep, the limit. Unpack or remove "
                "this one."
            )
        if not file.read_slice and file.size > MAX_INNER_ARCHIVE_BYTES:
            raise InputError(
                f"Over the limit of {MAX_INNER_ARCHIVE_BYTES >> 20} MB for an archive inside "
                "another. Unpack the outer one first."
            )
        read_slice = file.read_slice or archives.slices_of(self._contents(file))
        tree = PathTree()
        for order, member in enumerate(archives.list_members(read_slice, file.size)):
            await self._pause()
            tree.add(member.path, FileNode(member.size, member.read, order=order))
        files = await self._find_files(parts, tree())
        archives.refuse_bomb(sum(inner.size for _, inner in files), file.size)
        for inner_parts, inner in files:
            await self._read_file(inner_parts, inner, depth)

    def _head(self, path: str, file: FileNode) -> bytes | None:
        """Return the start of a file that is not to be compared, if it could be one of ours."""
        if not path.lower().removesuffix(".gz").endswith(_OWN_SUFFIXES):
            return None
        if file.read_slice:
            return file.read_slice(0, HEAD_BYTES)
        return self._contents(file) if file.size <= _MAX_OWN_MEMBER_BYTES else None

    def _set_aside_own(self, parts: Parts, data: bytes | None) -> bool:
        # The shell makes the file of `> class/pairs.csv` before the class is read.
        if data == b"" and parts[-1].lower().endswith(".csv"):
            reason = "An empty table."
        elif data and (kind := own_kind(data)):
            reason = f"Set aside: a {kind} that Tilewave saved."
        else:
            return False
        self.skipped.append(Skipped("/".join(parts), reason))
        self._own_files.append(parts)
        return True

    def _contents(self, file: FileNode) -> bytes:
        self._read_bytes += file.size
        if self._read_bytes > MAX_READ_BYTES:
            raise _too_much(f"{MAX_READ_BYTES >> 30} GB to unpack")
        # Archives that are each harmless can add up to a bomb.
        archives.refuse_bomb(self._read_bytes, self._given_bytes)
        return file.read()

    def _count_file(self) -> None:
        self._n_files += 1
        if self._n_files > MAX_FILES:
            raise _too_much(f"{MAX_FILES:,} files")

    @contextmanager
    def _skipping_faults(self, parts: Parts) -> Iterator[None]:
        """A fault costs only this file. A limit ends all, and names where it was reached."""
        try:
            yield
        except LimitError as error:
            if str(error).startswith("/".join(parts)):
                raise
            raise LimitError(f"{'/'.join(parts)}: {error}") from error
        except InputError as error:
            self.skipped.append(Skipped("/".join(parts), str(error)))
            self.items.append(UploadEntry(parts, None))

    async def _pause(self) -> None:
        """Give Cancel its turn."""
        if time.perf_counter() - self._paused > _SECONDS_BETWEEN_PAUSES:
            await asyncio.sleep(0)
            self._paused = time.perf_counter()


def _too_much(limit: str) -> LimitError:
    return LimitError(
        f"With this file there is more than the limit of {limit}. Remove data and libraries, or "
        "compare one assignment at a time."
    )
