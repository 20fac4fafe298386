"""Joins the Compare tab's class to a review: who is in it, and how the teacher grouped it."""

from dataclasses import replace

from tilewave.app.compare.inputs import CompareInputs
from tilewave.core.plurals import counted
from tilewave.core.submissions import SourceFile
from tilewave.similarity.intake.grouping import Grouping
from tilewave.similarity.intake.layouts import LAYOUTS
from tilewave.similarity.review.class_list import ClassList
from tilewave.similarity.review.saved_grouping import SavedGrouping, saved_grouping


def class_list(inputs: CompareInputs, grouping: Grouping | None = None) -> ClassList:
    grouping = grouping or inputs.grouping
    if grouping is None:
        return ClassList(Grouping("", []))
    readings = _readings(inputs, "submissions"), _readings(inputs, "archive")
    return ClassList(grouping, inputs.archive(), *readings, inputs.course.members)


def grouping_of(inputs: CompareInputs, members: ClassList | None = None) -> SavedGrouping:
    if inputs.grouping is None or not (members or _is_edited(inputs)):
        return SavedGrouping()
    return saved_grouping(inputs.grouping, _recognised(inputs), members or class_list(inputs))


def restore_grouping(inputs: CompareInputs, saved: SavedGrouping) -> str | None:
    """Say what was restored, or return None for another class. The page's own changes stay."""
    if not saved.is_edited or not class_list(inputs).is_same_class(saved.classmates):
        return None
    restored = []
    if saved.layout in LAYOUTS and saved.layout != _recognised(inputs) and not _is_edited(inputs):
        inputs.choose_layout(saved.layout)
        restored.append("the layout")
    grouping = inputs.grouping
    assert grouping
    unedited = class_list(inputs, Grouping(grouping.layout, grouping.found))
    if n_edited := saved.apply(grouping, unedited):
        restored.append(f"your changes to {counted(n_edited, 'submission')}")
    return f"Restored {' and '.join(restored)}." if restored else ""


def _recognised(inputs: CompareInputs) -> str:
    return inputs.opened["submissions"][0].upload.layout


def _is_edited(inputs: CompareInputs) -> bool:
    grouping = inputs.grouping
    assert grouping
    return bool(grouping.renamed or grouping.left_out) or grouping.layout != _recognised(inputs)


def _readings(inputs: CompareInputs, role: str) -> list[list[SourceFile]]:
    return [
        [replace(x.source, path="/".join(x.parts)) for x in opened.upload.items if x.source]
        for opened in inputs.opened.get(role, [])
    ]
