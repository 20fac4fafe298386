"""`scheme="classic"` from Python and the command line."""

import io

import pytest
from Bio import Align

import tilewave
from tilewave.cli.main import main
from tilewave.core.errors import InputError

LABEL = "not Smith-Waterman"


def classic(query, target, **options):
    return tilewave.align(query, target, scheme="classic", backend="cpu", **options)


def test_one_letter_matches_five_times_unlike_in_smith_waterman():
    result = classic("A", "AAAAA")
    [hit] = result
    assert (hit.score, hit.cigar, hit.aligned()) == (6, "1=4D", ("A----", "AAAAA"))
    assert tilewave.align("A", "AAAAA", backend="cpu")[0].score == 2
    assert (hit.evalue, hit.bit_score, result.scoring.scheme) == (None, None, "classic")
    assert LABEL in result.evalue_note
    assert LABEL in repr(result)


def test_chains_of_text_come_best_first_and_the_terminus_parts_them():
    pair = ("Tile--------wavy🌊", "Tile++++++++wavy🌊")
    hits = classic(*pair, alphabet="text", alignments=2)
    assert [(hit.score, hit.query_start, hit.cigar) for hit in hits] == [
        (10, 13, "5="),
        (8, 1, "4="),
    ]
    pair = ("Tilebox-----wavy🌊", "Tilebox+++++wavy🌊")
    assert classic(*pair, alphabet="text")[0].cigar == "7="
    assert classic(*pair, alphabet="text", terminus=6)[0].cigar == "7=5X5="


def test_strands_top_halves_and_ambiguity_codes():
    targets = {"weak": "TTCAGTT", "turned": "TGACTGCAT"}
    [hit] = classic("ATGCAGTCA", targets, top=1, match=1.5)
    assert (hit.target, hit.strand, hit.score, hit.cigar) == ("turned", "-", 13.5, "9=")
    assert not classic("NNN", "NNN", alphabet="dna")
    assert classic("MKWVF", "MKWVF")[0].score == 10


def test_reports_say_classic_and_stay_readable():
    result = classic("GATTACAGGC", "TGATACAGGCT", alignments=3)
    for format, reader, n_records in [("pair", "emboss", 3), ("sam", "sam", 1)]:
        text = "".join(result.text_chunks(format))
        assert LABEL in text
        assert len(list(Align.parse(io.StringIO(text), reader))) == n_records


def test_circles_are_not_crossed_silently():
    with pytest.raises(tilewave.InputError, match="does not cross an origin"):
        classic("GATTACA", "GATTACA", topology="circular")
    with pytest.warns(tilewave.TilewaveWarning, match="as linear"):
        classic("GATTACA", ">ring circular=true\nGATTACA")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"matrix": "BLOSUM62"}, "takes no matrix"),
        ({"gap_open": 3}, "no gap open"),
        ({"gap_extend": 0}, "no gap open"),
        ({"mode": "global"}, "no global mode"),
        ({"skip": -1}, "at least 0"),
        ({"terminus": 0}, "above 0"),
        ({"skip": 0.3}, "whole number or a half"),
        ({"scheme": "exact", "skip": 1}, "belong to the classic scheme"),
        ({"scheme": "old"}, "Unknown scheme"),
    ],
)
def test_options_that_cannot_be_honoured_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        tilewave.align("ACGT", "ACGT", **{"scheme": "classic", **options})


@pytest.mark.parametrize(
    ("query", "target", "tile", "cause"),
    [
        (["A" * 2049], ["A" * 2048], None, "2,049 x 2,048 is too large"),
        (["A"], ["A" * 20_001], None, "length of 20,000"),
        (["A"] * 400, ["A"] * 400, None, "100,000 pairs"),
        (["A" * 2000] * 8, ["A" * 2000] * 8, None, "250,000,000 cells"),
        (["A" * 600], ["A" * 600], 513, "tile of 512"),
    ],
)
def test_input_past_a_limit_is_refused_before_any_work(query, target, tile, cause):
    steps = []
    with pytest.raises(InputError, match=cause):
        classic(query, target, tile=tile, progress=steps.append)
    assert steps == []


def test_the_command(tmp_path, capsys):
    for name, letters in {"one": "A", "five": "AAAAA", "long": "A" * 3000}.items():
        (tmp_path / f"{name}.fa").write_text(f">{name}\n{letters}\n")

    def run(query, target):
        files = [str(tmp_path / f"{name}.fa") for name in (query, target)]
        flags = ["--scheme", "classic", "--skip", "0", "--terminus", "4", "--format", "tsv"]
        return main(["align", *files, *flags, "--backend", "cpu"]), *capsys.readouterr()

    status, out, err = run("one", "five")
    assert (status, out.splitlines()[1].split("\t")[3]) == (0, "10")
    assert f"({LABEL}), +2/-1, skip 0, terminus 4" in err
    status, out, err = run("long", "long")
    assert (status, out) == (2, "")
    assert "long.fa: A pair of 3,000 x 3,000" in err
