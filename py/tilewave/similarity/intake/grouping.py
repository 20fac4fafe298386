"""A class by one layout, with the teacher's changes to it and the work that came late."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

from tilewave.core.submissions import Submission
from tilewave.similarity.intake import layouts
from tilewave.similarity.intake.repeaters import spellings
from tilewave.similarity.intake.upload import Upload


@dataclass
class Grouping:
    """Submissions that are given one name become one."""

    layout: str
    found: list[Submission]
    renamed: dict[int, str] = field(default_factory=dict)
    left_out: set[int] = field(default_factory=set)

    def edit(self, index: int, name: str | None, included: bool | None) -> None:
        if name is not None:
            self.renamed[index] = name.strip() or self.found[index].name
        if included is not None:
            (self.left_out.discard if included else self.left_out.add)(index)

    def name(self, index: int) -> str:
        return self.renamed.get(index, self.found[index].name)

    def namesake(self, late: Submission) -> int | None:
        """Return the place of the student who may have handed this in."""
        names = [*(own.name for own in self.found), *self.renamed.values()]
        places = [*range(len(self.found)), *self.renamed]
        if late.name in names:
            return places[names.index(late.name)]
        wanted = spellings(late.name)
        alike = {n for n, name in zip(places, names, strict=True) if wanted & spellings(name)}
        return alike.pop() if len(alike) == 1 else None

    def holds(self, late: Submission) -> bool:
        index = self.namesake(late)
        return index is not None and _joined(self.found[index], late) == self.found[index]

    def add(self, late: Submission, *, joins_namesake: bool) -> None:
        if joins_namesake and (index := self.namesake(late)) is not None:
            self.found[index] = _joined(self.found[index], late)
            return
        taken = {*(each.name for each in self.found), *self.renamed.values()}
        while late.name in taken:
            late = replace(late, name=f"{late.name}′")
        self.found.append(late)

    def members(self) -> dict[str, list[int]]:
        """Return the places in `found` of each submission's parts, its namesake's first."""
        merged: dict[str, list[int]] = {}
        for index in range(len(self.found)):
            if index not in self.left_out:
                merged.setdefault(self.name(index), []).append(index)
        return {
            name: sorted(places, key=lambda index: self.found[index].name != name)
            for name, places in merged.items()
        }

    def submissions(self) -> list[Submission]:
        parts = {name: [self.found[n] for n in places] for name, places in self.members().items()}
        return [
            Submission(name, sum((s.files for s in own), ()), any(s.is_incomplete for s in own))
            for name, own in parts.items()
        ]


def group_late(late: Upload, first: Upload, known: Sequence[Submission]) -> list[Submission]:
    """Group `late` as the class in `first` is named. `known` is that class's submissions."""
    if layouts.is_named_by_site(late.items, first.layout):
        return late.group(first.layout)
    found = late.group()
    # A folder of main.py and util.py is one student's if the others' are called so too.
    parts = ({part for file in each.files for part in file.path.split("/")} for each in known)
    uses = Counter(chain.from_iterable(parts))
    one = as_one_student(late)
    if one and any(uses[each.name] > 1 for each in found):
        found = [one]
    prefix = layouts.assignment_prefix(first.items) * (first.layout == "classroom")
    return [replace(each, name=each.name.removeprefix(prefix) or each.name) for each in found]


def as_one_student(late: Upload) -> Submission | None:
    """Return all the files as one submission, unless they cannot be one."""
    files = [item.parts for item in late.items if item.source]
    are_distinct = len({parts[-1] for parts in files}) == len(files)
    if not are_distinct or len({parts[0] for parts in files}) > 1:
        return None
    return layouts.group_by_top(late.items)[0]


def _joined(own: Submission, late: Submission) -> Submission:
    texts = {file.text for file in own.files}
    files = (*own.files, *(file for file in late.files if file.text not in texts))
    return Submission(own.name, files, own.is_incomplete or late.is_incomplete)
