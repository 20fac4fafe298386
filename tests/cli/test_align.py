"""`tilewave align`, from files to text."""

import pytest

from tilewave.cli import align as command
from tilewave.cli.main import main
from tilewave.core.errors import WrongAnswerError
from tilewave.runtime import known_answer


@pytest.fixture
def align(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(query, target, *flags):
        (tmp_path / "q.fa").write_text(query)
        (tmp_path / "t.fa").write_text(target)
        return main(["align", "q.fa", "t.fa", *flags]), *capsys.readouterr()

    return run


def test_pair_is_the_default(align):
    status, out, err = align(">q\nMKWVLE", ">t\nAAMKWILEAA")
    assert status == 0
    assert "q                  1 MKWVLE      6\n                     |||:||\n" in out
    assert "as protein: BLOSUM62, gap open 12, extend 1." in err


def test_flags_reach_the_job(align, tmp_path):
    flags = "--match 2 --mismatch -2 --gap-open 3 --gap-extend 1 --strand plus --top 1 --tile 16"
    status, out, _ = align(
        ">q\nAAAGGGTTTCTG", ">poor\nAAAC\n>t\nAAATTTTCTG", *flags.split(), "--format=tsv", "-o=hits"
    )
    _, row = (tmp_path / "hits").read_text().splitlines()
    assert (status, out, row.split("\t")[:4]) == (0, "", ["q", "t", "+", "12"])


def test_the_gpu_is_checked_while_a_large_file_is_read(align, monkeypatch):
    given = ">q\nMKWVLE", ">t\nAAMKWILEAA\n>u\nMKW", "--backend=webgpu", "--top=1"
    _, expected, _ = align(*given)
    monkeypatch.setattr(command, "_SLOW_TO_READ_BYTES", 1)
    assert align(*given)[:2] == (0, expected)
    assert align(given[0], "\0\0\0\0", *given[2:])[0] == 2

    tried = []

    async def fail(backend, _):
        tried.append(backend.name)
        raise WrongAnswerError("early")

    monkeypatch.setattr(known_answer, "require_known_answer", fail)
    assert (align(*given)[:2], tried) == ((0, expected), ["webgpu"])


def test_nothing_in_common_gives_no_row_and_says_so(align):
    status, out, err = align(">q\nAAAA", ">t\nCCCC", "--format", "blast6")
    assert (status, out) == (0, "")
    assert "nothing in common" in err


def test_blast6_says_why_it_has_no_evalues(align):
    _, out, err = align(">q\nACGTT", ">t\nACGTT", "--format", "blast6", "--matrix", "EDNAFULL")
    assert out.endswith("NA\tNA\n")
    assert "No E-values: no parameters are published for EDNAFULL" in err


def test_a_stray_letter_names_its_file(align):
    status, out, err = align(">q\nACGTACGT", ">t\nACGT\nAC?T")
    assert (status, out) == (2, "")
    assert "tilewave: t.fa: Record 't' has '?' at position 7" in err


RING = "GATTACAGGCTTAACCGATGCATTGCAAGTCCTAGCGGATATCCGTGAACT"


def test_the_summary_says_what_a_hit_leaves_out(align):
    files = f">q\n{RING[-15:]}{RING[:10]}N{RING[11:30]}", f">t\n{RING}"
    _, _, linear = align(*files)
    _, out, circular = align(*files, "--topology", "circular", "--format", "blast6")
    assert "100.0% identity (mismatches 0, gap columns 0); covers 66.7% of the query" in linear
    assert "; 1 unread, not counted; crosses the origin" in circular
    assert (out.count("\n"), "covers" in circular) == (2, False)


def test_a_chance_hit_is_no_finding(align):
    files = ">q\nCCCCCCCCGATTACCCCCCCCCCC", f">t\n{RING}"
    _, out, err = align(*files)
    assert "(100.0%); not significant, may be chance" in out
    assert "No significant alignment was found" in err
    _, out, err = align(*files, "--evalue", "1e-5", "--format", "blast6")
    assert (out, "No alignment has an E-value of 1e-05 or less." in err) == ("", True)
    _, _, err = align(f"{files[0]}\n>r\n{RING}", files[1])
    assert "beyond chance: 1 of 2." in err


@pytest.mark.parametrize(
    ("name", "start"),
    [("a.SAM", "@HD"), ("a.paf", "q\t51"), ("a.csv", "query,"), ("a.tsv", "query\t"), ("a", "###")],
)
def test_the_outputs_name_chooses_the_format(align, tmp_path, name, start):
    assert align(f">q\n{RING}", f">t\n{RING}", "-o", name)[0] == 0
    assert (tmp_path / name).read_text("utf-8-sig").startswith(start)


def test_a_format_that_contradicts_the_name_is_refused(align, tmp_path):
    status, _, err = align(f">q\n{RING}", f">t\n{RING}", "-o", "a.sam", "--format", "paf")
    assert (status, "ends in .sam" in err, (tmp_path / "a.sam").exists()) == (2, True, False)
