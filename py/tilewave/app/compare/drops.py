"""What files that are dropped on the Compare tab are taken for."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tilewave.app.compare.example import EXAMPLE_TITLE
from tilewave.app.compare.inputs import CompareInputs, TitledUpload
from tilewave.app.wording import labelled_choices
from tilewave.core.submissions import Submission
from tilewave.host.files import UserFile
from tilewave.similarity.intake.grouping import Grouping, as_one_student, group_late
from tilewave.similarity.intake.layout_names import LAYOUTS
from tilewave.similarity.intake.own_files import HEAD_BYTES, own_kind


def is_review(path: str, file: UserFile, *, is_alone: bool) -> bool:
    """One inside a folder is only set aside. One that is damaged is known by its name."""
    name = path.lower()
    return "/" not in path and (
        (is_alone and name.startswith("review") and name.endswith(".json"))
        or own_kind(file.read(0, HEAD_BYTES)) == "review"
    )


def take_files(
    inputs: CompareInputs, role: str, opened: TitledUpload, answer: str | None, layout: str | None
) -> dict[str, Any] | None:
    """Take files for a role. Where something is unclear, change nothing and return a question.

    The teacher's reply comes back as `answer`, or as the argument that the question `sets`.
    """
    if role != "starter" and layout is None and (doubt := opened.upload.doubt):
        choices = {
            each: f"{LAYOUTS[each]} ({len(opened.upload.group(each)):,})"
            for each in (opened.upload.layout, doubt.other)
        }
        return {
            "title": "Who are the students?",
            "text": f"{doubt.reason} In brackets is the number of students that each way gives.",
            "answers": labelled_choices(choices),
            "sets": "layout",
        }
    if layout:
        opened = replace(opened, upload=replace(opened.upload, layout=layout))
    if role == "submissions":
        return take_submissions(inputs, opened, answer)
    inputs.add(role, opened)
    return None


def take_submissions(
    inputs: CompareInputs, opened: TitledUpload, answer: str | None
) -> dict[str, Any] | None:
    """Open a class or add to it."""
    grouping = inputs.grouping
    if grouping is None or answer == "replace":
        inputs.open_class(opened)
        return None
    late = group_late(opened.upload, inputs.opened["submissions"][0].upload, grouping.found)
    one = as_one_student(opened.upload)
    if answer == "one" and one:
        late = [one]
    elif answer is None and len(late) > 1 and inputs.title("submissions") == EXAMPLE_TITLE:
        inputs.open_class(opened)
        return None
    elif answer is None and (question := _ask_about(late, grouping, may_be_one=bool(one))):
        return question
    inputs.add_to_class(opened, late, joins_namesakes=answer != "apart")
    return None


def _ask_about(
    late: Sequence[Submission], grouping: Grouping, *, may_be_one: bool
) -> dict[str, Any] | None:
    """Return a question unless the work is there already, or is one new student's."""
    n_known = sum(grouping.namesake(each) is not None for each in late)
    if all(map(grouping.holds, late)) or (len(late) == 1 and not n_known):
        return None
    if len(late) == 1:
        title = "The class already has a student of this name."
        text = "Is this more of their work, or somebody else's?"
        answers = {"add": "Add to their work", "apart": "Add as another student"}
    else:
        title = "Is this late work, or another class?"
        text = (
            f"These files look like {len(late):,} submissions, and the class that is open has "
            f"{len(grouping.found):,}."
        )
        if n_known:
            text += f" It already has {n_known:,} of their names."
            text += " Adding joins the work of each such student."
        as_one = {"one": "Add as one student"} if may_be_one else {}
        answers = {"add": "Add to the class", **as_one, "replace": "Replace the class"}
    return {"title": title, "text": text, "answers": labelled_choices(answers)}
