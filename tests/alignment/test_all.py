"""`alignments="all"` through the library and the command."""

import gzip
import random

import pytest
from Bio import SeqIO
from Bio.Seq import reverse_complement

import tilewave
from tilewave.alignment.exact.several import regions
from tilewave.cli.main import main


def invented(length, seed, letters="ACGT"):
    return "".join(random.Random(seed).choices(letters, k=length))


def align(query, target, alignments="all", **options):
    return tilewave.align(query, target, alignments=alignments, backend="cpu", **options)


A, B, C = (invented(length, length) for length in (120, 90, 60))
QUERY, TARGET = C + reverse_complement(B) + A, A + B + C


@pytest.mark.parametrize("options", [{}, {"evalue": 0.5}, {"evalue": 1e-35}, {"match": 3}])
def test_all_means_those_that_chance_does_not_explain(options):
    expected = [hit for hit in align(QUERY, TARGET, 8, **options) if not hit.by_chance]
    assert 1 < len(expected) < 8
    assert list(align(QUERY, TARGET, **options)) == expected


def test_unrelated_sequences_have_none():
    result = align(A, B)
    assert not result
    assert "significant" in result.nothing_note


def test_each_query_has_its_own_threshold():
    primer = A[:5] + "N" + A[6:12] + "N" + A[13:18]
    hits = align({"primer": primer, "contig": QUERY}, {"one": A + B, "two": C + A})
    assert [(hit.query, hit.target) for hit in hits[:2]] == [("primer", "one"), ("primer", "two")]
    assert [hit.score // 20 for hit in hits[2:]] == [12, 12, 9, 6]


def test_protein_text_and_the_classic_scheme_have_them_too():
    first, second = (invented(30, seed, "ACDEFGHIKLMNPQRSTVWY") for seed in (1, 2))
    for options in ({}, {"alphabet": "text"}, {"alphabet": "text", "scheme": "classic"}):
        hits = align(first + second, second + first, **options)
        assert sorted(hit.query_start for hit in hits) == [1, 31]


def test_a_block_across_an_origin_counts_once():
    hits = align(QUERY, f">ring circular=true\n{TARGET[50:] + TARGET[:50]}")
    assert [(hit.whole.score // 20, hit.part) for hit in hits] == [(12, 1), (12, 2), (9, 1), (6, 1)]


@pytest.mark.parametrize(
    "limits", [{"MAX_OVERLAPS": 5}, {"MAX_LARGE_OVERLAPS": 5, "LARGE_OVERLAP_CELLS": 10_000}]
)
def test_a_satellite_is_cut_short_with_a_warning_and_hides_nothing_else(monkeypatch, limits):
    for name, limit in limits.items():
        monkeypatch.setattr(regions, name, limit)
    satellite = "GATTCCA" * 20
    with pytest.warns(UserWarning, match="too many ways"):
        hits = align(satellite + "N" * 500 + C, satellite + "N" * 600 + C, strand="plus")
    assert [hit.query_start > 600 for hit in hits] == [False] * 6 + [True]


def test_the_command_takes_all(tmp_path, capsys):
    (query := tmp_path / "q.fa").write_text(f">q\n{QUERY}")
    (target := tmp_path / "t.fa").write_text(f">t\n{TARGET}")
    command = ["align", str(query), str(target), "--backend", "cpu", "--format", "paf"]
    assert main([*command, "--alignments", "ALL"]) == 0
    printed = capsys.readouterr()
    assert [row.split()[4] for row in printed.out.splitlines()] == ["+", "-", "+"]
    assert "Aligned: 100.0% of the query, 100.0% of the target." in printed.err
    assert main([*command, "--alignments", "many"]) == 2
    assert "or 'all'" in capsys.readouterr().err


def test_blocks_of_real_genomes_cover_what_blastn_covers(shared_data):
    """tests/peers/genome_blocks.py does the same for the whole files."""
    ends = []
    for strain, start in (("J99", 262_700), ("26695", 271_700)):
        with gzip.open(shared_data(f"sequences/Hpylori-{strain}-slice.fasta.gz"), "rt") as file:
            ends.append(SeqIO.read(file, "fasta")[start:])
    hits = align(*ends, strand="plus")
    # From `blastn -task blastn -evalue 1e-10`.
    spans = [(471, 1767), (831, 1572), (857, 1567), (208, 403), (1, 144), (1, 161), (1746, 2027)]
    spans += [(1, 83), (2346, 2396), (2348, 2396)]
    covered = {at for hit in hits for at in range(hit.query_start, hit.query_end + 1)}
    assert hits[0].score >= 2245
    assert len(hits) >= len(spans)
    assert len(covered) >= len({at for start, end in spans for at in range(start, end + 1)})
