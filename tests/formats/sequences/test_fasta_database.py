"""A FASTA file of many records answers for all of them without making them."""

import io
import random

import numpy as np
import pytest
from Bio import SeqIO

import tilewave
from tilewave import InputError, TilewaveWarning
from tilewave.alignment.exact.search import pair_blocks
from tilewave.alignment.input import encoding
from tilewave.core.records import Records
from tilewave.formats.sequences import fasta
from tilewave.formats.sequences.records import parse_sequences

TITLES = ["", " ", "a", " b c", "d\te > f", "é\u2003g", "sp|P1|X OS=H; #1", "p Circular=TRUE", "-"]
LINES = ["", "ACGT", "ac gt\t", "A-C*", ";ACGT", "  # ACGT", "AC>GT", "1 ACG", "N" * 90]


@pytest.fixture
def as_database(monkeypatch):
    monkeypatch.setattr(fasta, "_DATABASE_RECORDS", 1)
    monkeypatch.setattr(fasta, "_SCANNED_BYTES", 64)
    monkeypatch.setattr(encoding, "_LETTERS_AT_ONCE", 50)
    monkeypatch.setattr(pair_blocks, "MANY_PAIRS", 40)


def untidy(rng):
    entries = (
        [">" + rng.choice(TITLES), *rng.choices(LINES, k=rng.randint(0, 3))]
        for _ in range(rng.randint(1, 30))
    )
    return "\n".join(line for entry in entries for line in entry) + rng.choice(["", "\n"])


def test_its_answers_are_those_of_its_records(as_database):
    for seed in range(200):
        rng = random.Random(seed)
        text = untidy(rng)
        database = parse_sequences(text, "t")
        listed = Records(list(parse_sequences(text, "t")))
        uncommented = (x for x in text.split("\n") if not x.strip().startswith((";", "#")))
        theirs = SeqIO.FastaIO.SimpleFastaParser(io.StringIO("\n".join(uncommented)))
        assert [each.letters for each in listed] == [
            "".join(letters.upper().replace("-", "").split()) for _, letters in theirs
        ]
        assert database.lengths.tolist() == listed.lengths.tolist()
        assert database.is_circular.tolist() == listed.is_circular.tolist()
        assert (database.sources, database.traces) == (listed.sources, listed.traces)
        span = slice(rng.randint(0, 9), rng.randint(0, 40))
        assert database.names(span) == listed.names(span)
        assert database[span] == listed[span]
        places = np.array(rng.choices(range(len(listed)), k=9))
        assert database.joined_letters(places, 3) == listed.joined_letters(places, 3)


def proteins(n_targets=60):
    rng = random.Random(0)
    lengths = [40, *(rng.randint(20, 90) for _ in range(n_targets))]
    query, *targets = ("".join(rng.choices("ACDEFGHIKLMNPQRSTVWY", k=n)) for n in lengths)
    return query, {f"t{number}": letters for number, letters in enumerate(targets)}


def as_fasta(named):
    return "".join(f">{name} x\n{each[:30].lower()}\n{each[30:]}\n" for name, each in named)


@pytest.mark.parametrize("backend", ["cpu", "webgpu"])
def test_a_search_gives_the_same_hits_and_makes_few_records(request, monkeypatch, backend):
    query, targets = proteins()
    options = {"alphabet": "protein", "top": 3, "backend": backend}
    expected = tilewave.align(query, targets, **options).to_pandas()
    request.getfixturevalue("as_database")
    made, split_title = [], fasta.split_title
    monkeypatch.setattr(fasta, "split_title", lambda *a: made.append(a) or split_title(*a))
    assert tilewave.align(query, as_fasta(targets.items()), **options).to_pandas().equals(expected)
    assert len(made) <= 4


def test_empty_records_and_shared_names_are_named(as_database):
    query, targets = proteins()
    text = as_fasta([("none", ""), *targets.items(), ("t7", query)])
    with pytest.warns(TilewaveWarning):
        result = tilewave.align(query, text, top=1, backend="cpu")
    assert (result[0].target_index, result[0].identity) == (61, 1)
    empty, shared = result.warnings
    assert "no letters: 'none'" in empty
    assert "share a name: 't7'" in shared


@pytest.mark.parametrize("stray", ["é", "?", "7"])
def test_a_stray_letter_is_named(as_database, stray):
    query, targets = proteins()
    targets["t41"] = f"AC{stray}DE"
    with pytest.raises(InputError, match=rf"'t41' has '[{stray}]' at position 3"):
        tilewave.align(query, as_fasta(targets.items()), alphabet="protein", top=1, backend="cpu")


def test_pir_says_which_records_are_protein():
    text = ">P1;a\n; first\nAC*GT*\n\n>DL;b\n>c d\nAC*\n>F1;e\nlast\nAA *"
    assert [
        (each.name, each.description, each.letters, each.stated_alphabet)
        for each in parse_sequences(text, "query")
    ] == [
        ("a", "; first", "AC*GT", "protein"),
        ("b", "", "", None),
        ("c", "d", "AC", None),
        ("e", "last", "AA", "protein"),
    ]
