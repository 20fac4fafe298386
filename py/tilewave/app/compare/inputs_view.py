"""The Compare tab's files and their grouping, as the page shows them before a run."""

import hashlib
from typing import Any

from tilewave.app.compare.inputs import ROLES, ClassSnapshot, CompareInputs, Privacy
from tilewave.app.wording import labelled_choices
from tilewave.core.errors import list_names
from tilewave.core.plurals import counted
from tilewave.core.submissions import Submission
from tilewave.similarity.intake.grouping import Grouping
from tilewave.similarity.intake.layout_names import LAYOUTS
from tilewave.similarity.intake.repeaters import repeaters
from tilewave.similarity.review.names import Names
from tilewave.similarity.review.roster import CLASS, PAST

_MAX_PATHS_LISTED = 8
_MAX_SKIPPED_LISTED = 500
_MAX_ASIDES_LISTED = 200


def describe_inputs(inputs: CompareInputs, privacy: Privacy) -> dict[str, Any]:
    """The digest "inputs" changes with whatever would change a result."""
    now = inputs.snapshot()
    names = now.names(privacy)
    everyone = [inputs.identify(each).name_digest for each in now.submissions]
    state = (
        now.titles,
        everyone,
        [len(x.files) for x in now.submissions],
        [file.text for file in now.starter],
    )
    return {
        "sources": {role: _summary(inputs, role, names) for role in inputs.opened},
        "grouping": inputs.grouping and _describe_class(inputs, inputs.grouping, now, names),
        "ready": bool(now.current),
        "inputs": hashlib.sha256(ascii(state).encode()).hexdigest(),
    }


def _summary(inputs: CompareInputs, role: str, names: Names) -> str:
    size = counted(sum(len(opened.upload.files) for opened in inputs.opened[role]), "file")
    if role == "archive":
        size = f"{counted(len(inputs.archive()), 'submission')}, {size}"
    return f"{names.prose(inputs.title(role))}: {size}"


def _describe_class(
    inputs: CompareInputs, grouping: Grouping, now: ClassSnapshot, names: Names
) -> dict[str, Any]:
    current = [*grouping.members()]
    groups: list[dict[str, Any]] = []
    repeating = set()
    past_aliases = now.aliases[len(now.current) :]
    in_result = {x.files: alias for x, alias in zip(inputs.archive(), past_aliases, strict=True)}
    for year, opened in zip(inputs.years, inputs.opened.get("archive", []), strict=True):
        past = [*year.members()]
        again = repeaters(current, past)
        repeating |= {current[place] for place in again.values()}
        tags = {past[place]: "Also in this class" for place in again}
        title = f"Past year {len(groups) + 1}: {names.prose(opened.title)}"
        aliases = [
            in_result.get(each.files) or inputs.roster.aliases([each], PAST)[0]
            for each in year.found
        ]
        groups.append({"title": title, **_describe_grouping(year, aliases, tags, now, names)})
    aliases = inputs.roster.aliases(grouping.found, CLASS)
    tags = dict.fromkeys(repeating, "Also in a past year")
    this = {"title": "This class", **_describe_grouping(grouping, aliases, tags, now, names)}
    return {
        "groups": [this, *groups],
        "layouts": labelled_choices(LAYOUTS),
        "locked": names.hidden,
        "asides": _describe_asides(inputs, now, names),
        **_describe_skipped(inputs, names),
    }


def _describe_grouping(
    grouping: Grouping, aliases: list[str], tags: dict[str, str], now: ClassSnapshot, names: Names
) -> dict[str, Any]:
    members, hidden = grouping.members(), names.hidden
    compared = {file for each in now.submissions for file in each.files}
    gone = {file for aside in now.asides for _, file in aside.held} - compared

    def row(index: int, submission: Submission) -> dict[str, Any]:
        included, name = index not in grouping.left_out, grouping.name(index)
        files = [file for file in submission.files if file not in gone]
        paths = [names.path(file.path, place) for place, file in enumerate(files)]
        more = len(paths) - _MAX_PATHS_LISTED
        note = "Left out" if not included else "Merged" if len(members[name]) > 1 else ""
        unread = "Partly readable" * submission.is_incomplete
        return {
            "index": index,
            "label": aliases[index] if hidden else submission.name,
            "name": aliases[members[name][0] if included else index] if hidden else name,
            "included": included,
            "files": ", ".join(paths[:_MAX_PATHS_LISTED]) + f" and {more:,} more" * (more > 0),
            "note": note or (unread if paths else "Nothing readable") or tags.get(name, ""),
        }

    rows = [row(*each) for each in enumerate(grouping.found)]
    return {
        "layout": grouping.layout,
        "counts": counted(len(members), "submission"),
        # In the order of the names, the rows would tell who is who.
        "rows": sorted(rows, key=lambda each: each["label"]) if hidden else rows,
    }


def _describe_asides(
    inputs: CompareInputs, now: ClassSnapshot, names: Names
) -> list[dict[str, Any]]:
    rows = []
    for place, aside in enumerate(now.asides):
        if place >= _MAX_ASIDES_LISTED and not aside.by_default:
            break
        holders = sorted(names.shown[n] for n in aside.holders if not aside.by_default)
        name = names.path(aside.name, place) if aside.is_one_text else aside.name.capitalize()
        rows.append(
            {
                "key": aside.key,
                "name": name,
                "reason": aside.reason + f" Held by {list_names(holders)}." * bool(holders),
                "is_aside": inputs.aside_choices.get(aside.key, aside.by_default),
            }
        )
    return rows


def _describe_skipped(inputs: CompareInputs, names: Names) -> dict[str, Any]:
    skipped = [
        (ROLES[role], each)
        for role, opened in inputs.opened.items()
        for one in opened
        for each in one.upload.skipped
    ]
    listed = [
        [source + names.path(each.path, place), names.prose(each.reason)]
        for place, (source, each) in enumerate(skipped[:_MAX_SKIPPED_LISTED])
    ]
    cut = f" (the first {len(listed):,} are listed)" * (len(skipped) > len(listed))
    return {
        "skipped": listed,
        "skipped_count": f"Skipped: {counted(len(skipped), 'item')}{cut}",
    }
