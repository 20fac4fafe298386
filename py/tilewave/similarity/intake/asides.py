"""Finds the files in a class that may be nobody's work, and leaves out those that are set aside."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from tilewave.core.plurals import counted
from tilewave.core.submissions import SourceFile, Submission
from tilewave.formats.submissions import chunks
from tilewave.similarity.intake.course_sites import is_receipt
from tilewave.similarity.reading.class_languages import is_prose

# A file that more than this share of a class holds is a handout, if the class is large enough that
# they hardly all copied it.
_NEARLY_ALL = 0.8
_FEWEST_FOR_PROSE, _FEWEST_FOR_CODE = 5, 8
_FEWEST_CHARACTERS = 100

_HANDOUT_NAME = re.compile(r"readme|licen[sc]e|instructions|handout", re.IGNORECASE)

_KNITTED_FROM = (*chunks.SUFFIXES, ".ipynb")
_KNITTED = re.compile(r"(.*?)(-\d+)?(\.nb\.html|\.html?|\.md|\.tex|_files/.*)", re.IGNORECASE)
_KNITTER = re.compile(r'name="generator" content="(pandoc|quarto)|jp-Notebook', re.IGNORECASE)

# A submission's place in the class, and a file of it. The site's own lists have no place.
_Held = tuple[int | None, SourceFile]


@dataclass(frozen=True)
class Aside:
    """Files that are set aside, or brought back, together. `key` names nobody."""

    key: str
    reason: str
    held: tuple[_Held, ...]
    by_default: bool = True

    @property
    def is_one_text(self) -> bool:
        return self.key not in _KINDS

    @property
    def name(self) -> str:
        """What to call these files in a list, or in a flag."""
        if not self.is_one_text:
            return self.key
        uses = Counter(sorted(file.path for _, file in self.held))
        return uses.most_common(1)[0][0]

    @property
    def holders(self) -> list[int]:
        return [place for place, _ in self.held if place is not None]


_KINDS = {
    "index": "The course site's list of the class",
    "receipts": "The course site's receipts",
    "knitted": "Made from a notebook, R Markdown or Quarto file of the same student",
}


def is_knitted(file: SourceFile, beside: Sequence[SourceFile]) -> bool:
    if not (made := _KNITTED.fullmatch(file.path)):
        return False
    stems = {
        re.sub(r"-\d+$", "", PurePosixPath(source.path).stem).casefold()
        for source in beside
        if source.path.lower().endswith(_KNITTED_FROM) and source.text
    }
    is_namesake = made[1].rpartition("/")[2].casefold() in stems
    return is_namesake or bool(stems and _KNITTER.search(file.text))


def find_asides(
    everyone: Sequence[Submission],
    n_current: int,
    indexes: Sequence[SourceFile] = (),
    starter: Sequence[SourceFile] = (),
) -> list[Aside]:
    """`everyone` is the class and then the past years, whose shared files are not looked for."""
    kinds: dict[str, list[_Held]] = defaultdict(list, index=[(None, file) for file in indexes])
    own: list[list[SourceFile]] = [[] for _ in everyone]
    for place, submission in enumerate(everyone):
        sources = [x for x in submission.files if x.path.lower().endswith(_KNITTED_FROM)]
        for file in submission.files:
            if is_receipt(file.path, file.text):
                kinds["receipts"].append((place, file))
            elif sources and is_knitted(file, sources):
                kinds["knitted"].append((place, file))
            else:
                own[place].append(file)
    made = [
        Aside(kind, f"{_KINDS[kind]}: {counted(len(held), 'file')}.", tuple(held))
        for kind, held in kinds.items()
        if held
    ]
    shared = _shared(own[:n_current], {file.text for file in starter})
    return made + sorted(shared, key=lambda x: (not x.by_default, -len(x.held[0][1].text), x.key))


def _shared(own: Sequence[Sequence[SourceFile]], given: Collection[str]) -> Iterator[Aside]:
    holders: dict[str, dict[int, SourceFile]] = defaultdict(dict)
    for place, files in enumerate(own):
        for file in files:
            holders[file.text][place] = file
    texts = [frozenset(file.text for file in files) for files in own]
    size = sum(map(bool, own))
    common = {text for text, held in holders.items() if len(held) > max(1, _NEARLY_ALL * size)}
    for text, held in holders.items():
        # Where all that they handed in is the same, it is their answer.
        is_all = len({texts[place] for place in held}) == 1
        if len(held) < 2 or is_all or text in given or len(text.strip()) < _FEWEST_CHARACTERS:
            continue
        file = next(iter(held.values()))
        if not all(each.path for each in held.values()):
            continue
        is_handout = False
        if text in common:
            prose = is_prose(file)
            n_with_answers = sum(
                any(x.text not in common and (prose or not is_prose(x)) for x in own[place])
                for place in held
            )
            fewest = _FEWEST_FOR_PROSE if prose else _FEWEST_FOR_CODE
            is_named_so = prose and bool(_HANDOUT_NAME.search(file.path))
            is_handout = size >= fewest and (is_named_so or 2 * n_with_answers > len(held))
        reason = (
            f"Taken for a handout: {len(held):,} of {size:,} students hold it unchanged."
            if is_handout
            else f"{len(held):,} students hold it unchanged. It may be a library, or a copy."
        )
        key = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
        yield Aside(key, reason, tuple(held.items()), is_handout)


def handout_warnings(asides: Iterable[Aside], choices: Mapping[str, bool]) -> list[str]:
    """Only the teacher knows code that was handed out from code that a whole class copied."""
    unconfirmed = (x for x in asides if x.is_one_text and x.by_default and x.key not in choices)
    if not (count := sum(not is_prose(x.held[0][1]) for x in unconfirmed)):
        return []
    return [
        f"Not compared: {counted(count, 'file')} of code that nearly everyone holds unchanged. "
        "If you did not hand that out, the class may have copied it."
    ]


def apply_asides(
    everyone: Sequence[Submission], asides: Sequence[Aside], choices: Mapping[str, bool]
) -> tuple[list[Submission], list[SourceFile], list[Submission]]:
    """Return everyone without what is set aside, more starter code, and the lists brought back.

    A shared file becomes starter code, so that a slightly changed one counts for nobody either.
    """
    gone: set[_Held] = set()
    starter, lists = [], []
    for aside in asides:
        if choices.get(aside.key, aside.by_default):
            gone.update(aside.held)
            starter += [aside.held[0][1]] * aside.is_one_text
        else:
            lists += [Submission(x.path, (x,)) for place, x in aside.held if place is None]
    kept = [
        replace(each, files=tuple(file for file in each.files if (place, file) not in gone))
        for place, each in enumerate(everyone)
    ]
    return kept, starter, lists
