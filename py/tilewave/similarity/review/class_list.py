"""Finds the people of a review in a class whose files or grouping may have changed since.

A wrong match would put a mark on somebody else, so whoever cannot be told for sure is not found.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import combinations

from tilewave.core.submissions import SourceFile, Submission
from tilewave.similarity.intake.grouping import Grouping
from tilewave.similarity.review.identity import (
    PAST_ENDING,
    Identity,
    content_digest,
    identify,
    sha256,
)

# The class as it was when a mark was set.
Classmates = frozenset[Identity]

_NOTHING = content_digest([])
_BOUNDARY = re.compile(r"(?<![^\W_])|(?![^\W_])")
# The next assignment has the same names, so only the work says that a class is the same.
_LEAST_SHARE_OF_WORK = 0.25


@dataclass(frozen=True, eq=False)
class _Member:
    """`names` are those that its parts have in the files, and `typed` is the one that is shown."""

    identity: Identity
    names: Sequence[str]
    typed: str
    files: Sequence[SourceFile]
    texts: frozenset[str]
    is_past: bool


class ClassList:
    """A class in one grouping, and its past years.

    Args:
        grouping: The class.
        past: The past years' submissions.
        uploads: The files of each of the class's uploads, under their whole paths.
        past_uploads: The same for the past years.
        earlier: Whoever is known to have been in this class.
        unowned: What is compared after the class, though it is no student's.

    Attributes:
        compared: The submissions of a run, in its order. Renaming one does not change it.
        people: Those of `grouping.found`, left out or not.
    """

    def __init__(
        self,
        grouping: Grouping,
        past: Sequence[Submission] = (),
        uploads: Sequence[Sequence[SourceFile]] = (),
        past_uploads: Sequence[Sequence[SourceFile]] = (),
        earlier: Iterable[Identity] = (),
        unowned: Iterable[Submission] = (),
    ) -> None:
        found, known = grouping.found, cache(identify)

        def member(work: Submission, names: Sequence[str], is_past: bool = False) -> _Member:
            identity = known(replace(work, name=names[0]))
            texts = frozenset(file.text for file in work.files)
            return _Member(identity, names, work.name, work.files, texts, is_past)

        parts = ([found[n].name for n in places] for places in grouping.members().values())
        compared = [*map(member, grouping.submissions(), parts)]
        compared += (member(each, [each.name]) for each in unowned)
        compared += (member(each, [each.name + PAST_ENDING], True) for each in past)
        left_out = [member(found[n], [found[n].name]) for n in sorted(grouping.left_out)]
        self.compared = [each.identity for each in compared]
        self.people = [known(each) for each in found]
        self.classmates: Classmates = frozenset(self.people)
        self._members = [*compared, *left_out]
        self._uploads = {False: uploads, True: past_uploads}
        own = [*earlier, *self.people, *(x.identity for x in compared if not x.is_past)]
        self._works = {digest for x in own for digest in (x.content_digest, x.utf8_digest)}
        paths = (file.path.lower() for each in found for file in each.files)
        self._has_r_markdown = any(path.endswith((".rmd", ".qmd")) for path in paths)
        self.find, self.is_same_class = cache(self._find), cache(self._is_same_class)
        self._named = cache(self._find_named)

    def _is_same_class(self, classmates: Classmates) -> bool:
        works = {each.content_digest for each in classmates} - {_NOTHING}
        enough = max(1, _LEAST_SHARE_OF_WORK * min(len(works), len(self.people)))
        # Version 1 has digests of whole R Markdown documents, of which only the code is read now.
        has_only_names = self._has_r_markdown and all(x.may_be_renamed for x in classmates)
        if has_only_names and 2 * sum(bool(self._named(x)) for x in classmates) > len(classmates):
            return True
        return len(works & self._works) >= enough or (
            sum(x in self._works or (x, False) in self._folders for x in works) >= enough
        )

    def _find(self, who: Identity, classmates: Classmates) -> Identity | None:
        """Return who someone is now. Names count before work, which a copy has too."""
        named = self._named(who)
        found = [x for x in named if x.identity.has_work_of(who)]
        if current := [x for x in named if not x.is_past and x.identity in self.compared]:
            # An older attempt that was unticked gives way to the one that now has its name.
            found = [x for x in found if x.identity in self.compared]
        if not found and self.is_same_class(classmates):
            current = current or [x for x in named if not x.is_past]
            found = [x for x in current if not self._took_the_name(x, who, classmates)]
        found = found[:1] or self._regrouped(who, classmates)
        if not found and not named:
            found = self._renamed(who, classmates)
        return found[0].identity if len(found) == 1 else None

    def may_be_a_copy(self, who: Identity, classmates: Classmates) -> bool:
        """Version 1 cannot tell a name that was typed from a student who left a copy behind."""
        if not who.may_be_renamed or self._named(who) or self._regrouped(who, classmates):
            return False
        return any(map(self._named, classmates))

    def _find_named(self, who: Identity) -> list[_Member]:
        by_files = [x for x in self._members if any(map(who.is_called, x.names))]
        typed = [
            x
            for x in self._members
            if (who.may_be_renamed or not x.is_past) and who.is_called(x.typed)
        ]
        return typed + by_files if who.may_be_renamed else by_files + typed

    def _took_the_name(self, member: _Member, who: Identity, classmates: Classmates) -> bool:
        """The second of two namesakes gets the plain name when the first has left."""
        others = (x for x in classmates if x != who and member.identity.has_work_of(x))
        return any(not self._named(other) for other in others)

    def _regrouped(self, who: Identity, classmates: Classmates) -> list[_Member]:
        """Return the owners of the files that, under another grouping, had this name and work."""
        owners: dict[_Member, None] = {}
        for is_past in (False, True):
            ending = PAST_ENDING * is_past
            endings = {ending, ""} if who.may_be_renamed else {ending}
            for files in self._folders.get((who.content_digest, is_past), ()):
                path = files[0].path
                starts = [
                    start
                    for start, stop in combinations(_boundaries(path), 2)
                    if any(who.is_called(path[start:stop] + each) for each in endings)
                ]
                if starts:
                    found = self._owners(files, is_past)
                    # A file "ann.py" in Bob's folder is not Ann's submission.
                    above = path[: starts[0]]
                    owners |= {x: None for x in found if not _is_named_in(above, x)}
        # Whoever was there beside them, with the same work as now, is somebody else.
        others = classmates - {who} if who in classmates else ()
        return [x for x in owners if x.identity not in others]

    def _owners(self, files: Sequence[SourceFile], is_past: bool) -> list[_Member]:
        texts = {file.text for file in files}
        holders = [x for x in self._members if x.is_past == is_past and x.texts & texts]
        paths = {file.path for file in files}
        owners = [x for x in holders if any(file.origin in paths for file in x.files)]
        # Of a student's identical files, a submission has only one.
        return owners or [x for x in holders if any(_is_named_in(path, x) for path in paths)]

    def _renamed(self, who: Identity, classmates: Classmates) -> list[_Member]:
        """Work alone counts if the name was typed, or the whole class has other names now."""
        alike = [x for x in self._members if x.identity.has_work_of(who)]
        twins = [x for x in classmates if x != who and x.content_digest == who.content_digest]
        if not alike or who.content_digest == _NOTHING or not all(map(self._named, twins)):
            return []
        if not who.may_be_renamed and any(map(self._named, classmates)):
            return []
        others = classmates - {who}
        return [
            x for x in alike if not any(y.is_called(z) for y in others for z in (*x.names, x.typed))
        ]

    @cached_property
    def _folders(self) -> dict[tuple[str, bool], list[list[SourceFile]]]:
        """Return the files whose paths begin alike, by their joint digest and whether past.

        Whatever the layout was, a submission's files were such a set.
        """
        folders, digest = defaultdict(list), cache(sha256)
        for is_past, uploads in self._uploads.items():
            for group in {group for files in uploads for group in _by_beginning(files)}:
                key = content_digest({digest(file.text) for file in group})
                folders[key, is_past].append(list(group))
        return dict(folders)


def _by_beginning(files: Collection[SourceFile]) -> Iterator[tuple[SourceFile, ...]]:
    groups = defaultdict(list)
    for file in files:
        for stop in _boundaries(file.path):
            groups[file.path[:stop]].append(file)
    return map(tuple, groups.values())


def _boundaries(path: str) -> list[int]:
    """Return the places where a name within a path may begin or end."""
    return [found.start() for found in _BOUNDARY.finditer(path)]


def _is_named_in(path: str, member: _Member) -> bool:
    names = (name.removesuffix(PAST_ENDING) for name in member.names)
    return any(
        x in path and re.search(rf"(?<![^\W_]){re.escape(x)}(?![^\W_])", path) for x in names
    )
