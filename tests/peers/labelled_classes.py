"""Classes in which the copies are known, from ../shared/data and Python's own library."""

import csv
import random
import re
import sysconfig
import zipfile
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pygments.lexers import get_lexer_for_filename
from pygments.token import Token

from tilewave.bench.classroom import copies, programs
from tilewave.similarity.measure.clusters import connect

DATA = Path(__file__).parents[3] / "shared/data/submissions"


class LabelledClass(NamedTuple):
    """`labels` says of a pair of names whether it is a copy. Other pairs are not judged."""

    texts: dict[str, str]
    labels: dict[frozenset[str], bool]


def classroom():
    texts = {f"{number}.py": text for number, text in enumerate(programs())}
    return [_with_copies(texts, [(f"{a}.py", f"{b}.py") for a, b in copies(len(texts))])]


def ir_plag():
    classes = []
    for case in ("case-01", "case-02", "case-03"):
        texts = _unzipped("ir-plag-cases-01-03.zip", case)
        [original] = (name for name in texts if "original" in name)
        labels = {frozenset((original, x)): "non-" not in x for x in texts if x != original}
        classes.append(LabelledClass(texts, labels))
    return classes


def conplag(kind):
    with zipfile.ZipFile(DATA / "conplag-7-problems.zip") as archive:
        rows = list(csv.DictReader(archive.read("labels.csv").decode().splitlines()))
    classes = []
    for problem in sorted({row["problem"] for row in rows}):
        labels = {
            frozenset(f"{kind}_{problem}_{row[x]}.java" for x in "ab"): row["copied"] == "1"
            for row in rows
            if row["problem"] == problem
        }
        texts = _unzipped("conplag-7-problems.zip", f"{kind}/{problem}/")
        classes.append(LabelledClass(texts, labels))
    return classes


def pooled(kind):
    """ConPlag as one class. A pair is no copy unless labelled copies join its two sides."""
    problems = conplag(kind)
    texts = {name: text for each in problems for name, text in each.texts.items()}
    known = {pair: label for each in problems for pair, label in each.labels.items()}
    joined = {frozenset(pair) for ring in _rings(texts, known) for pair in combinations(ring, 2)}
    others = set(map(frozenset, combinations(texts, 2))) - joined
    return [LabelledClass(texts, dict.fromkeys(others, False) | known)]


def java_few_copies():
    """Independent solutions to ten problems, long and tiny, and disguised copies of some."""
    [(texts, labels)] = pooled("raw")
    for ring in _rings(texts, labels):
        for name in ring[1:]:
            del texts[name]
    for each in ir_plag():
        # The data set's authors doubt that the fifteenth is independent.
        texts |= {x: text for x, text in each.texts.items() if re.search("non-.*d_(?!15)", x)}
    return [_with_disguises(texts)]


def python_few_copies():
    """Unrelated modules of the standard library, and disguised copies of some."""
    paths = [x for x in _library() if 1500 < x.stat().st_size < 16_000]
    chosen = random.Random(0).sample(paths, min(len(paths), 235))
    return [_with_disguises({f"{n}.py": x.read_text("utf-8") for n, x in enumerate(chosen)})]


def long_files(n_modules):
    """Twelve files, two of them copies, each of so many modules of about 35 KB."""
    paths = sorted(_library(), key=lambda x: abs(x.stat().st_size - 35_000))[: 10 * n_modules]
    modules = [x.read_text("utf-8") for x in paths]
    return [_with_disguises({f"{n}.py": "\n".join(modules[n::10]) for n in range(10)}, 2)]


def disguised(name, text, rng):
    """Rename, change half the numbers, drop and insert statements, and move blocks."""
    pieces = []
    for kind, value in get_lexer_for_filename(name).get_tokens(text):
        if kind in Token.Number and rng.random() < 0.5:
            pieces.append(str(rng.randrange(100)))
        else:
            pieces.append(f"my_{value}" if kind is Token.Name and len(value) < 4 else value)
    is_java, rate, lines = name.endswith(".java"), rng.uniform(0, 0.4), []
    statement = re.compile(r"(\s*)\w.*;\s*" if is_java else r"(\s*)[\w.]+( = .*[\w)\]]|\(.*\))")
    insertions = ["log.note({})", "count += {}", "check(count > {}, state)"]
    for line in "".join(pieces).split("\n"):
        found = statement.fullmatch(line)
        if found and rng.random() < rate:
            lines.append(found[1] + rng.choice(insertions).format(len(lines)) + ";" * is_java)
        if not found or rng.random() > rate / 4:
            lines.append(line)
    first, *blocks = re.split(r"\n(?=\s*(?:def|static|public|private) )", "\n".join(lines))
    return "\n".join([first, *rng.sample(blocks, len(blocks))])


def _library():
    paths = sorted(Path(sysconfig.get_path("stdlib")).glob("**/*.py"))
    return [x for x in paths if not re.search("encodings|test|-packages|lib2to3|config", str(x))]


def _with_disguises(texts, n_copies=24):
    rng = random.Random(0)
    sources = rng.sample(sorted(texts), n_copies)
    made = {f"copy_{name}": disguised(name, texts[name], rng) for name in sources}
    return _with_copies(texts | made, zip(sources, made, strict=True))


def _with_copies(texts, pairs):
    labels = dict.fromkeys(map(frozenset, combinations(texts, 2)), False)
    return LabelledClass(texts, labels | dict.fromkeys(map(frozenset, pairs), True))


def _rings(texts, labels):
    names = sorted(texts)
    edges = np.array([[names.index(x) for x in pair] for pair, label in labels.items() if label])
    return [[names[x] for x in ring] for ring in connect(len(names), *edges.T)]


def _unzipped(file_name, folder):
    with zipfile.ZipFile(DATA / file_name) as archive:
        names = [x for x in archive.namelist() if x.startswith(folder) and x.endswith(".java")]
        return {x.replace("/", "_"): archive.read(x).decode(errors="replace") for x in names}


SETS = {
    "classroom": classroom,
    "ir_plag": ir_plag,
    "conplag_raw": lambda: conplag("raw"),
    "conplag_no_templates": lambda: conplag("no-templates"),
    "pooled_raw": lambda: pooled("raw"),
    "pooled_no_templates": lambda: pooled("no-templates"),
    "java_few_copies": java_few_copies,
    "python_few_copies": python_few_copies,
    "long_files": lambda: long_files(1),
    "ten_times_longer": lambda: long_files(10),
}
