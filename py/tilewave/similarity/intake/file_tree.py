"""Gives folders on disk, dropped files and the members of an archive one shape."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from tilewave.core.errors import InputError
from tilewave.formats.archives import LimitError, ReadSlice
from tilewave.host.files import UserFile, from_path, printable

MAX_PATH_LENGTH = 1024


@dataclass(frozen=True, slots=True)
class FileNode:
    """`read_slice` is None inside an archive, where files are cheapest to read by `order`."""

    size: int
    read: Callable[[], bytes]
    read_slice: ReadSlice | None = None
    order: int = 0


# A folder is a function that lists it, so that one which is skipped is never opened.
FolderNode = Callable[[], dict[str, "Node"]]
# What cannot be read is the error that says why.
Node = FileNode | InputError | FolderNode


def user_file(file: UserFile) -> FileNode:
    return FileNode(file.size, partial(file.read, 0, file.size), file.read)


class PathTree:
    """A folder that is built from paths with slashes."""

    def __init__(self) -> None:
        self._children: dict[str, Node] = {}

    def __call__(self) -> dict[str, Node]:
        return self._children

    def add(self, path: str, file: FileNode) -> None:
        """Add a file, or only the folders if `path` ends in a slash."""
        if len(path) > MAX_PATH_LENGTH:
            raise LimitError(
                f"The path {path[:40]!r}… has more than {MAX_PATH_LENGTH:,} characters, the "
                "limit. Remove that file."
            )
        *folders, name = path.split("/")
        children = self._children
        for folder in folders:
            if folder in ("", "."):
                continue
            while not callable(child := children.get(folder) or PathTree()):
                folder += " "
            children[folder] = child
            children = child()
        if name in children:
            taken = PurePosixPath(name)
            name = f"{taken.stem} ({len(children) + 1}){taken.suffix}"
        if name:
            children[name] = file


def disk_tree(paths: Sequence[Path]) -> dict[str, Node]:
    """Return the paths, each once, by names that are long enough to tell them apart."""
    for path in paths:
        if not os.path.isdir(path):
            from_path(path)
    distinct = {path.resolve(): Path(os.path.abspath(path)) for path in paths}.values()
    length = 1
    while len(set(names := _tails(distinct, length))) < len(names):
        length += 1
    return {
        name: partial(_list_disk, path, follow_links=True) if path.is_dir() else _disk_file(path)
        for name, path in zip(names, distinct, strict=True)
    }


def _tails(paths: Iterable[Path], length: int) -> list[str]:
    return [printable("/".join(path.parts[-length:])) for path in paths]


def _list_disk(folder: Path, follow_links: bool = False) -> dict[str, Node]:
    """Links are the teacher's own at the top. Further in, they could lead to anyone's files."""
    children: dict[str, Node] = {}
    try:
        for entry in list(os.scandir(folder)):
            name, path = printable(entry.name), Path(entry.path)
            if entry.is_symlink() and (
                not follow_links or folder.resolve().is_relative_to(os.path.realpath(path))
            ):
                children[name] = InputError("A link, not a file.")
            else:
                is_folder = os.path.isdir(path)
                children[name] = partial(_list_disk, path) if is_folder else _disk_file(path)
    except OSError as error:
        raise InputError(f"{error.strerror}. Check that you may read the folder.") from error
    return children


def _disk_file(path: Path) -> Node:
    try:
        return user_file(from_path(path))
    except InputError as error:
        return InputError(str(error).removeprefix(f"{path}: "))
