from html.parser import HTMLParser

from tilewave.core.run import RunOptions
from tilewave.core.submissions import SourceFile, Submission
from tilewave.runtime.blocking import wait
from tilewave.similarity.job import compare_submissions
from tilewave.similarity.options import CompareOptions
from tilewave.similarity.review import side_by_side as report_listing
from tilewave.similarity.review.marks import Verdict
from tilewave.similarity.review.names import InputTitles, Names
from tilewave.similarity.review.report import report_chunks

MARKUP = "<script>alert($x)</script><img src=x>"
CODE = f'def f(a):\n    for i in range(3, 9):\n        a[i] += i * 2 - 1\n    return "{MARKUP}"\n'


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


def compared(*works, scheme="exact"):
    submissions = [Submission(name, (SourceFile(f"{name}.py", text),)) for name, text in works]
    job = compare_submissions(submissions, CompareOptions(scheme=scheme), RunOptions("cpu"))
    return wait(job)


def report(result, verdicts=None, selection=""):
    names = Names(result.submissions)
    return Page(
        "".join(wait(report_chunks(result, [0], names, InputTitles(), verdicts or {}, selection)))
    )


def test_markup_stays_text_and_nothing_is_fetched():
    result = compared((MARKUP, CODE), ("other", CODE))
    page = report(result, verdicts={0: Verdict("follow_up", MARKUP)}, selection=MARKUP)
    assert not page.tags & {"script", "img", "link"}
    assert page.links == ["#pair-1"]
    for words in (f"{MARKUP}.py", f'return "{MARKUP}"', f"Follow up: {MARKUP}", "exact Smith"):
        assert words in page.text


def test_the_classic_scheme_is_labelled():
    assert "not Smith-Waterman" in report(compared(("a", CODE), ("b", CODE), scheme="classic")).text


def test_a_listing_is_the_file_and_a_long_one_keeps_its_matches(monkeypatch):
    padded = "# note\n" * 20 + CODE
    result = compared(("long", padded), ("short", CODE + "pass\n"))

    def long_side():
        names = Names(result.submissions)
        listing = wait(report_listing.list_pair(result, 0, names))
        [side] = [side for side in listing.sides if side.name == "long"]
        return {n: "".join(text for text, _ in pieces) for n, pieces in side.files[0][1]}, side.note

    assert long_side() == (dict(enumerate(padded.splitlines(), 1)), "")
    monkeypatch.setattr(report_listing, "MAX_LINES", 10)
    lines, note = long_side()
    assert lines == dict(enumerate(CODE.splitlines(), 21))
    assert "Of 24 lines" in note
