"""Tells whose each file is."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from tilewave.core.submissions import SourceFile, Submission
from tilewave.similarity.intake import course_sites
from tilewave.similarity.intake.asides import is_knitted
from tilewave.similarity.intake.entries import Parts, UploadEntry, unpacked, wrapper_depth
from tilewave.similarity.intake.file_names import doubt_of_file_names, students_named
from tilewave.similarity.intake.nesting import (
    Doubt,
    doubt_of_mixed_folder,
    is_late,
    is_section,
    outer_folders,
    person_key,
    recognise_nesting,
    stem_of,
    without_folder,
)
from tilewave.similarity.intake.screening import may_be_work

_ATTEMPT = re.compile(
    r"(?P<name>.+?)[ _-]+(?P<rest>attempt[ _-]?\d.*|(late|resubmission)(\.\w+)?)", re.IGNORECASE
)
_NOT_AN_ASSIGNMENT = re.compile(r"(student|sub|submission|user|team|group)-", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class _Owner:
    """`full_name` is unique, and is shown only if another student has the same `name`."""

    name: str
    full_name: str


# An item, whose it is, and its path within that submission.
_Claims = Iterator[tuple[UploadEntry, _Owner, Parts]]


def recognise(items: Sequence[UploadEntry], otherwise: str) -> tuple[str, Doubt | None]:
    """Return the layout that the names show, and any reason to think of another."""
    if site := course_sites.recognise_site(items):
        return site, None
    layout, doubt = recognise_nesting(items, otherwise)
    if layout != "children":
        return layout, doubt
    names = _stems(_children(items)).values()
    doubt = doubt or doubt_of_mixed_folder(items) or doubt_of_file_names({*names})
    if any(_ATTEMPT.fullmatch(owner.name) for _, owner, _ in _children(items)):
        return "attempts", doubt
    return "classroom" if assignment_prefix(items) else layout, doubt


def group(items: Sequence[UploadEntry], layout: str) -> list[Submission]:
    """Return the submissions in order of name. A student's identical files count once."""
    return _submissions(_CLAIMS[layout](items))


def group_by_top(items: Sequence[UploadEntry]) -> list[Submission]:
    """Return a submission for each outermost file or folder, which is never a wrapper here."""
    return _submissions(_at_depth(items, 0))


def is_named_by_site(items: Sequence[UploadEntry], layout: str) -> bool:
    paths = [x.parts for x in items if x.source and not course_sites.is_index(layout, x.parts)]
    if layout == "attempts":
        return all(any(map(_ATTEMPT.fullmatch, parts)) for parts in paths)
    return layout in course_sites.PATTERNS and all(course_sites.site_name(layout, x) for x in paths)


def _submissions(claims: _Claims) -> list[Submission]:
    texts: dict[_Owner, dict[str, SourceFile]] = defaultdict(dict)
    unread = defaultdict(list)
    for item, owner, inner in claims:
        own = texts[owner]
        if item.source:
            path = "/".join(filter(None, inner)) or item.parts[-1]
            file = replace(item.source, path=path, origin="/".join(item.parts))
            own.setdefault(file.text, file)
        elif may_be_work(item.parts[-1]):
            unread[owner].append("/".join(filter(None, inner)) or item.parts[-1])
    uses = Counter(owner.name for owner in texts)
    submissions: dict[str, Submission] = {}
    for owner, own in texts.items():
        name = owner.name if uses[owner.name] == 1 else owner.full_name
        while name in submissions:
            name += "′"
        # A knitted page is often too long to read, and is not missed.
        files = tuple(own.values())
        is_incomplete = any(not is_knitted(SourceFile(x, ""), files) for x in unread[owner])
        submissions[name] = Submission(name, files, is_incomplete)
    return [submissions[name] for name in sorted(submissions)]


def assignment_prefix(items: Sequence[UploadEntry]) -> str:
    """Return the "lab-1-" of lab-1-ann/ and lab-1-bob/, or else nothing."""
    claims = _at_depth(items, wrapper_depth(items))
    folders = {owner.name for _, owner, inner in claims if inner}
    shared = os.path.commonprefix(list(folders))  # noqa: RUF071 (these are names, not paths)
    prefix = shared[: shared.rfind("-") + 1]
    users = [folder.removeprefix(prefix) for folder in folders]
    are_names = len(users) > 1 and all(len(user) > 1 and not user.isdigit() for user in users)
    return prefix if are_names and not _NOT_AN_ASSIGNMENT.fullmatch(prefix) else ""


def _at_depth(items: Sequence[UploadEntry], depth: int, prefix: str = "") -> _Claims:
    """A folder of late work holds students, who may be outside it too."""
    for item in items:
        parts = item.parts[depth:]
        # late.zip may hold late/.
        while len(parts) > 1 and is_late(parts[0]):
            parts = parts[1:]
        if parts and parts[0]:
            name = unpacked(parts[0])
            folders = (folder for folder in item.parts[:depth] if not is_late(folder))
            yield item, _Owner(name.removeprefix(prefix), "/".join((*folders, name))), parts[1:]


def _came_late(item: UploadEntry) -> bool:
    return any(map(is_late, item.parts[:-1]))


def _with_late_work(
    claims: _Claims, is_extra: Callable[[UploadEntry], bool] = _came_late
) -> _Claims:
    """Give late work to the one student of its name, in its section if it is in one."""
    late = []
    owners = defaultdict(set)
    for item, owner, inner in claims:
        key = person_key(owner.name, is_file=not inner)
        if is_extra(item):
            late.append((key, item, owner, inner))
        else:
            owners[key].add(owner)
            yield item, owner, inner
    for key, item, owner, inner in late:
        folder = "".join(owner.full_name.rpartition("/")[:2])
        known = [x for x in owners[key] if x.full_name.startswith(folder) or "/" not in x.full_name]
        yield item, known[0] if len(known) == 1 else owner, inner


def _by_stem(claims: _Claims) -> _Claims:
    """ann.c, ann.h and ann/ side by side are one student, unless that leaves no class."""
    listed = [(claim, _stem_owner(*claim[1:])) for claim in claims]
    owners = defaultdict(set)
    for (_, owner, _), joined in listed:
        owners[joined].add(owner)
    for (item, owner, inner), joined in listed:
        yield item, joined if len(owners[joined]) > 1 and len(owners) > 1 else owner, inner


def _stem_owner(owner: _Owner, inner: Parts) -> _Owner:
    stem = stem_of(owner.name, is_file=not inner)
    return _Owner(stem, owner.full_name.removesuffix(owner.name) + stem)


def _children(items: Sequence[UploadEntry], prefix: str = "") -> _Claims:
    return _with_late_work(_by_stem(_at_depth(items, wrapper_depth(items), prefix)))


def _stems(claims: _Claims) -> dict[_Owner, str]:
    return {
        owner: stem_of(owner.name, is_file=not inner)
        for item, owner, inner in claims
        if item.source
    }


def _by_file_name(items: Sequence[UploadEntry]) -> _Claims:
    claims = list(_children(items))
    stems = _stems(iter(claims))
    students = students_named({*stems.values()})
    for item, owner, inner in claims:
        name = students[stems[owner]] if owner in stems else owner.name
        yield item, _Owner(name, name), (owner.name, *inner)


def _sections(items: Sequence[UploadEntry]) -> _Claims:
    for inside, _, inner in outer_folders(items):
        yield from _by_stem(_at_depth(inside, inner))


def _exercises(items: Sequence[UploadEntry]) -> _Claims:
    owners: dict[str, _Owner] = {}
    for inside, folders, inner in outer_folders(items):
        for item, owner, path in _at_depth(inside, inner):
            own = without_folder(owner.name, "".join(folders[-1:]))
            key = "/".join([*filter(is_section, folders), person_key(own, is_file=not path)])
            student = owners.setdefault(key, _Owner(stem_of(own, is_file=not path), key))
            yield item, student, (*folders, *(path or [owner.name]))


def _site(site: str, items: Sequence[UploadEntry]) -> _Claims:
    def is_extra(item: UploadEntry) -> bool:
        """Moodle numbers people anew for a late assignment. Elsewhere the numbers decide."""
        is_stray = not course_sites.site_name(site, item.parts)
        return is_stray or (site == "moodle" and _came_late(item))

    return _with_late_work(_by_site(site, items), is_extra)


def _by_site(site: str, items: Sequence[UploadEntry]) -> _Claims:
    strays = []
    site_folders: set[Parts] = set()
    real_names = course_sites.real_names(site, items)
    for item in items:
        if found := course_sites.site_name(site, item.parts):
            fields = found.fields
            name, account = real_names.get(fields["name"], (fields["name"], fields["id"]))
            owner = _Owner(name or account, f"{name} ({account})" if account else name)
            site_folders.update(item.parts[:end] for end in range(1, found.index + 1))
            when = fields["when"] + fields["receipt"]
            yield item, owner, (when, fields["rest"], *item.parts[found.index + 1 :])
            if fields["receipt"] and item.source and (text := course_sites.typed(item.source.text)):
                typed = replace(item, source=replace(item.source, text=text))
                yield typed, owner, (fields["when"], "typed.txt")
        elif not course_sites.is_index(site, item.parts):
            strays.append(item)
    # Whatever lies beside the site's files is a submission of its own.
    top = wrapper_depth(items)
    for item in strays:
        depth = sum(item.parts[: end + 1] in site_folders for end in range(len(item.parts)))
        yield from _at_depth([item], max(depth, top))


def _attempts(items: Sequence[UploadEntry]) -> _Claims:
    for item, owner, inner in _at_depth(items, wrapper_depth(items)):
        if found := _ATTEMPT.fullmatch(owner.name):
            name, folder = found["name"], owner.full_name.removesuffix(owner.name)
            yield item, _Owner(name, folder + name), (found["rest"], *inner)
        else:
            yield item, owner, inner


def _by_path(end: int | None, items: Sequence[UploadEntry]) -> _Claims:
    depth = wrapper_depth(items)
    for item in items:
        if item.parts[-1]:
            name = "/".join(item.parts[depth:end]) or item.parts[-1]
            yield item, _Owner(name, name), item.parts[-1:]


_CLAIMS: dict[str, Callable[[Sequence[UploadEntry]], _Claims]] = {
    **{site: partial(_site, site) for site in course_sites.PATTERNS},
    "classroom": lambda items: _children(items, assignment_prefix(items)),
    "attempts": lambda items: _with_late_work(_by_stem(_attempts(items))),
    "children": _children,
    "sections": lambda items: _with_late_work(_sections(items)),
    "exercises": lambda items: _with_late_work(_exercises(items)),
    "names": _by_file_name,
    "innermost": partial(_by_path, -1),
    "files": partial(_by_path, None),
}
