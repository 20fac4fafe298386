"""What was read, and its grouping into submissions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tilewave.core.errors import InputError, require_choice
from tilewave.core.submissions import Skipped, SourceFile, Submission
from tilewave.formats.archives import ARCHIVE_SUFFIX
from tilewave.host.files import UserFile
from tilewave.similarity.intake import course_sites, layouts
from tilewave.similarity.intake.entries import UploadEntry
from tilewave.similarity.intake.file_tree import Node, PathTree, disk_tree, user_file
from tilewave.similarity.intake.layout_names import LAYOUTS
from tilewave.similarity.intake.nesting import Doubt
from tilewave.similarity.intake.reader import UploadReader


@dataclass(frozen=True)
class Upload:
    """`layout` is the key in LAYOUTS that was recognised."""

    skipped: tuple[Skipped, ...]
    layout: str
    items: tuple[UploadEntry, ...] = field(repr=False)
    doubt: Doubt | None = None

    @property
    def files(self) -> tuple[SourceFile, ...]:
        """Every readable file, whoever's it is."""
        return tuple(item.source for item in self.items if item.source)

    @property
    def paths(self) -> list[str]:
        """The whole path of everything that is somebody's, readable or not."""
        return ["/".join(item.parts) for item in self.items if item.parts[-1]]

    def indexes(self, layout: str) -> list[SourceFile]:
        """Return the course site's lists of the class, which are in no submission."""
        return [x.source for x in self.items if x.source and course_sites.is_index(layout, x.parts)]

    def group(self, layout: str | None = None) -> list[Submission]:
        """Return uniquely named submissions. One with no files had nothing readable."""
        layout = layout or self.layout
        require_choice("layout", layout, LAYOUTS)
        return layouts.group(self.items, layout)


async def read_upload(files: Sequence[tuple[str, UserFile]]) -> Upload:
    """Read files from the page, each with its relative path."""
    tree = PathTree()
    for path, file in files:
        tree.add(path or file.name, user_file(file))
    return await _read(tree(), "children")


async def read_paths(paths: Sequence[Path]) -> Upload:
    """Read from disk. A path that is one source file is a submission, and any other holds them."""
    top = disk_tree(paths)
    has_folders = any(callable(node) or ARCHIVE_SUFFIX.search(name) for name, node in top.items())
    return await _read(top, "sections" if len(top) > 1 and has_folders else "children")


async def _read(top: dict[str, Node], plain_layout: str) -> Upload:
    reader = UploadReader()
    await reader.read(top)
    items = tuple(sorted(reader.items, key=lambda item: item.parts))
    if not any(item.source for item in items):
        raise InputError(_why_nothing(top, reader.skipped))
    skipped = tuple(sorted(reader.skipped, key=lambda entry: entry.path))
    layout, doubt = layouts.recognise(items, plain_layout)
    return Upload(skipped, layout, items, doubt)


def _why_nothing(top: dict[str, Node], skipped: Sequence[Skipped]) -> str:
    if not skipped:
        return f"{next(iter(top), 'The folder')}: There are no files here. Give the students' work."
    # Litter is found first, so the last is the most telling.
    others = " Nothing else there can be compared either." * (len(skipped) > 1)
    return f"{skipped[-1].path}: {skipped[-1].reason}{others}"
