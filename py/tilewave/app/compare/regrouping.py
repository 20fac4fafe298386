"""Joins the Compare tab's class to a review: who is in it, and how the teacher grouped it."""

from collections.abc import Sequence
from dataclasses import replace

from tilewave.app.compare.inputs import CompareInputs, TitledUpload
from tilewave.core.plurals import counted
from tilewave.core.submissions import SourceFile, Submission
from tilewave.similarity.intake.grouping import Grouping
from tilewave.similarity.intake.layout_names import LAYOUTS
from tilewave.similarity.review.class_list import ClassList
from tilewave.similarity.review.saved_grouping import SavedGrouping, saved_grouping


def class_list(inputs: CompareInputs, current: Sequence[Submission] = ()) -> ClassList:
    """`current` is the class as a run takes it, if there is to be one."""
    if inputs.grouping is None:
        return ClassList(Grouping("", []))
    names_found = {
        each: year.found[places[0]].name
        for year in inputs.years
        for each, places in zip(year.submissions(), year.members().values(), strict=True)
        if each.name != year.found[places[0]].name
    }
    past = [replace(each, name=names_found.get(each, each.name)) for each in inputs.archive()]
    own, old = (_files(inputs.opened.get(role, [])) for role in ("submissions", "archive"))
    unowned = current[len(inputs.grouping.members()) :]
    return ClassList(inputs.grouping, past, own, old, inputs.course.members, unowned)


def grouping_of(inputs: CompareInputs) -> SavedGrouping:
    if inputs.grouping is None:
        return SavedGrouping()

    def saved(year: int | None) -> SavedGrouping:
        grouping, opened = _part(inputs, year)
        return saved_grouping(grouping, opened[0].upload.layout, inputs.identify)

    years = [each for each in map(saved, range(len(inputs.years))) if each.is_edited]
    return replace(saved(None), set_aside=dict(inputs.aside_choices), past_years=years)


def restore_grouping(inputs: CompareInputs, saved: SavedGrouping, *, is_past: bool) -> str | None:
    """Say what was restored, or return None if its class is not open. The page's changes stay."""
    years = range(len(inputs.years)) if is_past else [None] * (inputs.grouping is not None)
    for year in years:
        if _as_found(inputs, year).is_same_class(saved.classmates):
            restored = _restore(inputs, saved, year)
            return f"Restored {' and '.join(restored)}{' of a past year' * is_past}." * bool(
                restored
            )
    return None


def _restore(inputs: CompareInputs, saved: SavedGrouping, year: int | None) -> list[str]:
    restored = []
    grouping, opened = _part(inputs, year)
    is_edited = grouping.renamed or grouping.left_out or grouping.layout != opened[0].upload.layout
    if saved.layout in LAYOUTS and saved.layout != grouping.layout and not is_edited:
        # Another download of the same work may be laid out otherwise.
        names = [each.name for each in opened[0].upload.group(saved.layout)]
        if any(each.who.is_called(name) for each in saved.people for name in names):
            inputs.choose_layout(saved.layout, year)
            restored.append("the layout")
    if n_edited := saved.apply(_part(inputs, year)[0], _as_found(inputs, year)):
        restored.append(f"your changes to {counted(n_edited, 'submission')}")
    if saved.set_aside.keys() - inputs.aside_choices.keys():
        inputs.aside_choices = {**saved.set_aside, **inputs.aside_choices}
        restored.append("what is set aside")
    return restored


def _part(inputs: CompareInputs, year: int | None) -> tuple[Grouping, list[TitledUpload]]:
    """Return the grouping and the files of a past year, or else of the class."""
    if year is not None:
        return inputs.years[year], [inputs.opened["archive"][year]]
    assert inputs.grouping
    return inputs.grouping, inputs.opened["submissions"]


def _as_found(inputs: CompareInputs, year: int | None) -> ClassList:
    grouping, opened = _part(inputs, year)
    return ClassList(Grouping(grouping.layout, grouping.found), uploads=_files(opened))


def _files(opened: Sequence[TitledUpload]) -> list[list[SourceFile]]:
    return [
        [replace(x.source, path="/".join(x.parts)) for x in each.upload.items if x.source]
        for each in opened
    ]
