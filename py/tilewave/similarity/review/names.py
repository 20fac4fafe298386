"""What the page and the exports show of people and their files, with names shown or hidden."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import NamedTuple

from pygments.lexer import Lexer

from tilewave.core.errors import InputError
from tilewave.core.submissions import Submission
from tilewave.similarity.review.identity import PAST_ENDING
from tilewave.similarity.review.roster import CLASS, PAST, Roster

OWN_PAST_WORK = "own past work"
_MOST_TITLED = 3
_QUOTED = re.compile(r"""('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")


class InputTitles(NamedTuple):
    """The titles of a run's inputs. One that was not given is empty."""

    submissions: str = ""
    starter: str = ""
    archive: str = ""


def title_of(file_names: Sequence[str]) -> str:
    """Call an input after its files or folders."""
    if len(file_names) > _MOST_TITLED:
        return f"{len(file_names):,} files and folders"
    return " + ".join(file_names)


class Names:
    """Shows everything as it is."""

    hidden = False
    shows_comments = True

    def __init__(self, submissions: Sequence[Submission]) -> None:
        self.shown = [submission.name for submission in submissions]

    def path(self, path: str, place: int) -> str:
        """Spell the path of the file at `place` in a list."""
        return path

    def prose(self, text: str) -> str:
        """Spell a message or a title, which may speak of anyone."""
        return text

    def source(self, text: str, lexer: Lexer | None) -> str:
        """Return a file's text, masked as in blotting.py."""
        return text

    def note(self, text: str) -> str:
        return self.prose(text) if self.shows_comments else ""

    @contextmanager
    def in_refusals(self) -> Iterator[None]:
        """Spell the message of an InputError in the same way."""
        try:
            yield
        except InputError as error:
            if not self.hidden:
                raise
            raise InputError(self.prose(str(error))) from None

    def titles(self, titles: InputTitles) -> InputTitles:
        return InputTitles(*map(self.prose, titles))


class HiddenNames(Names):
    """Shows each submission under its alias, and blots out everyone in the roster."""

    hidden = True

    def __init__(
        self,
        submissions: Sequence[Submission],
        aliases: Iterable[str],
        roster: Roster,
        shows_comments: bool = False,
    ) -> None:
        self.shown, self._roster, self.shows_comments = list(aliases), roster, shows_comments
        self._quoted = {repr(x.path): "its largest file" for s in submissions for x in s.files}
        self._aliases: dict[str, str] = {}
        for submission, alias in zip(submissions, self.shown, strict=True):
            self._aliases.setdefault(submission.name, alias)
            self._quoted.setdefault(repr(submission.name + PAST_ENDING), alias)
        self._quoted |= {repr(name): alias for name, alias in self._aliases.items()}

    def path(self, path: str, place: int) -> str:
        suffix = PurePosixPath(path).suffix
        # In "jane.doe" it is not an extension.
        is_safe = re.fullmatch(r"\.\w{1,5}", suffix) and self.prose(suffix) == suffix
        return f"File {place + 1}{suffix if is_safe else ''}"

    def prose(self, text: str) -> str:
        subject, colon, rest = text.partition(": ")
        if colon and subject in self._aliases:
            return f"{self._aliases[subject]}: {self.prose(rest)}"
        blot = self._roster.blotter.blot
        return "".join(self._quoted.get(part) or blot(part) for part in _QUOTED.split(text))

    def source(self, text: str, lexer: Lexer | None) -> str:
        return self._roster.blotter.mask(text, lexer, keeps_comments=self.shows_comments)


def labelled(names: Names, n_current: int, label: str = "past year") -> list[str]:
    """Return the names for a view, in which past years' students are labelled as such."""
    past = (f"{name.removesuffix(PAST_ENDING)} ({label})" for name in names.shown[n_current:])
    return [*names.shown[:n_current], *past]


def names_of(
    current: Sequence[Submission],
    past: Sequence[Submission],
    roster: Roster | None,
    shows_comments: bool = False,
) -> Names:
    """Return the names of a class and its archive, which are hidden if there is a roster."""
    if roster is None:
        return Names([*current, *past])
    aliases = [*roster.aliases(current, CLASS), *roster.aliases(past, PAST)]
    return HiddenNames([*current, *past], aliases, roster, shows_comments)


@contextmanager
def refusing_without_paths(hidden: bool) -> Iterator[None]:
    """For reading files: the people in one that is refused are unknown, so cannot be blotted."""
    try:
        yield
    except InputError as error:
        if not hidden:
            raise
        path, _, cause = re.sub(r"path (['\"]).*\1…", "path", str(error)).rpartition(": ")
        raise InputError("A file whose name is hidden: " * bool(path) + cause) from None
