"""Tells whether the outer folders are students, or sections or exercises with students inside."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from statistics import fmean

from tilewave.formats.archives import ARCHIVE_SUFFIX
from tilewave.similarity.intake.entries import UploadEntry, unpacked, wrapper_depth
from tilewave.similarity.intake.repeaters import without_suffix

LATE = re.compile(
    r"(late|resubmissions?|resubmitted|extensions|on[ _-]?time)([ _-]?(work|submissions?|\d+))?",
    re.IGNORECASE,
)
_NUMBER = r"[ _.-]*\d+[a-z]?([ _.-].*)?|[ _-][a-z]"
_TASK = (
    "(ex|exercises?|exercice|ejercicio|aufgabe|task|problem|prob|question|q|part|lab|hw|homework"
    "|assignment|pset|project|week)"
)
_EXERCISE = re.compile(f"{_TASK}({_NUMBER})")
_WITH_EXERCISE = re.compile(rf"^{_TASK}[_-]?\d+[ _-]+|[ _-]+{_TASK}[_-]?\d+$", re.IGNORECASE)
_SECTION = re.compile(
    rf"(sections?|sec|period|tutorial|class|cohort)({_NUMBER})"
    r"|(morning|afternoon|evening|night|am|pm|online|(mon|tues|wednes|thurs|fri)day)([ _\d-].*)?"
)
# What students call their own files and folders.
_NOT_A_PERSON = re.compile(
    r"(main|src|source|code|libs?|tests?|utils?|helpers?|include|docs?|app|index|readme|data|css|js"
    r"|makefile|solution|answer|report|client|server|frontend|backend|attempt|version|v|try|draft"
    r"|final|old|new|first|second|[a-z])[ _-]*\d?|[\d_ -]*\d{4}-\d\d.*"
)
_FEWEST_IN_SECTION = 6
_SAMPLE = 12
_STUDENT_OR_SECTION = "Each outer folder may be one student, or a section with several."

# By outer folder and by what lies in it, the items.
_Tree = dict[str, dict[str, list[UploadEntry]]]


@dataclass(frozen=True)
class Doubt:
    """Why another layout may be right. It names nobody.

    `is_even` says that the first guess is no likelier, so that somebody has to choose.
    """

    reason: str
    other: str
    is_even: bool


def stem_of(name: str, *, is_file: bool) -> str:
    """ann.py and ann_ex1.py are Ann's. The folders lee.c and lee.r are two people's."""
    stem = without_suffix(name) if is_file else unpacked(name)
    return _WITH_EXERCISE.sub("", stem) or stem


def person_key(name: str, *, is_file: bool) -> str:
    return unicodedata.normalize("NFC", stem_of(name, is_file=is_file)).casefold()


def outer_folders(items: Sequence[UploadEntry]) -> Iterator[tuple[list[UploadEntry], int, int]]:
    """Yield the items in each outer file or folder, its depth, and that of what it holds."""
    depth = wrapper_depth(items)
    outer = defaultdict(list)
    for item in items:
        if len(item.parts) > depth:
            outer[item.parts[depth]].append(item)
    for name, inside in outer.items():
        if len(inside[0].parts) == depth + 1:
            yield inside, depth, depth
        else:
            is_packed = ARCHIVE_SUFFIX.search(name)
            yield inside, depth, wrapper_depth(inside, depth + 1) if is_packed else depth + 1


def recognise_nesting(items: Sequence[UploadEntry], otherwise: str) -> tuple[str, Doubt | None]:
    """`otherwise` is "sections" if the teacher has said that the outer folders hold students."""
    tree: _Tree = {}
    n_loose, are_folders = 0, []
    for inside, outer, inner in outer_folders(items):
        name = inside[0].parts[outer]
        for item in (item for item in inside if item.source):
            n_loose += inner == outer
            if inner > outer and not LATE.fullmatch(unpacked(name)):
                are_folders.append(len(item.parts) > inner + 1)
                child = person_key(item.parts[inner], is_file=not are_folders[-1])
                tree.setdefault(name, {}).setdefault(child, []).append(item)
    uses = Counter(child for children in tree.values() for child in children)
    people = [x for x in uses if not (_NOT_A_PERSON.fullmatch(x) or _EXERCISE.fullmatch(x))]
    is_told = otherwise == "sections"
    if len(tree) < 2 or (not is_told and (2 * len(people) <= len(uses) or len(people) < 2)):
        return otherwise, None
    n_repeated = sum(uses[child] > 1 for child in people)
    names = [unpacked(name).casefold() for name in tree]
    named_as_tasks = all(map(_EXERCISE.fullmatch, names))
    if named_as_tasks and 2 * n_repeated >= len(people) > 0:
        return "exercises", None
    mean_size = fmean(map(len, tree.values()))
    holds_folders = fmean(are_folders) > 0.9 and n_loose < len(tree)
    are_unique = 4 * n_repeated <= len(people)
    if (
        is_told
        or all(map(_SECTION.fullmatch, names))
        or (are_unique and holds_folders and (named_as_tasks or mean_size >= _FEWEST_IN_SECTION))
    ):
        reason = "The same name is in several folders, and may be one student or several."
        is_even = n_repeated > 1 and 2 * n_repeated > len(people)
        if is_even and is_told and not holds_folders and not _holds_one_task_each(tree):
            return "sections", Doubt(_STUDENT_OR_SECTION, "children", is_even)
        return "sections", Doubt(reason, "exercises", is_even) if n_repeated else None
    if are_unique:
        is_even = holds_folders and mean_size >= 2
        if is_even or named_as_tasks or mean_size >= max(len(tree), _FEWEST_IN_SECTION):
            return otherwise, Doubt(_STUDENT_OR_SECTION, "sections", is_even)
    elif mean_size > len(tree) and _holds_one_task_each(tree):
        reason = "Each outer folder may be one student, or an exercise with everyone's answers."
        return otherwise, Doubt(reason, "exercises", True)
    return otherwise, None


def doubt_of_mixed_folder(items: Sequence[UploadEntry]) -> Doubt | None:
    """Notice x/ann/main.py and x/bob/main.py beside cy/main.py."""
    depth = wrapper_depth(items)
    paths = [item.parts[depth:] for item in items if item.source]
    usual = {parts[1] for parts in paths if len(parts) == 2}
    inner = {
        parts[:2]
        for parts in paths
        if len(parts) == 3
        and parts[2] in usual
        and not any(x.fullmatch(parts[1].casefold()) for x in (_NOT_A_PERSON, _EXERCISE))
        and not LATE.fullmatch(unpacked(parts[0]))
    }
    if len(dict(inner)) == len(inner):
        return None
    return Doubt("A folder seems to hold the work of several students.", "innermost", False)


def _holds_one_task_each(tree: _Tree) -> bool:
    """Answers to one task share more words than one student's answers to two."""
    folders = [
        {
            name: {
                word for x in own if x.source for word in re.findall(r"\w+", x.source.text.lower())
            }
            for name, own in islice(children.items(), _SAMPLE)
        }
        for children in islice(tree.values(), _SAMPLE)
    ]

    # The files of one program name each other.
    if all(any(a in words for a in x for b, words in x.items() if a != b) for x in folders):
        return False

    def overlap(pairs: list[tuple[set[str], set[str]]]) -> float:
        return fmean([len(a & b) / (len(a | b) or 1) for a, b in pairs] or [1])

    within = [pair for folder in folders for pair in pairwise(folder.values())]
    across = [(a[name], b[name]) for a, b in pairwise(folders) for name in a if name in b]
    return overlap(within) > 1.5 * overlap(across)
