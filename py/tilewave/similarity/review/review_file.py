"""The file that keeps a review (docs/formats.md).

Every version of the file that was ever written must go on opening.
"""

import json
import re
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from tilewave.core.errors import InputError
from tilewave.formats.text import decode
from tilewave.similarity.review.identity import Identity
from tilewave.similarity.review.marks import MARKS, Pair, Review, Verdict
from tilewave.similarity.review.saved_grouping import Person, SavedGrouping

FORMAT = "tilewave-review"
VERSION = 2
MAX_FILE_BYTES = 64 << 20
_DIGEST = re.compile("[0-9a-f]{64}")


def review_json(
    review: Review,
    pairs: Iterable[Pair],
    grouping: SavedGrouping,
    *,
    with_names: bool,
    indent: int | None = 2,
) -> str:
    def side(who: Identity) -> dict[str, Any]:
        return {
            "content_digest": who.content_digest,
            "name_digest": who.name_digest,
            "name": who.name if with_names else None,
            **_given(may_be_renamed=who.may_be_renamed or None),
        }

    def entry(pair: Pair) -> dict[str, Any]:
        verdict, (a, b) = review.verdicts[pair], map(side, pair)
        when = _given(marked=verdict.marked and verdict.marked.isoformat())
        return {"a": a, "b": b, "mark": verdict.mark, "note": verdict.note, **when}

    def grouped(saved: SavedGrouping) -> dict[str, Any]:
        # In the order of the names, the list would tell who is who.
        order = sorted(range(len(saved.people)), key=lambda n: saved.people[n].who)
        places: dict[int | None, int] = {old: new for new, old in enumerate(order)}
        people = [
            side(each.who)
            | _given(
                left_out=each.left_out or None,
                renamed=each.renamed if with_names else None,
                merged_with=places.get(each.merged_with),
            )
            for each in map(saved.people.__getitem__, order)
        ]
        return {"layout": saved.layout, "people": people}

    content = {
        "format": FORMAT,
        "version": VERSION,
        "pairs": [*map(entry, pairs)],
        **grouped(grouping),
        "set_aside": grouping.set_aside,
        "past_years": [*map(grouped, grouping.past_years)],
    }
    return json.dumps(content, indent=indent) + "\n"


def read_review(data: bytes) -> tuple[Review, SavedGrouping]:
    """Read a saved review whole, or refuse it."""
    remedy = "Choose a file written by “Save review”."
    try:
        content = json.loads(decode(data))
    except (ValueError, RecursionError) as error:
        raise InputError(f"This is not a review, or it is damaged. {remedy}") from error
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise InputError(f"This is not a Tilewave review. {remedy}")
    version = content.get("version")
    if isinstance(version, int) and version > VERSION:
        raise InputError(
            f"This review has format version {version}, and this Tilewave reads up to version "
            f"{VERSION}. Update Tilewave to open it."
        )
    try:
        _require(version in (1, VERSION) and isinstance(content["pairs"], list))
        grouping = SavedGrouping() if version == 1 else _read_grouping(content)
        entries = [
            (_read_side(x["a"], version == 1), _read_side(x["b"], version == 1), _read_verdict(x))
            for x in content["pairs"]
        ]
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        raise InputError("This review is damaged. Open another copy of it.") from error
    # Of its class, version 1 knows only those who are in a pair.
    classmates = grouping.classmates or frozenset(who for a, b, _ in entries for who in (a, b))
    review = Review()
    for a, b, verdict in entries:
        review.add(a, b, verdict, classmates)
    return review, grouping


def _read_verdict(entry: Any) -> Verdict:
    _require(entry["mark"] in MARKS and isinstance(entry["note"], str))
    marked = datetime.fromisoformat(entry["marked"]) if "marked" in entry else None
    _require(marked is None or marked.tzinfo is not None)
    return Verdict(entry["mark"], entry["note"], marked)


def _read_grouping(content: Any) -> SavedGrouping:
    _require(isinstance(content["layout"], str | None) and isinstance(content["people"], list))
    people = [
        Person(_read_side(x), x.get("left_out", False), x.get("renamed"), x.get("merged_with"))
        for x in content["people"]
    ]
    for each in people:
        _require(isinstance(each.left_out, bool) and isinstance(each.renamed, str | None))
        _require(isinstance(each.merged_with, int | None))
        _require(0 <= (each.merged_with or 0) < len(people))
    set_aside = content.get("set_aside", {})
    _require(isinstance(set_aside, dict) and all(isinstance(x, bool) for x in set_aside.values()))
    years = [*map(_read_grouping, content.get("past_years", ()))]
    return SavedGrouping(content["layout"], people, set_aside, years)


def _read_side(side: Any, is_version_1: bool = False) -> Identity:
    digests, name = (side["content_digest"], side["name_digest"]), side["name"]
    _require(all(map(_DIGEST.fullmatch, digests)) and isinstance(name, str | None))
    return Identity(*digests, name, may_be_renamed=is_version_1 or "may_be_renamed" in side)


def _given(**values: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}


def _require(holds: bool) -> None:
    if not holds:
        raise ValueError
