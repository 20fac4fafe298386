import json
from pathlib import Path

import pytest

from tilewave.core.errors import InputError
from tilewave.core.submissions import SourceFile, Submission
from tilewave.similarity.intake.grouping import Grouping
from tilewave.similarity.review.class_list import ClassList
from tilewave.similarity.review.identity import identify
from tilewave.similarity.review.marks import Review, Verdict
from tilewave.similarity.review.review_file import read_review, review_json
from tilewave.similarity.review.saved_grouping import SavedGrouping, saved_grouping

# Written by format version 1. It must never be changed, and must always open.
VERSION_1 = Path(__file__).with_name("review-v1.json").read_bytes()
FOLLOWED = Verdict("follow_up", "Ask about <b>ü</b>")
CHANGED = Verdict("follow_up", FOLLOWED.note, is_changed=True)


def work(name, *texts):
    return Submission(name, tuple(SourceFile(f"{len(t)}.py", t) for t in texts))


def copy_of(original, name):
    return Submission(name, original.files)


def listed(*works, past=()):
    return ClassList(Grouping("children", list(works)), past)


A, B, C = work("s-1", "a = 1\n", "ü\n"), work("s-2", "b = 2\n"), work("s-3", "c = 3\n")


def opened(data=VERSION_1):
    return read_review(data)[0]


def saved(review, *works, with_names=True):
    grouping = Grouping("children", list(works))
    grouping = saved_grouping(grouping, "children", identify)
    return review_json(review, review, grouping, with_names=with_names).encode()


def marked(*works, verdict=FOLLOWED, past=()):
    """A review of a class, with a verdict on its first two."""
    review, members = Review(), listed(*works, past=past)
    review.record(*members.compared[:2], verdict, members)
    return review


def test_version_1_opens():
    assert opened().attach(listed(C, B, A)) == {(1, 2): FOLLOWED, (0, 1): Verdict("dismissed")}


def test_version_1_follows_a_resubmission_and_is_saved_whole():
    review, again = opened(), work("s-1", "rewritten\n")
    assert review.attach(listed(again, B)) == {(0, 1): CHANGED}
    assert opened(saved(review, again, B)).attach(listed(C, B, A)) == opened().attach(
        listed(C, B, A)
    )


def test_version_1_follows_a_typed_name_unless_the_content_is_ambiguous():
    renamed, twin = copy_of(A, "other"), copy_of(A, "twin")
    # It may as well be a copy by somebody else, so the mark is flagged and stays s-1's.
    review = opened()
    assert review.attach(listed(renamed, B)) == {(0, 1): CHANGED}
    assert opened(saved(review, renamed, B)).attach(listed(renamed, A, B)) == {(1, 2): FOLLOWED}
    assert opened().attach(listed(renamed, twin, B)) == {}
    assert opened().attach(listed(twin, A, B)) == {(1, 2): FOLLOWED}
    assert opened().attach(listed(B, twin, past=[A])) == {(0, 2): FOLLOWED}


def test_version_1_knows_r_markdown_by_name():
    chunks = [Submission(x.name, (SourceFile("hw.Rmd", x.name),)) for x in (A, B)]
    assert opened().attach(listed(*chunks)) == {(0, 1): CHANGED}


def test_version_1_from_when_cp1252_was_misread_still_applies():
    misread = work("s-1", "caf\ufffd = 1\n")
    data = saved(marked(misread, B)).replace(b'"version": 2', b'"version": 1')
    assert opened(data).attach(listed(work("s-1", "café = 1\n"), B)) == {(0, 1): FOLLOWED}


@pytest.mark.parametrize("with_names", [True, False])
def test_a_verdict_follows_its_students_and_nobody_else(with_names):
    copier, late = copy_of(A, "copier"), copy_of(A, "late")
    data = saved(marked(A, B, C, copier), A, B, C, copier, with_names=with_names)
    assert (b"s-1" in data) == with_names
    new_a, new_b = work("s-1", "new a"), work("s-2", "new b")
    for members, expected in [
        (listed(copier, A, B, C), {(1, 2): FOLLOWED}),
        (listed(copier, new_a, new_b, C), {(1, 2): CHANGED}),
        (listed(late, new_a, B, C), {(1, 2): CHANGED}),
        (listed(copier, B, C), {}),
        (listed(late, B, C), {}),
        (listed(B, C, past=[A]), {}),
        # The next assignment.
        (listed(new_a, new_b, work("s-3", "new c")), {}),
    ]:
        assert opened(data).attach(members) == expected


def test_a_namesake_does_not_inherit_a_verdict_with_the_name():
    second = work("s-1′", "the other one")
    assert marked(A, B, second).attach(listed(copy_of(second, "s-1"), B)) == {}


def test_renaming_changes_nothing_and_merging_is_flagged():
    review, grouping = marked(A, B, C), Grouping("children", [A, B, C])
    grouping.edit(0, "s-3", None)
    grouping.edit(2, "s-1", None)
    assert review.attach(ClassList(grouping)) == {(0, 1): FOLLOWED}
    grouping.edit(2, "s-3", None)
    assert review.attach(ClassList(grouping)) == {(0, 1): CHANGED}


def test_a_new_word_on_a_changed_pair_replaces_the_old():
    review, members = marked(A, B, C), listed(work("s-1", "new"), B, C)
    review.record(*members.compared[:2], Verdict("dismissed"), members)
    assert review.attach(members) == {(0, 1): Verdict("dismissed")}
    assert len(review) == 1


def test_merging_loses_no_note():
    review = marked(B, A, verdict=Verdict("dismissed", "Same tutor"))
    for _ in range(2):
        review.merge(opened())
    both = Verdict("dismissed", f"Same tutor | {FOLLOWED.note}")
    assert review.attach(listed(A, B)) == {(0, 1): both}


def test_of_two_marks_the_newer_stays_whichever_is_opened_last():
    older = saved(marked(A, B)).replace(b'"marked": "2', b'"marked": "1')
    newer = saved(marked(A, B, verdict=Verdict("dismissed")))
    for first, second, outcome in [(older, newer, (0, 1)), (newer, older, (1, 0))]:
        review = opened(first)
        assert review.merge(opened(second)) == outcome
        assert review.attach(listed(A, B))[0, 1].mark == "dismissed"


def test_people_are_not_saved_in_the_order_of_their_names():
    assert saved(Review(), A, B, C, with_names=False) == saved(Review(), C, A, B, with_names=False)


EMPTY = json.loads(review_json(Review(), [], SavedGrouping(), with_names=True))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (VERSION_1.replace(b'"version": 1', b'"version": 3'), "version 3.*Update Tilewave"),
        (VERSION_1[:200], "damaged"),
        (VERSION_1.replace(b"dismissed", b"other"), "damaged"),
        (VERSION_1.replace(b'"content_digest": "', b'"content_digest": "x'), "damaged"),
        (VERSION_1.replace(b'"pairs"', b'"rows"'), "damaged"),
        (json.dumps(EMPTY | {"people": [1]}).encode(), "damaged"),
        (saved(Review(), A).replace(b'"name":', b'"merged_with": 1, "name":'), "damaged"),
        (b"\xff\x00\x01", "not a review"),
        (b"[]", "not a Tilewave review"),
    ],
    ids=range(9),
)
def test_newer_and_damaged_files_are_refused(data, message):
    with pytest.raises(InputError, match=message):
        read_review(data)
