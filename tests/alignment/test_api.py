"""What `tilewave.align` accepts, refuses and returns."""

import asyncio
import doctest
import io
import pickle

import numpy as np
import pytest
from Bio import SeqIO
from Bio.Align import substitution_matrices
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

import tilewave
from support.hit_differences import differences_of
from tilewave.alignment.scoring.matrices import built_in_matrix, matrix_names
from tilewave.core.hits import HitColumns

DNA = "GATTACAGGCTTAACCGATGCATTGCAAGTCC"
PROTEIN = "MVLSPADKTNVKAAWGKVGAHAGEYGAEALERMF"


@pytest.mark.parametrize(
    ("query", "name"),
    [
        (DNA.lower(), "query"),
        (f"1 {DNA[:10]} {DNA[10:20]}\n21 {DNA[20:]}\n", "query"),
        (f">gene one\n{DNA}", "gene"),
        ([DNA.lower()], "query_1"),
        ({7: DNA}, "7"),
        (Seq(DNA), "query"),
        (SeqRecord(Seq(DNA), "gene"), "gene"),
        (SeqIO.parse(io.StringIO(f">gene\n{DNA}"), "fasta"), "gene"),
        ({"key": SeqRecord(Seq(DNA), "gene")}, "key"),
    ],
)
def test_forms_of_input(query, name):
    [hit] = tilewave.align(query, DNA)
    assert (hit.query, hit.target, hit.cigar, hit.identity) == (name, "target", "32=", 1)


@pytest.mark.parametrize(
    ("query", "target", "options", "alphabet", "scoring"),
    [
        (DNA, "ACGURYN", {}, "dna", "+2/-3, gap open 7, extend 2"),
        ("CASSGTGGNTGY", PROTEIN, {}, "protein", "BLOSUM62, gap open 12, extend 1"),
        ("GATTACA", "GATT", {"matrix": "pam30"}, "protein", "PAM30, gap open 12, extend 1"),
        (DNA, DNA, {"alphabet": "protein"}, "protein", "BLOSUM62, gap open 12, extend 1"),
        (DNA, DNA, {"gap_extend": 0.5}, "dna", "+2/-3, gap open 7, extend 0.5"),
    ],
)
def test_defaults_follow_the_alphabet(query, target, options, alphabet, scoring):
    result = tilewave.align(query, target, **options)
    assert (result.alphabet, str(result.scoring)) == (alphabet, scoring)


@pytest.mark.parametrize(
    ("query", "options", "message"),
    [
        ("MKVHHHHHH", {}, "target looks like DNA and the query like protein"),
        ("reads.fastq", {}, r"pass Path\('reads.fastq'\)"),
        ("ACGT-ACGT", {}, "'-' at position 5, which marks a gap"),
        ("ACéGT", {}, "'é' at position 3"),
        ("", {}, "no sequence in the query"),
        ([], {}, "query has no letters"),
        ([DNA, None], {}, "query_2 must be letters, not NoneType"),
        (DNA, {"gap_open": 1, "gap_extend": 2}, r"open \(1\) is less than gap extend \(2\)"),
        (DNA, {"gap_open": 0, "gap_extend": 0}, "must be above 0"),
        (DNA, {"gap_extend": 0.3}, "whole number or a half"),
        (DNA, {"match": float("nan")}, "whole number or a half"),
        (DNA, {"mismatch": 3}, "at most 0"),
        (DNA, {"matrix": "BLOSUM63"}, "Unknown matrix"),
        (DNA, {"matrix": "PAM30", "match": 1}, "not both"),
        (DNA, {"matrix": "PAM30", "alphabet": "dna"}, "is a protein matrix"),
        (DNA, {"alphabet": "protein", "strand": "minus"}, "Only DNA has a minus strand"),
        (DNA, {"top": 0}, "whole number from 1"),
    ],
)
def test_refusals(query, options, message):
    with pytest.raises(tilewave.InputError, match=message):
        tilewave.align(query, DNA, **options)


def test_empty_and_repeated_records_are_reported():
    with pytest.warns(tilewave.TilewaveWarning) as caught:
        result = tilewave.align(f">none\n>a\n{DNA}\n>a\n{DNA[:9]}", DNA)
    assert [(hit.query_index, hit.score) for hit in result] == [(1, 64), (2, 18)]
    assert [str(each.message) for each in caught] == list(result.warnings)
    assert "'none'" in result.warnings[0]
    assert "share a name: 'a'" in result.warnings[1]


def test_built_in_matrices_are_biopythons():
    shared = set(matrix_names()) & set(substitution_matrices.load())
    assert (len(matrix_names()), len(shared)) == (66, 8)
    for name in [*shared, "NUC.4.4"]:
        ours, theirs = built_in_matrix(name), substitution_matrices.load(name)
        assert ours.letters == theirs.alphabet
        assert np.array_equal(ours.scores, theirs)


def test_a_matrix_file_scores_query_rows_against_target_columns(tmp_path):
    path = tmp_path / "mine.txt"
    path.write_text("# mine\n a c g t\nt -9 -9 -9 4\na 4 1.5 -9 -9\nc -9 4 -9 -9\ng -9 -9 4 -9\n")
    [hit] = tilewave.align("GGAGG", "GGCGG", matrix=str(path), strand="plus")
    assert (hit.score, hit.cigar, hit.evalue) == (17.5, "2=1X2=", None)
    with pytest.raises(tilewave.InputError, match="'N' at position 2, which the matrix has no"):
        tilewave.align("GNG", "GGCGG", matrix=path)
    path.write_text("A C\nA 1 2\nC 1\n")
    with pytest.raises(tilewave.InputError, match=r"mine\.txt: .* row C has 1 scores"):
        tilewave.align("AC", "AC", matrix=path)


def test_columns_of_a_minus_strand_hit():
    forward = DNA[:10] + "A" + DNA[11:16] + DNA[18:]
    query = "AAA" + str(Seq(forward).reverse_complement())
    [hit] = asyncio.run(tilewave.aio.align(query, DNA))
    assert (hit.strand, hit.cigar, hit.query_start) == ("-", "10=1X5=2D14=", 4)
    assert (hit.length, hit.matches, hit.gaps, hit.query_coverage) == (32, 29, 2, 30 / 33)
    rows = hit.aligned()
    assert rows == (forward[:16] + "--" + forward[16:], DNA)
    columns = HitColumns(hit)
    assert differences_of(hit) == [(10, "X", 1, 23, 11), (16, "D", 2, 17, 17)]
    for start in range(34):
        assert columns.rows(start, start + 5)[:2] == tuple(row[start : start + 5] for row in rows)
    assert pickle.loads(pickle.dumps(hit)).aligned() == rows


def test_to_pandas():
    table = tilewave.align([DNA, DNA[:20]], {"t": DNA}).to_pandas()
    assert table[["query", "target", "score"]].to_numpy().tolist() == [
        ["query_1", "t", 64],
        ["query_2", "t", 40],
    ]
    assert list(tilewave.align("AAAA", "CCCC").to_pandas()) == list(table)


def test_the_docstrings_example():
    [example] = doctest.DocTestFinder().find(tilewave.aio.align, globs={"tilewave": tilewave})
    assert doctest.DocTestRunner().run(example) == (0, 2)


def test_haemoglobins_have_blasts_statistics(shared_data):
    """From BLAST+ 2.12: OLD_FSC=1 blastp -comp_based_stats 0."""
    [hit] = tilewave.align(*(shared_data(f"sequences/HB{x}_HUMAN.faa") for x in "AB"))
    assert (f"{hit.evalue:.2e}", int(hit.bit_score)) == ("6.06e-31", 114)
