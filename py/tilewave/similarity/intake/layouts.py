"""Tells whose each file is."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from tilewave.core.submissions import SourceFile, Submission
from tilewave.formats.archives import ARCHIVE_SUFFIX
from tilewave.similarity.intake.screening import may_be_work

LAYOUTS = {
    "canvas": "Canvas",
    "moodle": "Moodle",
    "classroom": "GitHub Classroom",
    "attempts": "Blackboard, or numbered attempts",
    "children": "One folder or file per student",
    "sections": "Sections, with students inside",
    "innermost": "Each innermost folder",
    "files": "Every file on its own",
}

# In each, `name` and `id` are the student, and `rest` is what the student called the file.
_PATTERNS = {
    "moodle": [r"(?P<name>.+?)(_(?P<id>\d+))?_+assignsubmission_[a-z]+_?(?P<rest>.*)"],
    "canvas": [
        r"(late_)?(?P<name>anon_[a-z0-9]{5})_(?P<upload>\d+)_(?P<rest>.+)",
        r"(?P<name>.+?)(?P<id>\d+)_question_\d+_(?P<upload>\d+)_(?P<rest>.+)",
        r"(?P<name>.+?)(_late)?_(?P<id>[1-9]\d*)_"
        r"((?P<upload>[1-9]\d*)_|(?=(text|link)\.html))(?P<rest>.+)",
    ],
    "attempts": [r"(?P<name>.+?)[ _-]+(?P<rest>attempt[ _-]?\d.*)"],
}
_NOT_AN_ASSIGNMENT = re.compile(r"(student|sub|submission|user|team|group)-", re.IGNORECASE)

Parts = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class UploadEntry:
    """An archive counts as a folder. `source` is None for what could not be read.

    An item whose last part is empty stands for its folder.
    """

    parts: Parts
    source: SourceFile | None


@dataclass(frozen=True, slots=True)
class _Owner:
    """`full_name` is unique, and is shown only if another student has the same `name`."""

    name: str
    full_name: str


# An item, whose it is, and its path within that submission.
_Claims = Iterator[tuple[UploadEntry, _Owner, Parts]]


def recognise(items: Sequence[UploadEntry], otherwise: str) -> str:
    """Return the layout that the names show, if they show one."""
    files = [item for item in items if item.parts[-1]]
    for layout in ("moodle", "canvas"):
        found = [(item, *match) for item in files if (match := _find(layout, item.parts))]
        if 2 * len(found) > len(files) and (layout == "moodle" or _is_canvas(found)):
            return layout
    if otherwise != "children":
        return otherwise
    depth = _wrapper_depth(items)
    if any(_find("attempts", item.parts[depth : depth + 1]) for item in files):
        return "attempts"
    return "classroom" if assignment_prefix(items) else otherwise


def group(items: Sequence[UploadEntry], layout: str) -> list[Submission]:
    """Return the submissions in order of name. A student's identical files count once."""
    return _submissions(_CLAIMS[layout](items))


def group_by_top(items: Sequence[UploadEntry]) -> list[Submission]:
    """Return a submission for each outermost file or folder, which is never a wrapper here."""
    return _submissions(_at_depth(items, 0))


def is_named_by_site(items: Sequence[UploadEntry], layout: str) -> bool:
    return layout in _PATTERNS and all(_find(layout, x.parts) for x in items if x.source)


def _submissions(claims: _Claims) -> list[Submission]:
    texts: dict[_Owner, dict[str, SourceFile]] = defaultdict(dict)
    incomplete = set()
    for item, owner, inner in claims:
        own = texts[owner]
        if item.source:
            path = "/".join(filter(None, inner)) or item.parts[-1]
            own.setdefault(item.source.text, replace(item.source, path=path))
        elif may_be_work(item.parts[-1]):
            incomplete.add(owner)
    uses = Counter(owner.name for owner in texts)
    submissions: dict[str, Submission] = {}
    for owner, own in texts.items():
        name = owner.name if uses[owner.name] == 1 else owner.full_name
        while name in submissions:
            name += "′"
        submissions[name] = Submission(name, tuple(own.values()), owner in incomplete)
    return [submissions[name] for name in sorted(submissions)]


def _find(layout: str, parts: Parts) -> tuple[int, dict[str, str]] | None:
    """Return the outermost part that a course site named, and the fields in that name."""
    for index, part in enumerate(parts):
        for pattern in _PATTERNS[layout]:
            if match := re.fullmatch(pattern, part.rpartition("/")[2], re.IGNORECASE):
                return index, match.groupdict("")
    return None


def _is_canvas(found: list[tuple[UploadEntry, int, dict[str, str]]]) -> bool:
    """Neither hw_2024_1_ann.py beside hw_2024_1_bob.py, nor lab_1_2_a.py in every folder, is."""
    students = {(fields["name"], fields.get("id")) for _, _, fields in found}
    uploads = {fields["upload"] for _, _, fields in found}
    folders = {item.parts[:index] for item, index, _ in found}
    return len(students) >= len(folders) and (len(students) > 1 or len(uploads) > 1)


def _wrapper_depth(items: Sequence[UploadEntry], depth: int = 0) -> int:
    """Return how many parts only wrap the class. A folder around one file is a student's."""
    paths = [item.parts for item in items]
    while True:
        paths = [parts for parts in paths if len(parts) > depth and parts[depth]]
        is_one_folder = len({parts[depth] for parts in paths}) == 1
        if not is_one_folder or not any(len(parts) > depth + 2 for parts in paths):
            n_inside = sum(len(parts) > depth + 1 and bool(parts[-1]) for parts in paths)
            return depth + (is_one_folder and n_inside > 1)
        depth += 1


def assignment_prefix(items: Sequence[UploadEntry]) -> str:
    """Return the "lab-1-" of lab-1-ann/ and lab-1-bob/, or else nothing."""
    depth = _wrapper_depth(items)
    folders = {item.parts[depth] for item in items if len(item.parts) > depth + 1}
    shared = os.path.commonprefix(list(folders))  # noqa: RUF071 (these are names, not paths)
    prefix = shared[: shared.rfind("-") + 1]
    users = [_unpacked(folder.removeprefix(prefix)) for folder in folders]
    are_names = len(users) > 1 and all(len(user) > 1 and not user.isdigit() for user in users)
    return prefix if are_names and not _NOT_AN_ASSIGNMENT.fullmatch(prefix) else ""


def _unpacked(name: str) -> str:
    """ann.zip, and the folder that it was unpacked into, are one student."""
    return ARCHIVE_SUFFIX.sub("", name) or name


def _at_depth(items: Sequence[UploadEntry], depth: int, prefix: str = "") -> _Claims:
    for item in items:
        if len(item.parts) > depth and item.parts[depth]:
            name = _unpacked(item.parts[depth])
            owner = _Owner(name.removeprefix(prefix), "/".join((*item.parts[:depth], name)))
            yield item, owner, item.parts[depth + 1 :]


def _children(items: Sequence[UploadEntry], prefix: str = "") -> _Claims:
    return _at_depth(items, _wrapper_depth(items), prefix)


def _sections(items: Sequence[UploadEntry]) -> _Claims:
    depth = _wrapper_depth(items)
    sections = defaultdict(list)
    for item in items:
        if len(item.parts) > depth:
            sections[item.parts[depth]].append(item)
    for name, inside in sections.items():
        if len(inside[0].parts) == depth + 1:
            yield from _at_depth(inside, depth)
        elif ARCHIVE_SUFFIX.search(name):
            yield from _at_depth(inside, _wrapper_depth(inside, depth + 1))
        else:
            yield from _at_depth(inside, depth + 1)


def _by_pattern(layout: str, items: Sequence[UploadEntry]) -> _Claims:
    strays = []
    site_folders: set[Parts] = set()
    for item in items:
        if found := _find(layout, item.parts):
            index, fields = found
            name, number = fields["name"], fields.get("id")
            owner = _Owner(name, f"{name} ({number})" if number else name)
            site_folders.update(item.parts[:end] for end in range(1, index + 1))
            yield item, owner, (fields["rest"], *item.parts[index + 1 :])
        else:
            strays.append(item)
    # Whatever lies beside the site's files is a submission of its own.
    top = _wrapper_depth(items)
    for item in strays:
        depth = sum(item.parts[: end + 1] in site_folders for end in range(len(item.parts)))
        yield from _at_depth([item], max(depth, top))


def _attempts(items: Sequence[UploadEntry]) -> _Claims:
    for item, owner, inner in _children(items):
        if found := _find("attempts", (owner.name,)):
            name, folder = found[1]["name"], owner.full_name.removesuffix(owner.name)
            yield item, _Owner(name, folder + name), (found[1]["rest"], *inner)
        else:
            yield item, owner, inner


def _by_path(end: int | None, items: Sequence[UploadEntry]) -> _Claims:
    depth = _wrapper_depth(items)
    for item in items:
        if item.parts[-1]:
            name = "/".join(item.parts[depth:end]) or item.parts[-1]
            yield item, _Owner(name, name), item.parts[-1:]


_CLAIMS: dict[str, Callable[[Sequence[UploadEntry]], _Claims]] = {
    "canvas": partial(_by_pattern, "canvas"),
    "moodle": partial(_by_pattern, "moodle"),
    "classroom": lambda items: _children(items, assignment_prefix(items)),
    "attempts": _attempts,
    "children": _children,
    "sections": _sections,
    "innermost": partial(_by_path, -1),
    "files": partial(_by_path, None),
}
