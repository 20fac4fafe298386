"""Classes as teachers really get them, and accuracy on labelled copies."""

import json
import random
from pathlib import Path

import pytest
from pygments.lexers import get_lexer_by_name

import tilewave
from support.compare_cases import by_names, disguised, function, program
from tilewave.similarity.reading.languages import guess_language, language_of, lexer_named
from tilewave.similarity.reading.tokens import tokenize

pytestmark = pytest.mark.filterwarnings("ignore::tilewave.TilewaveWarning")

STARTER = f"import os\nimport re\nimport sys\n\n{program(1)}\ndef solve(data):\n    pass\n"
C_PROGRAM = """#include <stdio.h>
#define LIMIT 10
int main(void) { int total = 0; /* sum */
    for (int i = 0; i < 10; i++) total += i * i;
    printf("%d", total); }
"""


@pytest.fixture
def compare_folder(tmp_path):
    def run(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tilewave.compare(tmp_path)

    return run


def test_syntax_errors_and_a_blank_file_are_survived(compare_folder):
    files = {"a/x.py": program(1, 2), "b/x.py": program(1, 2), "b/y.py": "def (:\n  '''$?"}
    result = compare_folder({**files, "b/z.py": " ", "c/x.py": " ", "d/x.py": program(3)})
    assert by_names(result)[frozenset("ab")][0] == 1
    assert by_names(result)[frozenset("ac")][0] == 0
    assert "'c'" in result.warnings[0]


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252", "utf-8-sig"])
def test_source_and_notebooks_are_read_as_windows_saves_them(compare_folder, encoding):
    text = program(1) + "print('café – €')\n"
    notebook = json.dumps({"cells": [{"cell_type": "code", "source": text}]}, ensure_ascii=False)
    files = {"b.py": text.replace("\n", "\r\n"), "c.ipynb": notebook}
    result = compare_folder({"a.py": text, **{x: y.encode(encoding) for x, y in files.items()}})
    assert [each.files[0].text.strip() for each in result.submissions] == [text.strip()] * 3
    assert result.similarity.tolist() == [1, 1, 1]


def test_the_utf16_case(shared_case):
    result = tilewave.compare(shared_case("compare/utf16-source/class"), backend="cpu")
    assert by_names(result)[frozenset(["ann.java", "bob.java"])][0] > 0.99


def test_work_that_could_not_be_read_is_warned_of(compare_folder):
    damaged = b"\0" * 40 + program(1).encode()
    files = {"a/x.py": program(1), "a/plot.png": b"\0", "a/a.out": b"\0", "b/x.py": damaged}
    nothing, partly, _ = compare_folder({**files, "c/x.py": damaged, "c/y.py": program(2)}).warnings
    assert nothing.startswith("Nothing could be read of 'b':")
    assert partly.startswith("Some files of 'c' could not be read")


@pytest.mark.parametrize("preset", ["default", "short"])
def test_starter_code_counts_for_nobody(preset):
    less = STARTER.replace("import re\n", "")
    work = {"a": STARTER, "b": STARTER, "c": less, "d": less, "e": STARTER + program(2)}
    assert not tilewave.compare(work, starter=STARTER, preset=preset).similarity.any()
    assert tilewave.compare(work, preset=preset).similarity.min() > 0.3


def test_work_inside_the_starter_code_is_still_compared():
    def filled(seed):
        return function(1) + function(seed) + function(2)

    work = {"a": filled(5), "b": disguised(filled(5)), "c": filled(6)}
    found = by_names(tilewave.compare(work, starter=program(1, 2)))
    assert found[frozenset("ab")][0] > 0.95
    assert found[frozenset("ac")][0] < 0.4


def test_files_may_be_renamed_and_reordered(compare_folder):
    first, second = program(1), program(2)
    result = compare_folder(
        {"a/1.py": first, "a/2.py": second, "b/m.py": disguised(second), "b/n.py": disguised(first)}
    )
    assert result.similarity.tolist() == [1]


def test_attempts_by_one_student_are_not_paired(compare_folder):
    attempts = {f"ada_attempt_{n}.py": program(1) for n in (1, 2, 3)}
    result = compare_folder({**attempts, "bo_attempt_1.py": program(2)})
    assert list(by_names(result)) == [{"ada", "bo"}]


def test_a_notebooks_outputs_do_not_count(compare_folder):
    def notebook(output):
        outputs = [{"output_type": "stream", "name": "stdout", "text": [output * 200]}]
        cells = [{"cell_type": "code", "source": [program(n)], "outputs": outputs} for n in (1, 2)]
        return json.dumps({"nbformat": 4, "metadata": {}, "cells": cells})

    result = compare_folder({"a.ipynb": notebook("one "), "b.ipynb": notebook("2, ")})
    assert result.similarity.tolist() == [1]


def test_chinese_and_undecodable_bytes_are_compared(compare_folder):
    chinese = "# 计算总和\n" + program(1).replace("v1", "总和")
    files = {"a.py": program(1), "张伟.py": chinese, "c.py": b"# caf\xe9\n" + program(1).encode()}
    assert compare_folder(files).similarity.tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    "shared",
    [
        "It was the best of times, it was the worst of times, it was the age of wisdom, it was",
        "学而时习之，不亦说乎？有朋自远方来，不亦乐乎？",
    ],
)
def test_prose_is_compared_by_words(shared):
    work = {"a": f"Once. {shared}", "b": f"{shared.upper()} Then more.", "c": "Other words " * 9}
    similarity = tilewave.compare(work).similarity
    assert similarity[0] > 0.85
    assert similarity[1] == 0


def test_preprocessor_lines_count_and_their_spacing_does_not():
    respaced = C_PROGRAM.replace("LIMIT 10", "LIMIT   10").replace("total", "t").replace("sum", "")
    work = {"a.c": C_PROGRAM, "b.C": respaced, "c.c": C_PROGRAM[C_PROGRAM.index("int main") :]}
    result = tilewave.compare(work)
    assert result.n_tokens[0] == result.n_tokens[1] == result.n_tokens[2] + 7
    assert result.joint_share[0] == 1 > result.joint_share[1]


def test_file_names_say_the_language():
    expected = {
        "A.JAVA": "java",
        "x/a.R": "r",
        "a.hs": "haskell",
        "Makefile": "make",
        "a.zz9": None,
    }
    assert {name: language_of(name) for name in expected} == expected
    assert language_of("CMakeLists.txt") == "cmake"


@pytest.mark.parametrize("language", ["bash", "haskell", "html", "matlab", "php", "r", "rust"])
def test_any_lexer_takes_any_text_and_places_its_tokens(language):
    text = f'<?php <script>{C_PROGRAM}{program(1)} 总和 "open'
    spans = tokenize(text, lexer_named(language)).spans.reshape(-1)
    assert len(spans) > 20
    assert [0, *spans, len(text)] == sorted([0, *spans, len(text)])


def test_the_quick_python_lexer_gives_the_tokens_of_pygments_own():
    plain, rng = get_lexer_by_name("python"), random.Random(0)
    plain.name = "Python, as Pygments has it"
    pieces = [*f"{C_PROGRAM}{program(1)}".split(" "), *"\n\n\t\"'`#\\/总é\u017f.:=!<>*-@_1fbrej{}"]
    pieces += ['"""', "match", "case", "yield", "from", "import", "class", "async", "max", "None"]
    texts = [Path(module.__file__).read_text("utf-8") for module in (random, json)]
    for _ in range(300):
        texts.append("".join(rng.choice(pieces) + rng.choice(("", " ")) for _ in range(20)))
    for text in texts:
        quick, own = (tokenize(text, x) for x in (lexer_named("python"), plain))
        assert (quick.codes.tolist(), quick.spans.tolist()) == (
            own.codes.tolist(),
            own.spans.tolist(),
        )


def test_nameless_texts_get_one_language():
    texts = [program(1), C_PROGRAM, "class A {\n  void f() {}\n}", "Call me (later).\nOr not."]
    assert [guess_language([text]) for text in texts] == ["python", "cpp", "java", "text"]
