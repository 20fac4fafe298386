import re

import pytest

import tilewave
from support.compare_cases import program
from tilewave.core.submissions import SourceFile, Submission
from tilewave.runtime.blocking import wait
from tilewave.similarity.reading.languages import lexer_named
from tilewave.similarity.review.blotting import Blotter, unmask
from tilewave.similarity.review.names import InputTitles, names_of
from tilewave.similarity.review.report import report_chunks
from tilewave.similarity.review.roster import CLASS, Roster

NAMES = [
    *("Max Weber", "Bo Li", "José García", "Zoe\u0308 Müller", "oakfern", "jsmith42", "ann.py"),
    *("Søren O'Brien", "Deshawn Long", "王小明", "Tim Ian", "Nguyễn Đức"),
]
BLOTTER = Blotter(
    [Submission(name, (SourceFile("a.py", ""),)) for name in NAMES],
    ["class/oakfern_48213_9912345_a.py"],
)


def shown(text, language="python", keeps_comments=False):
    return unmask(BLOTTER.mask(text, lexer_named(language), keeps_comments=keeps_comments))


@pytest.mark.parametrize(
    "text",
    [
        *("Bo", "LI", "WEBER", "Max", "Jose", "GARCIA", "Jose\u0301", "Zoë", "mueller", "Muller"),
        *("Fern", "oak", "OakFern", "fernoak", "smith", "jsmith42", "48213", "9912345", "mweber"),
        *("Soren", "OBrien", "DeShawn", "小明", "作者王小明写的", "nguyen", "Duc", "Ann", "anns"),
        *("nick.name+x@mail.example.edu", "ＡＮＮ"),
        *(r"Jos\u00e9", r"Garc\xeda", r"GARC\u00cdA", "Jos%C3%A9", "M&uuml;ller", "Gar\u200bcia"),
    ],
)
def test_every_spelling_of_a_name_is_blotted(text):
    assert shown(f"print('{text}')") == "print('•••')"
    assert shown(f"# {text}", keeps_comments=True) == "# •••"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("boTotal = li_sum2 + ANN_LIMIT", "•••Total = •••_sum2 + •••_LIMIT"),
        ("annscore = totalbyweber + maxweber + boli", "••• = ••• + ••• + •••"),
        ("def max_weber(): return 48213", "def •••_•••(): return •••"),
        (r"print('%dbo\nann')", r"print('%d•••\n•••')"),
        ("%cd /home/nick", "%cd /home/•••"),
        ("url = 'https://github.com/nick99/hw'", "url = 'https://github.com/•••/hw'"),
        ("student_id = 55667788; print('ID: s5566778')", "student_id = •••; print('ID: •••')"),
        ("print('991-2345')", "print('•••')"),
        (
            """x = '<meta name="author" content="Nick">'""",
            """x = '<meta name="author" content="•••">'""",
        ),
        ("class Max: pass", "class •••: pass"),
        ("__author__ = 'Nick Name'", "__author__ = '•••'"),
        ("open('/Users/nick/data')", "open('/Users/•••/data')"),
    ],
)
def test_names_are_found_inside_code(text, expected):
    assert shown(text) == expected


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("python", "max_value = max(np.max(x), x.max(), key=max) @ b.T\nprint(f'{max(x)}')"),
        ("python", "annual = time.time() + median(bool(board), list(line), a@b.T)"),
        ("python", "x = [\n    'one',\n    'two'\n]\ny = \\\n  'three'"),
        ("java", "long n = Math.max(Long.MAX_VALUE, Integer.MAX_VALUE);"),
        ("cpp", "#include <vector>\nlong n = std::max(a, max(b, c));"),
    ],
)
def test_ordinary_code_stays(language, text):
    assert shown(text, language) == text


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("python", '"""Nick"""\ndef f():  # Nick\n    "Nick\'s"\n    r\'\'\'\n Nick\'\'\'\n'),
        ("python", 'def f(): "Nick"\n'),
        ("python", 'class A: """Nick"""\n'),
        ("java", "/** @author Nick */ int a; // Nick\n/* a\n Nick */"),
        ("c", "#include <a.h> // Nick\n#define A 1 /* Nick */\n#if 0\nNick\n#endif\n"),
        ("html", "<!-- Nick --><script>// Nick\n</script>"),
        ("html", "<title>Nick</title><p>By <b>Nick</b></p>"),
        ("tex", r"\begin{document}\title{Nick} Thanks, Nick.\end{document}"),
        ("php", "<p>Nick</p><?php echo 1; ?>"),
        ("gas", "mov r0, r1 @ Nick\n"),
        ("sql", "# Nick\nselect 1"),
        ("r", "#' Nick\nx <- 1"),
    ],
)
def test_comments_docstrings_and_body_text_go_unless_asked_for(language, text):
    assert "Nick" not in shown(text, language)
    assert shown(text, language, keeps_comments=True) == text


def report(work, shows_comments=False):
    result = tilewave.compare(work, backend="cpu")
    names = names_of(result.submissions, [], Roster(), shows_comments)
    return "".join(wait(report_chunks(result, [0], names, InputTitles(), {}, "")))


def test_prose_goes_with_the_comments_and_an_essay_keeps_its_passages():
    essay = " ".join(f"word{n}" for n in range(40))
    work = {x: {"a.py": program(1), "README.md": f"Nick helped. {essay}"} for x in ("ann", "bob")}
    assert not re.search("Nick|word7|README", report(work))
    assert "Nick helped" in report(work, shows_comments=True)
    page = report({"ann": {"a.txt": f"Nick\n{essay} Bob"}, "bob": {"b.txt": f"Pat\n{essay} Bob"}})
    assert "word39 •••" in page
    assert not re.search("Nick|Pat", page)


def test_names_in_one_persons_file_names_and_bylines_are_known():
    text = f"# Author: Pat Quinn\n{program(1)}class NickCave: print('Quinn, Zed')\n"
    page = report({"s1001": {"Nick_Cave.py": text}, "s1002": {"zed/main.py": program(1)}})
    assert not re.search("Nick|Cave|Quinn|Zed|1001", page)


def test_numbers_are_distinct_and_tell_nothing_of_the_order_or_the_list_of_names():
    def aliases(text):
        people = [Submission(f"s{n:04}", (SourceFile("a.py", text),)) for n in range(2000)]
        return Roster().aliases(people, CLASS)

    first, other = aliases("a"), aliases("b")
    assert len(set(first)) == 2000
    assert 900 < sum(map(str.__lt__, first, first[1:])) < 1100
    assert sum(map(str.__eq__, first, other)) < 5


def test_the_library_hides_names_and_gives_the_key():
    work = {name: program(1) for name in ("Ada", "Bea", "Cy", "Di", "Ed")} | {"Flo": " "}
    with pytest.warns(tilewave.TilewaveWarning, match=r"space in Person \d+:"):
        result = tilewave.compare(work, language="python", hide_names=True, backend="cpu")
    assert sorted(result.key.values()) == list(work)
    assert list(result.names) == list(result.key) == sorted(result.key)
    assert not re.search("|".join(work), "".join([*result.csv_chunks(), *result.warnings]))
    # Identical submissions are in the order of their numbers, not of their names.
    assert (result.a < result.b)[result.similarity == 1].all()
