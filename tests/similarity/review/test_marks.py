import json
from pathlib import Path

import pytest

from tilewave.core.errors import InputError
from tilewave.core.submissions import SourceFile, Submission
from tilewave.similarity.review.marks import Review, Verdict, identify, read_review

# Written by format version 1. It must never be changed, and must always open.
VERSION_1 = Path(__file__).with_name("review-v1.json").read_bytes()
FOLLOWED = Verdict("follow_up", "Ask about <b>ü</b>")


def member(name, *texts):
    return identify(Submission(name, tuple(SourceFile(f"{len(t)}.py", t) for t in texts)))


A, B, C = member("s-1", "a = 1\n", "ü\n"), member("s-2", "b = 2\n"), member("s-3", "c = 3\n")


def saved(review, with_names=True):
    return "".join(review.json_chunks(review, with_names=with_names)).encode()


def test_version_1_opens():
    assert read_review(VERSION_1).attach([C, B, A]) == {
        (1, 2): FOLLOWED,
        (0, 1): Verdict("dismissed"),
    }


def test_verdicts_on_absent_or_changed_work_are_kept_but_not_applied():
    review = read_review(VERSION_1)
    assert review.attach([member("s-1", "rewritten\n"), B]) == {}
    assert json.loads(saved(review)) == json.loads(VERSION_1)


def test_a_verdict_follows_a_rename_unless_the_content_is_ambiguous():
    renamed = member("other", "ü\n", "a = 1\n")
    twin = member("twin", "ü\n", "a = 1\n")
    assert read_review(VERSION_1).attach([renamed, B]) == {(0, 1): FOLLOWED}
    assert read_review(VERSION_1).attach([renamed, twin, B]) == {}
    assert read_review(VERSION_1).attach([twin, A, B]) == {(1, 2): FOLLOWED}


def test_a_review_saved_without_names_still_matches():
    data = saved(read_review(VERSION_1), with_names=False)
    assert b"s-1" not in data
    assert read_review(data).attach([A, B]) == {(0, 1): FOLLOWED}


def test_merging_loses_no_note():
    review = Review()
    review.record(B, A, Verdict("dismissed", "Same tutor"))
    for _ in range(2):
        review.merge(read_review(VERSION_1))
    assert review.get(A, B) == Verdict("dismissed", f"Same tutor | {FOLLOWED.note}")


def test_of_two_marks_the_newer_stays_whichever_is_opened_last():
    review = Review()
    review.record(A, B, Verdict("follow_up"))
    older = saved(review).replace(b'"marked": "2', b'"marked": "1')
    review.record(A, B, Verdict("dismissed"))
    newer = saved(review)
    for first, second, outcome in [(older, newer, (0, 1)), (newer, older, (1, 0))]:
        review = read_review(first)
        assert review.merge(read_review(second)) == outcome
        assert review.get(A, B).mark == "dismissed"


def test_a_review_from_when_cp1252_was_misread_still_applies():
    review = Review()
    review.record(member("s-1", "caf\ufffd = 1\n"), B, FOLLOWED)
    assert read_review(saved(review)).attach([member("s-1", "café = 1\n"), B]) == {(0, 1): FOLLOWED}


def test_a_pair_is_of_the_class_that_has_one_of_its_works():
    review, absent = Review(), member("absent")
    review.record(A, B, FOLLOWED)
    review.record(C, absent, FOLLOWED)
    assert [set(pair) for pair in review.about({A, absent})] == [{A, B}]
    assert not review.about({member("s-1", "the next assignment"), member("s-2", "too")})


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (VERSION_1.replace(b'"version": 1', b'"version": 2'), "version 2.*Update Tilewave"),
        (VERSION_1[:200], "damaged"),
        (VERSION_1.replace(b"dismissed", b"other"), "damaged"),
        (VERSION_1.replace(b'"content_digest": "', b'"content_digest": "x'), "damaged"),
        (VERSION_1.replace(b'"pairs"', b'"rows"'), "damaged"),
        (b"\xff\x00\x01", "not a review"),
        (b"[]", "not a Tilewave review"),
    ],
    ids=range(7),
)
def test_newer_and_damaged_files_are_refused(data, message):
    with pytest.raises(InputError, match=message):
        read_review(data)


def test_a_verdict_stays_with_its_student_among_identical_copies():
    copier, renamed = (member(name, "a = 1\n", "ü\n") for name in ("copier", "renamed"))
    review = Review()
    review.attach([A, copier, B])
    review.record(A, B, FOLLOWED)
    review.record(A, copier, Verdict("dismissed"))
    assert review.attach([copier, B]) == {}
    expected = {(0, 2): FOLLOWED, (0, 1): Verdict("dismissed")}
    assert review.attach([A, copier, B]) == expected
    assert review.attach([renamed, copier, B]) == expected
