"""Where one record ends and the next begins, in files and in pasted text."""

import gzip
import random
import textwrap

import pytest
from Bio import bgzf

from tilewave import InputError
from tilewave.formats.sequences.records import parse_sequences, read_sequences
from tilewave.formats.sequences.score_matrix import read_score_matrix
from tilewave.host.files import from_path

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
ONE, TWO = "GAGCCGGAGCACCCTATGTCGC", "GGACATCCCGATGGTGCAGC"


def invented(length, letters="ACGT"):
    return "".join(random.Random(length).choices(letters, k=length))


def lines_of(widths, letters="ACGT"):
    rng = random.Random(0)
    return ["".join(rng.choices(letters, k=width)) for width in widths]


@pytest.fixture(params=["file", "pasted"])
def read(request, tmp_path):
    def named_letters(text):
        (tmp_path / "q.txt").write_text(text)
        if request.param == "file":
            records = read_sequences(from_path(tmp_path / "q.txt"))
        else:
            records = parse_sequences(text, "q")
        return [(each.name, each.letters) for each in records]

    return named_letters


@pytest.mark.parametrize("letters", ["ACGT", "acgt", AMINO_ACIDS, AMINO_ACIDS.lower()])
def test_a_wrapped_sequence_is_one_record(read, letters):
    for width, length in [
        (60, 61),
        (60, 120),
        (70, 333),
        (80, 240),
        (50, 170),
        (67, 300),
        (20, 63),
    ]:
        whole = invented(length, letters)
        lines = textwrap.wrap(whole, width)
        blocks = [" ".join(textwrap.wrap(line, 10)) for line in lines]
        starts = range(1, length + 1, width)
        for form in (
            lines,
            [line + "\n" for line in lines],
            blocks,
            [f"{start:9} {line}" for start, line in zip(starts, blocks, strict=True)],
            [f"{start}\t{line}" for start, line in zip(starts, lines, strict=True)],
            [f"{line}  {at + len(line) - 1}" for at, line in zip(starts, lines, strict=True)],
            [f"        10         20\n{line}" for line in blocks],
        ):
            assert read("\n".join(form)) == [("q", whole.upper())]


@pytest.mark.parametrize("letters", ["ACGT", AMINO_ACIDS])
@pytest.mark.parametrize(
    "widths", [[22, 22, 22], [20] * 9, [22, 20], [20, 20, 18], [18, 25, 21], [150] * 3, [147, 142]]
)
def test_a_list_is_a_record_a_line(read, widths, letters):
    lines = lines_of(widths, letters)
    expected = [(f"q_{number}", line) for number, line in enumerate(lines, 1)]
    for text in ("\n".join(lines), "\n\n".join(lines).lower(), "\n".join(["Sequence", *lines])):
        assert read(text) == expected


def test_blank_lines_part_wrapped_sequences(read):
    first, second = invented(150), invented(100)
    text = textwrap.fill(first, 60) + "\n\n" + textwrap.fill(second, 60)
    assert read(text) == [("q_1", first), ("q_2", second)]


@pytest.mark.parametrize(
    "widths",
    [[50] * 3, [60, 60, 23, 60, 60, 5], [58, 61, 59, 20], [47, 41], [40, 22], [25, 25, 25, 14]],
)
def test_lines_that_could_be_either_are_refused(read, widths):
    with pytest.raises(InputError, match="one wrapped sequence, or several"):
        read("\n".join(lines_of(widths)))


@pytest.mark.parametrize(("one", "two"), [(ONE, TWO), ("VLSPADKTNVK", "TYFPHFDLSHGSAQVK")])
@pytest.mark.parametrize(
    "form",
    [
        "fwd\t{}\nrev\t{}",
        "fwd {}\nrev {}",
        "fwd: {}\nrev: {}",
        "name sequence\nfwd {}\nrev {}",
        "NAME,SEQUENCE\nfwd,{}\nrev,{}",
        'Our order\n\n"Name";"Sequence (5\'-3\')";Tm\n"fwd";"{}";61,5\n;;\nrev;{};60',
        "sequence,id\n{},fwd\n{},rev",
        "Well,Name,Seq\nA1,fwd,{}\nA2,rev,{}",
        ">fwd\n;a note\n{}\n  >rev\n{}\n# the end",
        ">P1;fwd\nA description\n{}*\n>P1;rev\nAnother\n{}*",
        ">fwd\n--{}\n>rev\n{}---",
    ],
)
def test_names_are_kept_apart_from_letters(read, form, one, two):
    assert read(form.format(one, two)) == [("fwd", one), ("rev", two)]


def test_long_words_are_taken_as_lines(read):
    assert read(f"{ONE} fwd\n{TWO} rev") == [("fwd", ONE), ("rev", TWO)]
    assert read(f"{ONE} {TWO}") == [("q_1", ONE), ("q_2", TWO)]
    assert read(" ".join(textwrap.wrap(invented(150), 60))) == [("q", invented(150))]


def test_primers_as_papers_list_them(read):
    assert read(f"1 {ONE}\n2 {TWO}") == [("1", ONE), ("2", TWO)]
    assert read(f"27 F 5′-{ONE}-3′") == [("27_F", ONE)]
    assert read("F GAG CCG GAG CAC C\nR GGA CAT CCC GAT") == [
        ("F", "GAGCCGGAGCACC"),
        ("R", "GGACATCCCGAT"),
    ]
    pairs = f"Gene,Forward,Reverse\nGAPDH,{ONE},{TWO}"
    assert read(pairs) == [("GAPDH_Forward", ONE), ("GAPDH_Reverse", TWO)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" 2 10\nhuman     VLSPADKTNV\nmouse     VLSGEDKSNI", "PHYLIP"),
        ("CLUSTAL W\n\na ACGT\nb ACGT", "Clustal"),
        ("# STOCKHOLM 1.0\na ACGT\n//", "Stockholm"),
        ("Hemoglobin alpha chain\nVLSPADKTNVKAAWGKV", "looks like a title"),
        (f"FORWARD\n{ONE}\nBACK\n{TWO}", "looks like a title"),
        (f"clone {invented(60)}\n{ONE}", "one wrapped sequence, or several"),
        (f"back\n{ONE}\n{TWO}", "looks like a title"),
        ("alpha vlspadktnvk\nbeta tyfphfdlshg", "looks like a title"),
        ("remember to order more primers", "not FASTA"),
        ("Met Ala Gly Lys", "three-letter"),
        ("barcode,cluster\nAAACCTGAGAAGGCCT-1,B cells", "not FASTA"),
    ],
)
def test_what_would_pass_for_residues_is_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_files_as_windows_saves_them(tmp_path, encoding):
    path = tmp_path / "mine"
    path.write_text(">Müller’s 5 µg\r\nAC\xa0GT\r\n", encoding)
    [record] = read_sequences(from_path(path))
    assert (record.name, record.description, record.letters) == ("Müller’s", "5 µg", "ACGT")
    path.write_text("# Müller\r\n A C\r\nA 1 -1\r\nC -1 2\r\n", encoding)
    assert read_score_matrix(from_path(path)).scores.tolist() == [[1, -1], [-1, 2]]


def test_bgzip_cut_between_blocks_is_refused(tmp_path):
    path = tmp_path / "cut.fa.gz"
    with bgzf.BgzfWriter(path) as file:
        file.write(f">a\n{ONE}\n")
    assert len(read_sequences(from_path(path))) == 1
    path.write_bytes(path.read_bytes()[:-28])
    assert gzip.decompress(path.read_bytes())
    with pytest.raises(InputError, match=r"cut\.fa\.gz: .*end marker"):
        read_sequences(from_path(path))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("one-per-line/primers.txt", {"primers_1": 22, "primers_2": 22, "primers_3": 22}),
        ("one-per-line/peptides.txt", {"peptides_1": 11, "peptides_2": 16, "peptides_3": 12}),
        ("one-per-line/named.txt", {"forward": 22, "back": 22}),
        ("one-per-line/named_pep.tsv", {"alpha": 11, "beta": 16}),
        ("other-forms/aligned.fa", {"a": 60, "b": 57}),
        ("other-forms/utf16.fa", {"a": 60}),
        ("other-forms/pir.faa", {"HBA": 17}),
    ],
)
def test_shared_cases(shared_case, name, expected):
    records = read_sequences(from_path(shared_case(f"align/{name}")))
    assert {each.name: len(each.letters) for each in records} == expected


@pytest.mark.parametrize(
    "title", ["GFP", "KRAS", "CAT", "INSULIN", "gfp", "GREEN FLUORESCENT PROTEIN"]
)
@pytest.mark.parametrize("letters", ["ACGT", AMINO_ACIDS])
def test_a_name_on_its_own_line_is_never_residues(read, title, letters):
    for length, width in [(238, 60), (80, 60), (141, 200), (20, 60)]:
        body = textwrap.fill(invented(length, letters), width)
        if length > 20 or " " not in title:
            for text in (f"{title}\n{body}", f"{title}\n{body}\n" * 2, f"{title}\n{body}\n\n" * 2):
                with pytest.raises(InputError, match="looks like a title"):
                    read(text)


def test_a_short_first_line_may_be_letters(read):
    for letters, first in [("ACGT", 9), (AMINO_ACIDS, 31)]:
        lines = lines_of([first, 60, 60, 17], letters)
        assert read("\n".join(lines)) == [("q", "".join(lines))]
    peptides = lines_of([4, 15, 9, 6, 22], AMINO_ACIDS)
    assert [letters for _, letters in read("\n".join(peptides))] == peptides


@pytest.mark.parametrize("separator", [",", "\t", " "])
@pytest.mark.parametrize(
    ("headers", "one", "two"),
    [
        ("gene,protein antigen,epitope clone,cdr3 GENE,PROTEIN", "VLSPADKTNVK", "TYFPHFDLSHGS"),
        ("gene,sgRNA sample,barcode Target,Probe Gene,Fwd GENE,GUIDE gene,DNA", ONE, TWO),
    ],
)
def test_a_header_is_told_from_the_sequences_below(read, separator, headers, one, two):
    for header in headers.split():
        text = f"{header}\nHBA,{one}\nHBB,{two}".replace(",", separator)
        assert read(text) == [("HBA", one), ("HBB", two)]


@pytest.mark.parametrize(
    ("first", "rest"), [("RGD", "TYFPHFDLSHGS"), ("SIINFEKL", AMINO_ACIDS * 5), ("GGWACW", ONE)]
)
def test_an_odd_first_sequence_is_no_header(read, first, rest):
    assert read(f"a,{first}\nb,{rest}\nc,{rest}") == [("a", first), ("b", rest), ("c", rest)]
