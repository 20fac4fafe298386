"""Each output format, read back by the library that its users would read it with."""

import csv
import io
import random

import pysam
import pytest
from Bio import Align, AlignIO

import tilewave
from support.rescoring import reverse_complement

TARGET = "".join(random.Random(1).choices("ACGT", k=400))
READ = (
    "NNN"
    + TARGET[20:90]
    + reverse_complement(TARGET[90])
    + TARGET[91:130]
    + TARGET[134:200]
    + "NNNNN"
)
QUERIES = {"plus:1-9": READ, "minus": reverse_complement(READ)}


def text_of(result, format):
    return "".join(result.text_chunks(format))


@pytest.mark.parametrize("mode", ["local", "global"])
def test_biopython_reads_pair(mode):
    queries = QUERIES | {"long_gap": reverse_complement(TARGET[:120] + TARGET[260:])}
    result = tilewave.align(queries, TARGET, mode=mode, gap_extend=0.5)
    parsed = list(Align.parse(io.StringIO(text_of(result, "pair")), "emboss"))
    assert len(parsed) == 3
    for hit, alignment in zip(result, parsed, strict=True):
        assert (alignment[0], alignment[1]) == hit.aligned()
        assert alignment.annotations["Score"] == hit.score
        assert list(alignment.coordinates[1, [0, -1]]) == [hit.target_start - 1, hit.target_end]
    assert [each.sequences[0].id for each in parsed] == ["plus_1-9", "minus_rc", "long_gap_rc"]
    assert parsed[0].coordinates.tolist() == parsed[1].coordinates.tolist()


@pytest.mark.parametrize("name", QUERIES)
def test_alignio_reads_pair(name):
    result = tilewave.align({name: QUERIES[name]}, TARGET)
    alignment = AlignIO.read(io.StringIO(text_of(result, "pair")), "emboss")
    assert tuple(str(record.seq) for record in alignment) == result[0].aligned()


@pytest.mark.parametrize(
    ("query", "target", "report"),
    [
        ("HBA_HUMAN.faa", "HBB_HUMAN.faa", "HBA_HBB.water.txt"),
        ("IXI_234.faa", "IXI_235.faa", "IXI.water.txt"),
    ],
)
def test_pair_is_what_water_wrote(shared_data, query, target, report):
    def body(text):
        lines = text[text.index("# Aligned_sequences") :].replace("EBLOSUM", "BLOSUM").splitlines()
        return [line.split(";")[0].rstrip() for line in lines if line.strip()]

    query, target, report = (shared_data(f"sequences/{name}") for name in (query, target, report))
    result = tilewave.align(query, target, gap_open=10, gap_extend=0.5)
    assert body(text_of(result, "pair")) == body(report.read_text())


def test_pysam_reads_sam(tmp_path):
    quality = "".join(chr(33 + at % 60) for at in range(len(READ)))
    fastq = "".join(f"@r@1\n{read}\n+\n{quality}\n" for read in QUERIES.values())
    with pytest.warns(tilewave.TilewaveWarning, match="share a name"):
        result = tilewave.align(fastq, f">*a,b\n{TARGET}\n>*a,b\n{TARGET[:100]}", gap_extend=1.5)
    (tmp_path / "hits.sam").write_text(text_of(result, "sam"))
    with pysam.AlignmentFile(tmp_path / "hits.sam") as file:
        assert (file.references, file.lengths) == (("_a_b", "_a_b_2"), (400, 100))
        reads = list(file)
    assert [(read.query_name, read.flag) for read in reads] == [
        ("r_1", 0),
        ("r_1", 256),
        ("r_1_2", 16),
        ("r_1_2", 272),
    ]
    for hit, read in zip(result, reads, strict=True):
        assert read.query_sequence == READ
        assert read.infer_query_length() == len(READ)
        assert (read.query_alignment_start, read.reference_start) == (3, 20)
        assert read.reference_end == hit.target_end
        assert list(read.get_forward_qualities()) == [ord(each) - 33 for each in quality]
    assert dict(reads[0].get_tags()) == {"NM": 5, "AS": 335, "sc": 335.5}


def test_sam_refuses_protein():
    with pytest.raises(tilewave.InputError, match="SAM holds only DNA"):
        tilewave.align("MKWLE", "MKWLE").text_chunks("sam")


def test_paf_counts_from_zero():
    lines = text_of(tilewave.align(QUERIES, TARGET), "paf").splitlines()
    assert [" ".join(line.split("\t")[:15]) for line in lines] == [
        "plus:1-9 184 3 179 + target 400 20 200 175 180 255 NM:i:5 AS:i:334 tp:A:P",
        "minus 184 5 181 - target 400 20 200 175 180 255 NM:i:5 AS:i:334 tp:A:P",
    ]


def test_names_stay_text_in_tables():
    result = tilewave.align({"=1+1\tx": READ}, TARGET)
    header, row = (line.split("\t") for line in text_of(result, "tsv").splitlines())
    first = "query target strand score query_start query_end target_start target_end cigar"
    assert header[:9] == first.split()
    assert row[:9] == ["=1+1 x", "target", "+", "334", "4", "179", "21", "200", result[0].cigar]
    assert list(csv.reader(io.StringIO(text_of(result, "csv"))))[1][:4] == ["'=1+1\tx", *row[1:4]]


def test_blast6_is_what_blastn_wrote():
    """The rows are from BLAST+ 2.12: blastn -task blastn -dust no -outfmt 6."""
    lines = text_of(tilewave.align(QUERIES, TARGET), "blast6").splitlines()
    assert [" ".join(line.split("\t")) for line in lines] == [
        "plus:1-9 target 97.222 180 1 1 4 179 21 200 6.05e-87 302",
        "minus target 97.222 180 1 1 6 181 200 21 6.05e-87 302",
    ]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"gap_open": 30}, "no parameters are published for +2/-3, gap open 30, extend 2"),
        ({"mode": "global"}, "local alignments only"),
        ({"matrix": "BLOSUM80", "gap_open": 11, "alphabet": "protein"}, "another scale"),
    ],
)
def test_missing_statistics_have_a_reason(options, reason):
    result = tilewave.align(READ, TARGET, **options)
    assert text_of(result, "blast6").endswith("\tNA\tNA\n")
    assert reason in result.evalue_note


def reads_of(result, tmp_path):
    (tmp_path / "hits.sam").write_text(text_of(result, "sam"))
    with pysam.AlignmentFile(tmp_path / "hits.sam") as file:
        return list(file)


def test_chance_hits_are_unmapped(tmp_path):
    rng = random.Random(7)
    queries = [*("".join(rng.choices("ACGT", k=150)) for _ in range(100)), "NNNN", TARGET[50:70]]
    result = tilewave.align(queries, TARGET, alphabet="dna")
    reads = reads_of(result, tmp_path)
    assert [read.query_sequence for read in reads] == queries
    assert [read.flag for read in reads] == [4] * 101 + [0]
    assert [line.split()[0] for line in text_of(result, "paf").splitlines()] == ["query_102"]
    assert text_of(result, "pair").count("not significant, may be chance (E-value ") == 100
    asked = tilewave.align(queries[:5], TARGET, evalue=1000)
    assert not any(read.is_unmapped for read in reads_of(asked, tmp_path))


def test_further_parts_are_supplementary_and_other_places_secondary(tmp_path):
    read = TARGET[:100] + reverse_complement(TARGET[300:360])
    result = tilewave.align(read, {"a": TARGET, "b": TARGET[20:90]}, alignments=3)
    first, second, other = reads_of(result, tmp_path)
    assert [each.flag for each in (first, second, other)] == [0, 2048 + 16, 256]
    assert first.get_tag("SA") == f"a,301,-,{second.cigarstring},255,{second.get_tag('NM')};"
    assert second.get_tag("SA") == f"a,1,+,{first.cigarstring},255,{first.get_tag('NM')};"
    assert not other.has_tag("SA")
    kinds = [line.split()[-2] for line in text_of(result, "paf").splitlines()]
    assert kinds == ["tp:A:P", "tp:A:P", "tp:A:S"]


def test_a_crossing_hit_is_two_rows_in_every_format(tmp_path):
    result = tilewave.align(TARGET[-4:] + TARGET[:60], f">ring circular=true\n{TARGET}")
    assert [(r.flag, r.reference_start, r.cigarstring) for r in reads_of(result, tmp_path)] == [
        (0, 0, "4S60="),
        (2048, 396, "4=60S"),
    ]
    n_lines = {name: text_of(result, name).count("\n") for name in ("paf", "blast6", "tsv", "csv")}
    assert n_lines == {"paf": 2, "blast6": 2, "tsv": 3, "csv": 3}
    pair = text_of(result, "pair")
    assert [each.length for each in Align.parse(io.StringIO(pair), "emboss")] == [4, 60]
    assert "part 2 of 2 across the origin" in pair
    assert "leaving out" not in pair


def test_unread_letters_in_every_format(tmp_path):
    query = TARGET[:20] + "NN" + TARGET[22:40] + reverse_complement(TARGET[40]) + TARGET[41:60]
    result = tilewave.align(query + "NN", TARGET[:21] + "N" + TARGET[22:])
    [read] = reads_of(result, tmp_path)
    assert (read.cigarstring, read.get_tag("NM"), read.get_tag("nn")) == ("20=2M18=1X19=2S", 3, 2)
    assert text_of(result, "blast6").split()[2:6] == ["98.276", "60", "1", "0"]
    assert text_of(result, "paf").split()[9:11] == ["57", "58"]
    [row] = csv.DictReader(io.StringIO(text_of(result, "csv")))
    assert (row["matches"], row["mismatches"], row["unread"]) == ("57", "1", "2")
    pair = text_of(result, "pair")
    assert "57/58 (98.3%); covers 96.8% of the query, leaving out 2 letters; 2 unread" in pair
    assert f" {'|' * 20}??{'|' * 18}.|" in pair
    assert AlignIO.read(io.StringIO(pair), "emboss").annotations["identity"] == 57
    assert Align.read(io.StringIO(pair), "emboss").annotations["Identity"] == 57


def test_one_difference_is_never_rounded_away():
    target = "".join(random.Random(2).choices("ACGT", k=2100))
    result = tilewave.align(target[:999] + target[1000:], target, strand="plus")
    assert "Identity:    2099/2100 (99.9%)\n" in text_of(result, "pair")
