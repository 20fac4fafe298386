"""Tells whose work is in files that come after the rest of the class."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from tilewave.core.submissions import Submission
from tilewave.similarity.intake import layouts
from tilewave.similarity.intake.upload import Upload


def group_late(late: Upload, first: Upload, known: Sequence[Submission]) -> list[Submission]:
    """Group `late` as the class in `first` is named. `known` is that class's submissions."""
    if layouts.is_named_by_site(late.items, first.layout):
        return late.group(first.layout)
    found = late.group()
    # A folder of main.py and util.py is one student's if the others' are called so too.
    uses = Counter(part for each in known for part in _parts(each))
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


def _parts(submission: Submission) -> set[str]:
    return {part for file in submission.files for part in file.path.split("/")}
