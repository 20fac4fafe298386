"""DNA or protein: told from both inputs, their files and the matrix, or else refused."""

import random

import pytest

import tilewave
from tilewave import InputError

DNA = "".join(random.Random(0).choices("ACGT", k=80))
PROTEIN = "VLSPADKTNVKAAWGKVGAHAGEYGAEALERMFLSFPTTKTYFPHF"
PEPTIDE = "CASSGTGGNTGY"


def align(query, target, **options):
    return tilewave.align(query, target, backend="cpu", **options)


@pytest.mark.parametrize(
    ("query", "target", "options", "alphabet"),
    [
        ("GATTACA", "GATCACA", {}, "dna"),
        ("A", "A", {}, "dna"),
        (DNA[:20] + "X" * 90, DNA + "X" * 200, {}, "dna"),
        ("GGWACWGGWTGAACWGTWTAYCCYCC", DNA, {}, "dna"),
        ("GTGYCAGCMGCCGCGGTAA", "GTGYCAGCMGCCGCGGTAA", {}, "dna"),
        (PEPTIDE, DNA, {}, "dna"),
        (PEPTIDE, PROTEIN, {}, "protein"),
        (PEPTIDE, PEPTIDE, {"matrix": "BLOSUM62"}, "protein"),
        ("MKVHHHHHH", "MKVHH", {}, "protein"),
        (">sp|P1|A\nGATTACA", PROTEIN, {}, "protein"),
        (f">NP_1\n{DNA}", f">NP_1F\n{DNA[:20]}", {}, "dna"),
        (">NP_000549.1\nGATTACA", PROTEIN, {}, "protein"),
        (DNA, PROTEIN, {"alphabet": "protein"}, "protein"),
    ],
)
def test_what_can_be_told(query, target, options, alphabet):
    assert align(query, target, **options).alphabet == alphabet


@pytest.mark.parametrize(
    ("protein", "dna", "options"),
    [
        (PROTEIN, DNA, {}),
        ("YPYDVPDYA", DNA, {"matrix": "PAM30"}),
        (f">NP_000549.1\n{PEPTIDE}", DNA, {}),
        ("DYKDDDDK", DNA, {"alphabet": "translated"}),
        ("GATTACA", DNA, {"alphabet": "translated"}),
        (PROTEIN, "GATTACA", {"alphabet": "translated"}),
    ],
)
def test_dna_beside_a_protein_is_translated(protein, dna, options):
    assert align(protein, dna, **options).translated == "target"
    assert align(dna, protein, **options).translated == "query"


@pytest.mark.parametrize(
    ("query", "target", "options"),
    [
        (PEPTIDE, PEPTIDE, {}),
        ("GGGGS" * 6, "GGGGS" * 3, {}),
        ("GATTACA", PROTEIN, {}),
        (PROTEIN, "GGWACWGGWTGAACWGTWTAYCCYCC", {}),
        ("MKVHHHHHH", DNA, {}),
        ([PROTEIN, PROTEIN, DNA], PROTEIN, {}),
        ([PROTEIN, DNA[:20]], PROTEIN, {}),
        (PROTEIN, DNA[:29], {}),
        (PROTEIN, "GAGAGA" * 10, {}),
        ("GGIACIGGITGIACIGTITAYCC", DNA, {}),
        (PROTEIN, DNA, {"matrix": "EDNAFULL"}),
        (DNA[:9], PROTEIN, {"matrix": "PAM30"}),
        (DNA, DNA, {"matrix": "BLOSUM62"}),
        ("MKVHHHHHH", DNA, {"matrix": "EDNAFULL"}),
        (DNA[:12], PROTEIN, {"scheme": "classic"}),
    ],
)
def test_what_cannot_is_refused(query, target, options):
    with pytest.raises(InputError, match="--alphabet"):
        align(query, target, **options)


def test_a_suffix_settles_what_the_letters_leave_open(tmp_path):
    for name, letters in {"a.FAA": PEPTIDE, "b.fna": PEPTIDE, "c.faa": DNA}.items():
        (tmp_path / name).write_text(f">x\n{letters}")
    assert align(tmp_path / "a.FAA", PEPTIDE).alphabet == "protein"
    assert align(tmp_path / "b.fna", PEPTIDE).alphabet == "dna"
    assert align(tmp_path / "a.FAA", tmp_path / "b.fna").translated == "target"
    with pytest.raises(InputError, match="--alphabet"):
        align(tmp_path / "a.FAA", tmp_path / "c.faa")


@pytest.mark.parametrize(
    ("folder", "suffix", "expected"),
    [
        ("x-masked-dna", "fa", (80, "-", "40=")),
        ("peptide-as-dna", "faa", (63, "+", "9=1X2=")),
        ("fasta-comment-lines", "fa", (80, "+", "40=")),
    ],
)
def test_shared_cases(shared_case, folder, suffix, expected):
    [hit] = align(*(shared_case(f"align/{folder}/{side}.{suffix}") for side in "qt"))
    assert (hit.score, hit.strand, hit.cigar) == expected
