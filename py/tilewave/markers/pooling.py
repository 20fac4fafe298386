"""Several groups as one side of a comparison: `A+B` in the command, and a list in the library."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Self

import numpy as np

from tilewave.core.errors import InputError, list_names, require_choice
from tilewave.core.labels import UNLABELLED, Labels


class Pool(str):
    """The name of groups that were given as a list, and so need not be read from the name."""

    members: tuple[str, ...]

    @classmethod
    def of(cls, members: Iterable[object]) -> Self:
        names = tuple(dict.fromkeys(map(str, members)))
        if not names:
            raise InputError("An empty list names no group. Give at least one.")
        pool = cls(" + ".join(names))
        pool.members = names
        return pool


def pooled(labels: Labels, sides: Iterable[str]) -> tuple[Labels, list[str]]:
    """Return the labels with each pool among `sides` made one group, and the sides' names there."""
    known, names = set(labels.names), []
    # The side that each label was asked for in.
    side_of: dict[str, str] = {}
    for side in sides:
        members, name = _members(side, known), str(side)
        if len(members) == 1:
            (name,) = members
        elif name in known:
            name += " (pooled)"
        for member in members:
            if side_of.setdefault(member, name) != name:
                raise InputError(
                    f"Group {member!r} is in both {side_of[member]!r} and {name!r}. "
                    "A run can use it only once."
                )
        names.append(name)
    renamed = [side_of.get(name, name) for name in labels.names]
    if len(known) == len(renamed) and tuple(renamed) == labels.names:
        return labels, names
    code_of = {name: code for code, name in enumerate(dict.fromkeys(renamed))}
    # The extra item is where the code of an unlabelled cell, -1, points.
    codes = np.array([*map(code_of.get, renamed), UNLABELLED], np.int32)[labels.codes]
    return replace(labels, codes=codes, names=tuple(code_of)), names


def _members(side: str, known: Collection[str]) -> tuple[str, ...]:
    """A label is itself, whatever signs it holds. So is an unknown name, to be refused later."""
    if isinstance(side, Pool):
        for member in side.members:
            require_choice("group", member, known)
        return side.members
    if side in known:
        return (side,)
    readings = _readings(side.split("+"), known)
    if len(readings) > 1:
        first, second = map(list_names, readings)
        raise InputError(
            f"{side!r} could pool {first}, or {second}. Put the groups in another order, or "
            "spaces around each + that joins two."
        )
    return readings[0] if readings else (side,)


def _readings(pieces: list[str], known: Collection[str]) -> list[tuple[str, ...]]:
    """Return up to two ways to put the pieces between the signs together into labels."""
    ending_at: list[list[tuple[str, ...]]] = [[()]]
    for stop in range(1, len(pieces) + 1):
        found = []
        for start in range(stop):
            text = "+".join(pieces[start:stop])
            if (name := text if text in known else text.strip()) in known:
                found += [(*before, name) for before in ending_at[start]]
        ending_at.append(found[:2])
    return ending_at[-1]
