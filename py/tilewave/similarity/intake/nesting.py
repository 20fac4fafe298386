"""Tells whether the outer folders are students, or sections or exercises with students inside."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from os.path import commonprefix
from statistics import fmean

from tilewave.formats.archives import ARCHIVE_SUFFIX
from tilewave.similarity.intake.entries import Parts, UploadEntry, unpacked, wrapper_depth
from tilewave.similarity.intake.repeaters import without_suffix

_NUMBER = r"[ _.-]*\d+[a-z]?([ _.-].*)?|[ _-][a-z]"
_TASK = (
    "(ex|exercises?|exercice|ejercicio|aufgabe|task|problem|prob|question|q|part|lab|hw|homework"
    "|assignment|pset|project|week|[üu]e?bung|blatt|tp|exerc[ií]cio|esercizio|pr[aá]ctica|opdracht)"
)
_LATE = re.compile(
    rf"[\W_]*({_TASK}[ _-]?\d+[ _-]+)?(lates?|resubmi(t|tted|ssions?)|regrades?|overdue|extensions"
    r"|on[ _-]?time|versp[äa]e?tet|nachgereicht|(en[ _-])?retards?|atrasad[oa]s)"
    r"([ _-]?(work|submissions?|\d+|\(.*\)))?",
    re.IGNORECASE,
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
_Tree = dict[Parts, dict[str, list[UploadEntry]]]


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


def is_late(folder: str) -> bool:
    return bool(_LATE.fullmatch(unpacked(folder)))


def is_section(folder: str) -> bool:
    return bool(_SECTION.fullmatch(unpacked(folder).casefold()))


def _is_exercise(folder: str) -> bool:
    return bool(_EXERCISE.fullmatch(unpacked(folder).casefold())) and not is_late(folder)


def without_folder(name: str, folder: str) -> str:
    """sorting-ann in sorting-submissions/ is Ann's."""
    shared = commonprefix([f"{unpacked(folder)}-", name])  # noqa: RUF071 (names, not paths)
    return name[shared.rfind("-") + 1 :] or name


def outer_folders(items: Sequence[UploadEntry]) -> Iterator[tuple[list[UploadEntry], Parts, int]]:
    """Yield the items in each outer folder, its path, and the depth of what it holds.

    The path may be as long as late/section1/ex2, and is empty for the files beside the folders.
    """
    depth = wrapper_depth(items)
    outer = defaultdict(list)
    for item in items:
        folders = item.parts[depth:-1]
        n_sorting = 0
        for name in folders:
            # Further in, ex1_ann is a student.
            is_bare = not n_sorting or not re.search(r"[ _-][^\W\d]{2}", name)
            if not (is_late(name) or (is_bare and (is_section(name) or _is_exercise(name)))):
                break
            n_sorting += 1
        outer[folders[: n_sorting or 1]].append(item)
    for path, inside in outer.items():
        inner = depth + len(path)
        is_packed = path and ARCHIVE_SUFFIX.search(path[-1])
        yield inside, path, wrapper_depth(inside, inner) if is_packed else inner


def recognise_nesting(items: Sequence[UploadEntry], otherwise: str) -> tuple[str, Doubt | None]:
    """`otherwise` is "sections" if the teacher has said that the outer folders hold students."""
    tree: _Tree = {}
    n_loose, n_late, are_folders = 0, 0, []
    for inside, path, inner in outer_folders(items):
        for item in (item for item in inside if item.source):
            if not path:
                n_loose += 1
            elif any(map(is_late, path)):
                n_late += 1
            else:
                are_folders.append(len(item.parts) > inner + 1)
                name = without_folder(item.parts[inner], path[-1])
                child = person_key(name, is_file=not are_folders[-1])
                tree.setdefault(path, {}).setdefault(child, []).append(item)
    uses = Counter(child for children in tree.values() for child in children)
    people = [x for x in uses if not (_NOT_A_PERSON.fullmatch(x) or _EXERCISE.fullmatch(x))]
    is_told = otherwise == "sections"
    named_as_tasks = all(any(map(_is_exercise, path)) for path in tree)
    named_as_sections = all(any(map(is_section, path)) for path in tree)
    if named_as_sections and len(uses) == uses.total():
        people = [*uses]
    are_people = 2 * len(people) > len(uses) and len(people) > 1
    if len(tree) == 1 and n_late and not n_loose and are_people:
        return "sections", None
    if len(tree) < 2 or not (is_told or are_people):
        return otherwise, None
    n_repeated = sum(uses[child] > 1 for child in people)
    if named_as_tasks and 2 * n_repeated >= len(people) > 0:
        return "exercises", None
    mean_size = fmean(map(len, tree.values()))
    holds_folders = fmean(are_folders) > 0.9 and n_loose < len(tree)
    are_unique = 4 * n_repeated <= len(people)
    if (
        is_told
        or named_as_sections
        or (are_unique and holds_folders and (named_as_tasks or mean_size >= _FEWEST_IN_SECTION))
    ):
        reason = "The same name is in several folders, and may be one student or several."
        is_even = n_repeated > 1 and 2 * n_repeated > len(people)
        if is_even and is_told and not holds_folders and not _holds_one_task_each(tree):
            return "sections", Doubt(_STUDENT_OR_SECTION, "children", is_even)
        return "sections", Doubt(reason, "exercises", is_even) if n_repeated else None
    # More in each folder than there are folders: a class of two or three is the less likely.
    is_wide = mean_size > len(tree) and not _are_programs(_words(tree))
    is_very_wide = is_wide and mean_size >= 5 * len(tree)
    if are_unique:
        is_even = is_very_wide or (holds_folders and mean_size >= 2)
        if is_even or named_as_tasks or is_wide or mean_size >= max(len(tree), _FEWEST_IN_SECTION):
            return otherwise, Doubt(_STUDENT_OR_SECTION, "sections", is_even)
    elif is_wide:
        reason = "Each outer folder may be one student, or an exercise with everyone's answers."
        return otherwise, Doubt(reason, "exercises", is_very_wide or _holds_one_task_each(tree))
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
        and not is_late(parts[0])
    }
    if len(dict(inner)) == len(inner):
        return None
    return Doubt("A folder seems to hold the work of several students.", "innermost", False)


def _words(tree: _Tree) -> list[dict[str, set[str]]]:
    """Return, for a sample of the folders, the words in each thing that they hold."""
    return [
        {
            name: {
                word for x in own if x.source for word in re.findall(r"\w+", x.source.text.lower())
            }
            for name, own in islice(children.items(), _SAMPLE)
        }
        for children in islice(tree.values(), _SAMPLE)
    ]


def _are_programs(folders: Sequence[dict[str, set[str]]]) -> bool:
    """The files of one program name each other."""
    return all(any(a in words for a in x for b, words in x.items() if a != b) for x in folders)


def _holds_one_task_each(tree: _Tree) -> bool:
    """Answers to one task share more words than one student's answers to two."""
    if _are_programs(folders := _words(tree)):
        return False

    def overlap(pairs: list[tuple[set[str], set[str]]]) -> float:
        return fmean([len(a & b) / (len(a | b) or 1) for a, b in pairs] or [1])

    within = [pair for folder in folders for pair in pairwise(folder.values())]
    across = [(a[name], b[name]) for a, b in pairwise(folders) for name in a if name in b]
    return overlap(within) > 1.5 * overlap(across)
