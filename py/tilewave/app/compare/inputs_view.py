"""The Compare tab's files and their grouping, as the page shows them before a run."""

import hashlib
from typing import Any

from tilewave.app.compare.inputs import ROLES, CompareInputs, Privacy
from tilewave.app.wording import labelled_choices
from tilewave.core.plurals import counted
from tilewave.core.submissions import Submission
from tilewave.similarity.intake.grouping import Grouping
from tilewave.similarity.intake.layouts import LAYOUTS
from tilewave.similarity.review.names import Names
from tilewave.similarity.review.roster import CLASS

_MAX_PATHS_LISTED = 8
_MAX_SKIPPED_LISTED = 500


def describe_inputs(inputs: CompareInputs, privacy: Privacy) -> dict[str, Any]:
    """The digest "inputs" changes with whatever would change a result."""
    now = inputs.snapshot()
    names = now.names(privacy)
    everyone = [inputs.identify(each).name_digest for each in now.submissions]
    state = (now.titles, everyone, [file.text for file in now.starter])
    return {
        "sources": {role: _summary(inputs, role, names) for role in inputs.opened},
        "grouping": inputs.grouping and _describe_grouping(inputs, inputs.grouping, names),
        "ready": bool(now.current),
        "inputs": hashlib.sha256(ascii(state).encode()).hexdigest(),
    }


def _summary(inputs: CompareInputs, role: str, names: Names) -> str:
    size = counted(sum(len(opened.upload.files) for opened in inputs.opened[role]), "file")
    if role == "archive":
        size = f"{counted(len(inputs.archive()), 'submission')}, {size}"
    return f"{names.prose(inputs.title(role))}: {size}"


def _describe_grouping(inputs: CompareInputs, grouping: Grouping, names: Names) -> dict[str, Any]:
    members, hidden = grouping.members(), names.hidden
    aliases = inputs.roster.aliases(grouping.found, CLASS)

    def row(index: int, submission: Submission) -> dict[str, Any]:
        included, name = index not in grouping.left_out, grouping.name(index)
        paths = [names.path(file.path, place) for place, file in enumerate(submission.files)]
        more = len(paths) - _MAX_PATHS_LISTED
        note = "Left out" if not included else "Merged" if len(members[name]) > 1 else ""
        unread = "Partly readable" * submission.is_incomplete
        return {
            "index": index,
            "label": aliases[index] if hidden else submission.name,
            "name": aliases[members[name][0] if included else index] if hidden else name,
            "included": included,
            "files": ", ".join(paths[:_MAX_PATHS_LISTED]) + f" and {more:,} more" * (more > 0),
            "note": note or (unread if paths else "Nothing readable"),
        }

    rows = [row(*each) for each in enumerate(grouping.found)]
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
        "layout": grouping.layout,
        "layouts": labelled_choices(LAYOUTS),
        "counts": counted(len(members), "submission"),
        # In the order of the names, the rows would tell who is who.
        "rows": sorted(rows, key=lambda each: each["label"]) if hidden else rows,
        "locked": hidden,
        "skipped": listed,
        "skipped_count": f"Skipped: {counted(len(skipped), 'item')}{cut}",
    }
