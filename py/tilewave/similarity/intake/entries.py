"""The files that were read, by their paths, and the folders that only wrap them."""

from collections.abc import Sequence
from dataclasses import dataclass

from tilewave.core.submissions import SourceFile
from tilewave.formats.archives import ARCHIVE_SUFFIX

Parts = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class UploadEntry:
    """An archive counts as a folder. `source` is None for what could not be read.

    An item whose last part is empty stands for its folder.
    """

    parts: Parts
    source: SourceFile | None


def wrapper_depth(items: Sequence[UploadEntry], depth: int = 0) -> int:
    """Return how many parts only wrap the class. A folder around one file is a student's."""
    paths = [item.parts for item in items]
    while True:
        paths = [parts for parts in paths if len(parts) > depth and parts[depth]]
        is_one_folder = len({parts[depth] for parts in paths}) == 1
        if not is_one_folder or not any(len(parts) > depth + 2 for parts in paths):
            n_inside = sum(len(parts) > depth + 1 and bool(parts[-1]) for parts in paths)
            return depth + (is_one_folder and n_inside > 1)
        depth += 1


def unpacked(name: str) -> str:
    """ann.zip, and the folder that it was unpacked into, are one student."""
    return ARCHIVE_SUFFIX.sub("", name) or name
