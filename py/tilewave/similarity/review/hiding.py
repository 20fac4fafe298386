"""A run whose names are hidden from the start, as the command and the library make it."""

from collections.abc import Sequence

from tilewave.core.submissions import Submission
from tilewave.similarity.result import CompareResult, renamed
from tilewave.similarity.review.names import HiddenNames, Names
from tilewave.similarity.review.roster import CLASS, PAST, Roster


def in_order_of_alias(roster: Roster, people: Sequence[Submission], group: str) -> list[Submission]:
    """Return people in an order that, unlike that of their names, tells nothing."""
    by_alias = dict(zip(roster.aliases(people, group), people, strict=True))
    return [by_alias[alias] for alias in sorted(by_alias)]


def hidden_names(
    roster: Roster,
    current: Sequence[Submission],
    past: Sequence[Submission],
    shows_comments: bool = False,
) -> HiddenNames:
    aliases = [*roster.aliases(current, CLASS), *roster.aliases(past, PAST)]
    return HiddenNames([*current, *past], aliases, roster, shows_comments)


def with_names_hidden(result: CompareResult, names: Names) -> CompareResult:
    hidden = renamed(result, names.shown)
    hidden.key = dict(zip(hidden.names, result.names, strict=True))
    hidden.warnings = tuple(map(names.prose, result.warnings))
    return hidden
