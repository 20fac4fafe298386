"""The teacher's changes to a class's grouping, as a review keeps them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from tilewave.core.submissions import Submission
from tilewave.similarity.intake.grouping import Grouping
from tilewave.similarity.review.class_list import ClassList, Classmates
from tilewave.similarity.review.identity import Identity


@dataclass(frozen=True)
class Person:
    """`merged_with` is the place of another person, and serves where `renamed` is withheld."""

    who: Identity
    left_out: bool = False
    renamed: str | None = None
    merged_with: int | None = None

    @property
    def is_edited(self) -> bool:
        return self != Person(self.who)


@dataclass(frozen=True)
class SavedGrouping:
    """There is a `layout` only if the teacher chose another than the one recognised.

    `set_aside` has the teacher's choices on files that may be nobody's work, by their keys.
    """

    layout: str | None = None
    people: Sequence[Person] = ()
    set_aside: Mapping[str, bool] = field(default_factory=dict)
    past_years: Sequence["SavedGrouping"] = ()

    @property
    def is_edited(self) -> bool:
        parts: list[Person | SavedGrouping] = [*self.people, *self.past_years]
        return bool(self.layout or self.set_aside) or any(each.is_edited for each in parts)

    @property
    def classmates(self) -> Classmates:
        return frozenset(each.who for each in self.people)

    def apply(self, grouping: Grouping, unedited: ClassList) -> int:
        """Make these edits where `grouping` has none, and return how many people that changed.

        `unedited` lists the same submissions as they were found.
        """
        places = {who: place for place, who in enumerate(unedited.people)}
        classmates, before = self.classmates, {*grouping.renamed, *grouping.left_out}

        def place_of(person: Person) -> int | None:
            now = unedited.find(person.who, classmates)
            return places.get(now) if now else None

        for person in self.people:
            if person.is_edited and (place := place_of(person)) is not None and place not in before:
                name = person.renamed
                if name is None and person.merged_with is not None:
                    first = place_of(self.people[person.merged_with])
                    name = None if first is None else grouping.name(first)
                grouping.edit(place, name, not person.left_out)
        return len({*grouping.renamed, *grouping.left_out} - before)


def saved_grouping(
    grouping: Grouping, recognised: str, identify: Callable[[Submission], Identity]
) -> SavedGrouping:
    merges = {n: first for first, *others in grouping.members().values() for n in others}
    renames = {n: name for n, name in grouping.renamed.items() if name != grouping.found[n].name}
    people = [
        Person(who, n in grouping.left_out, renames.get(n), merges.get(n))
        for n, who in enumerate(map(identify, grouping.found))
    ]
    return SavedGrouping(None if grouping.layout == recognised else grouping.layout, people)
