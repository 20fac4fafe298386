"""An unread or ambiguous letter is neither a match nor a change."""

import random
from itertools import product

import pytest
from Bio import SeqIO
from Bio.Data.IUPACData import ambiguous_dna_values

import tilewave
from support.hit_differences import differences_of
from support.rescoring import reverse_complement
from tilewave.core.hits import sam_cigar

LEFT, RIGHT = ("".join(random.Random(seed).choices("ACGT", k=80)) for seed in (1, 2))
PROTEIN = "MVLSPADKTNVKAAWGKVGAHAGEYGAEALERMF"


def counts(hit):
    return hit.matches, hit.mismatches, hit.unread, len(differences_of(hit))


@pytest.mark.parametrize("matrix", [None, "EDNAFULL"])
def test_every_pair_of_codes(matrix):
    codes = "ACGTRYKMSWBDHVN"
    queries = [reverse_complement(LEFT[:12] + code + RIGHT[:12]) for code in codes]
    targets = [LEFT[:12] + code + RIGHT[:12] for code in codes]
    hits = tilewave.align(queries, targets, matrix=matrix, gap_open=20, backend="cpu")
    expected = {}
    for (i, a), (j, b) in product(enumerate(codes), repeat=2):
        if not set(ambiguous_dna_values[a]) & set(ambiguous_dna_values[b]):
            expected[i, j] = (24, 1, 0, 1), 24 / 25
        else:
            expected[i, j] = ((25, 0, 0, 0) if a == b and a in "ACGT" else (24, 0, 1, 0)), 1
    assert {(h.query_index, h.target_index): (counts(h), h.identity) for h in hits} == expected


@pytest.mark.parametrize(
    ("query", "target", "unread"),
    [("X", "W", 1), ("X", "X", 1), ("B", "N", 1), ("Z", "Q", 1), ("B", "W", 0), ("N", "W", 0)],
)
def test_protein(query, target, unread):
    [hit] = tilewave.align(PROTEIN + query + PROTEIN, PROTEIN + target + PROTEIN, backend="cpu")
    assert counts(hit) == (68, 1 - unread, unread, 1 - unread)


def test_text_has_no_unread_letters():
    [hit] = tilewave.align("one N two", "one X two", alphabet="text", backend="cpu")
    assert counts(hit) == (8, 1, 0, 1)


def test_a_run_that_cheap_gaps_skip_is_no_change():
    query, target = LEFT + "N" * 30 + RIGHT, LEFT + LEFT[::-1][:30] + RIGHT
    [hit] = tilewave.align(query, target, matrix="EDNAFULL", gap_open=10, gap_extend=0.5)
    assert (hit.gaps, hit.identity, counts(hit)) == (60, 1, (160, 0, 60, 0))
    assert [row.replace("-", "") for row in hit.aligned()] == [query, target]


def test_in_a_gap_only_letters_that_were_read_are_a_change():
    [hit] = tilewave.align(LEFT + "NNN" + RIGHT, LEFT + RIGHT, backend="cpu")
    assert (hit.cigar, counts(hit)) == ("80=3I80=", (160, 0, 3, 0))
    [hit] = tilewave.align(LEFT + "NNACNN" + RIGHT, LEFT + RIGHT, backend="cpu")
    assert (hit.identity, counts(hit)) == (160 / 162, (160, 0, 4, 1))
    assert sam_cigar(hit) == "80=6I80="
    [hit] = tilewave.align(LEFT, "N" * 30 + LEFT + "N" * 30, mode="global", backend="cpu")
    assert counts(hit) == (80, 0, 60, 0)


@pytest.mark.parametrize("options", [{}, {"matrix": "EDNAFULL", "gap_open": 10, "gap_extend": 0.5}])
def test_a_scaffolds_gap_of_unknown_size_is_no_change(options):
    target = LEFT * 2 + LEFT[::-1][:30] + RIGHT * 2
    [hit] = tilewave.align(LEFT * 2 + "N" * 100 + RIGHT * 2, target, backend="cpu", **options)
    assert (hit.matches, hit.identity, differences_of(hit)) == (320, 1, [])


def test_a_genome_with_unread_stretches(shared_data):
    """It has no indel, so it is aligned a piece at a time, which is quicker."""
    query = SeqIO.read(shared_data("sequences/annotated/UT-00536.fa"), "fasta").seq.upper()
    target = SeqIO.read(shared_data("sequences/annotated/ncov_reference_seq.gb"), "genbank").seq
    offset, found, unread = target.find(query[:30]), [], 0
    for at in range(0, len(query), 3000):
        piece = query[at : at + 3000]
        [hit] = tilewave.align(
            piece, target[offset + at :][: len(piece)], mode="global", strand="plus"
        )
        found += [offset + at + each.target_position for each in differences_of(hit)]
        unread += hit.unread
    assert (found, unread) == ([241, 1059, 3037, 11919, 14408, 21998, 23403, 25563], 2168)
