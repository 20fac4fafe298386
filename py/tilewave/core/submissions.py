"""A student's work, as intake gives it and the Compare job takes it."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class SourceFile:
    """`path` has forward slashes, and lines in `text` end in a bare line feed.

    `language` is set where the path does not tell it: a notebook's kernel language in lower case,
    such as "python" or "c++", or "text" for the prose of a Word document. `origin` is its
    whole path in what the teacher gave, where `path` is that within a submission.
    """

    path: str
    text: str = field(repr=False)
    language: str | None = None
    origin: str = field(default="", compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Submission:
    """`files` is empty for a student who handed in nothing readable.

    `is_incomplete` says that a file which may be their work could not be read.
    """

    name: str
    files: tuple[SourceFile, ...]
    is_incomplete: bool = False


@dataclass(frozen=True, slots=True)
class Skipped:
    """A file, or a whole folder, that was left out. `reason` is a sentence for the teacher."""

    path: str
    reason: str
