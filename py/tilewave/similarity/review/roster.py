"""Everyone who has been in a class or its archive, and the number that stands for each."""

import csv
import hashlib
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np

from tilewave.core.submissions import Submission
from tilewave.formats.tables.csv_writer import csv_chunks
from tilewave.similarity.intake.own_files import KEY_COLUMNS
from tilewave.similarity.review.blotting import Blotter
from tilewave.similarity.review.identity import PAST_ENDING

CLASS, PAST = "class", "past years"
_DIGITS = 4


class Roster:
    """Nobody is forgotten: whoever was renamed or left out may still be named in the code."""

    def __init__(self) -> None:
        self._people: dict[Submission, None] = {}
        self._paths: set[str] = set()
        # By group, and by a name or the texts of a submission.
        self._aliases: dict[tuple[str, str | frozenset[str]], str] = {}

    def add(self, people: Iterable[Submission], paths: Iterable[str] = ()) -> None:
        size = len(self._people), len(self._paths)
        self._people.update(dict.fromkeys(people))
        self._paths.update(paths)
        if size != (len(self._people), len(self._paths)):
            vars(self).pop("blotter", None)

    @cached_property
    def blotter(self) -> Blotter:
        return Blotter(list(self._people), self._paths)

    def aliases(self, people: Sequence[Submission], group: str) -> list[str]:
        """Return each one's "Person 1234": the one that their name, or else their work, had."""
        self.add(people)
        keys = [(x.name, frozenset(file.text for file in x.files)) for x in people]
        places: dict[str, int] = {}
        waiting = set(range(len(people)))
        for by in (0, 1):
            for place in sorted(waiting):
                alias = self._aliases.get((group, keys[place][by]))
                if alias and alias not in places and keys[place][by]:
                    places[alias] = place
                    waiting.remove(place)
        taken = set(self._aliases.values())
        for digits, place in sorted((_digits(people[x], group), x) for x in waiting):
            longer = (f"Person {digits[:size]}" for size in range(_DIGITS, len(digits)))
            alias = next(each for each in longer if each not in taken)
            places[alias] = place
            taken.add(alias)
        for alias, place in places.items():
            self._aliases.update({(group, key): alias for key in keys[place]})
        return sorted(places, key=places.__getitem__)

    def in_order(self, people: Sequence[Submission], group: str) -> list[Submission]:
        """Sort by alias. Unlike the order of the names, that tells nothing."""
        by_alias = dict(zip(self.aliases(people, group), people, strict=True))
        return [by_alias[alias] for alias in sorted(by_alias)]

    def read_key(self, text: str) -> None:
        """Give people the numbers that an earlier key gave them."""
        header, *lines = text.splitlines()
        # A spreadsheet may have saved it with another separator.
        for row in csv.reader(lines, delimiter=max(",;\t", key=header.count)):
            if len(row) == len(KEY_COLUMNS) and row[0].removeprefix("Person ").isdecimal():
                alias, name, group = row
                self._aliases[group, name] = self._aliases[group, name.removeprefix("'")] = alias


def key_chunks(aliases: Sequence[str], names: Sequence[str], n_current: int) -> Iterator[str]:
    """Yield the CSV that says who is who. The first `n_current` are the class."""
    rows = sorted(
        (alias, name, CLASS) if n < n_current else (alias, name.removesuffix(PAST_ENDING), PAST)
        for n, (alias, name) in enumerate(zip(aliases, names, strict=True))
    )
    return csv_chunks([dict(zip(KEY_COLUMNS, np.array(rows, object).T, strict=True))])


def _digits(person: Submission, group: str) -> str:
    """No classmate changes these, and a list of the class is not enough to work them out."""
    largest = max((file.text for file in person.files), key=lambda x: (len(x), x), default="")
    digest = hashlib.sha256("\0".join([group, person.name, largest]).encode(errors="replace"))
    return str(int.from_bytes(digest.digest()))[::-1].lstrip("0")
