"""The sequence readers, against Biopython's and on files as people save them."""

import gzip
import io
import random

import pytest
from Bio import SeqIO
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

from support.expression_samples import damaged
from tilewave import InputError
from tilewave.core.sequences import Record, reverse_complement
from tilewave.formats.sequences.records import MAX_BYTES, parse_sequences, read_sequences
from tilewave.formats.sequences.score_matrix import read_score_matrix
from tilewave.formats.sequences.titles import MAX_RECORDS
from tilewave.host.files import from_path

HABITS = {
    "clean": lambda data: data,
    "windows": lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"),
    "utf-16": lambda data: data.decode().replace("\n", "\r\n").encode("utf-16"),
    "old mac": lambda data: data.replace(b"\n", b"\r"),
    "blank lines": lambda data: b"\n \n" + data.replace(b"\n", b"\n\n"),
    "no last newline": bytes.rstrip,
    "gzip": gzip.compress,
    "gzip in parts": lambda data: gzip.compress(data[:50]) + gzip.compress(data[50:]),
}


@pytest.fixture
def read(tmp_path):
    def read_bytes(data, alphabet=None):
        (tmp_path / "mine.seq").write_bytes(data)
        return read_sequences(from_path(tmp_path / "mine.seq"), alphabet)

    return read_bytes


def random_records(rng):
    for number in range(rng.randint(1, 6)):
        letters = "".join(rng.choices("ACGTNRYacgt", k=rng.choice([1, 59, 60, 61, 200])))
        record = SeqRecord(Seq(letters), f"AB{number}.1", f"AB{number}", "a > b @ c")
        record.annotations["molecule_type"] = "DNA"
        # 10 and 31 are written "+" and "@", which also start FASTQ's other lines.
        record.letter_annotations["phred_quality"] = rng.choices([0, 10, 31, 93], k=len(letters))
        yield record


def written(records, format):
    return "".join(record.format(format) for record in records).encode()


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize("format", ["fasta", "fastq", "genbank"])
def test_what_biopython_writes_is_read_back(read, format, habit):
    for seed in range(10):
        records = list(random_records(random.Random(seed)))
        qualities = [record.format("fastq").split("\n")[3] for record in records]
        assert read(HABITS[habit](written(records, format))) == [
            Record(each.id, str(each.seq).upper(), "a > b @ c", text if format == "fastq" else None)
            for each, text in zip(records, qualities, strict=True)
        ]


@pytest.mark.parametrize(
    ("name", "format"),
    [
        ("uniprot-500.fasta", "fasta"),
        ("orchid-ITS.fasta", "fasta"),
        ("wrapped.fastq", "fastq"),
        ("454-mixed-case.fastq", "fastq"),
        ("cor6_6.gb", "genbank"),
        ("NC_005816.gb", "genbank"),
    ],
)
def test_real_files_read_as_in_biopython(shared_data, name, format):
    path = shared_data(f"sequences/{name}")
    theirs = SeqIO.parse(io.StringIO(path.read_text()), format)
    assert [(each.name, each.letters) for each in read_sequences(from_path(path))] == [
        (each.id, str(each.seq).upper()) for each in theirs
    ]


def test_reverse_complement_is_biopythons():
    letters = "ACGTRYKMSWBDHVN"
    assert reverse_complement(letters) == str(Seq(letters).reverse_complement())


def test_wrapped_and_empty_reads():
    records = parse_sequences("@a\nAC\nGT\n+a\n@+\n@I\n@b\n\n+\n\n@c\nT\n+\n+", "query")
    assert [(each.letters, each.quality) for each in records] == [
        ("ACGT", "@+@I"),
        ("", ""),
        ("T", "+"),
    ]


@pytest.mark.parametrize(
    "text", ["acgt\xa0acgt\nac", "   1 acgta cgt\n   9 ac\n//\n", "ACGTACGT  8\nAC 10"]
)
def test_pasted_letters(text):
    assert parse_sequences(text, "query") == [Record("query", "ACGTACGTAC")]


def test_a_file_of_bare_letters_or_text_is_named_after_itself(read):
    assert read(b"acgt\nac\n") == [Record("mine", "ACGTAC")]
    assert read(">Él dijo\r\n 12 no\n".encode(), "text") == [Record("mine", ">Él dijo\n 12 no")]


GENBANK = written(random_records(random.Random(0)), "genbank")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b" \n", "no sequence"),
        (b"gene,count\nCD3E,4\n", "not FASTA, FASTQ or GenBank"),
        (b"\x89HDF\r\n\x1a\n\0\0\0", "not text"),
        (b"My genes\n>a\nACGT", "text before the first '>'"),
        (gzip.compress(b">a\nACGT" * 99)[:-9], "damaged or incomplete"),
        (b"@a\nACGT\n+\nIIII\n@b\nACGT\n+\nII", "record 2 .* lacks a quality"),
        (b"@a\nACGT\n", r"record 1 .* has no '\+' line"),
        (b"@HD\tVN:1.6\n@SQ\tSN:a\tLN:4\n", "not FASTQ"),
        (GENBANK[:-9], "no '//' at its end"),
        (GENBANK.replace(b"ORIGIN", b"CONTIG"), "holds no sequence"),
        (GENBANK.replace(b"\n//", b"a\n//"), "its LOCUS line says"),
    ],
    ids=range(11),
)
def test_bad_files_name_the_file_and_the_cause(read, data, message):
    with pytest.raises(InputError, match=rf"mine\.seq: .*{message}"):
        read(data)


MATRIX = b"# Scores\n   A  C  G\nA  5 -4 -4\nC -4  5 -4\nG -4 -4  5\n"


@pytest.mark.parametrize("habit", ["clean", "gzip"])
@pytest.mark.parametrize("format", ["fasta", "fastq", "genbank"])
def test_damage_gives_a_message_or_records(read, format, habit):
    whole = HABITS[habit](written(random_records(random.Random(0)), format))
    refusals = []
    for seed in range(100):
        try:
            assert read(damaged(whole, seed))
        except InputError as error:
            refusals.append(str(error))
    # Plain FASTA has no way to tell.
    assert len(refusals) > 40 or (format, habit) == ("fasta", "clean")
    assert all("mine.seq: " in refusal for refusal in refusals)


def test_a_damaged_score_matrix_is_refused_or_keeps_its_scores(tmp_path):
    path, outcomes = tmp_path / "mine.mat", set()
    for seed in range(100):
        path.write_bytes(damaged(MATRIX, seed))
        try:
            outcomes.add(str(read_score_matrix(from_path(path)).scores.tolist()))
        except InputError as error:
            outcomes.add(str(error).partition(": ")[0])
    assert outcomes == {str(path), "[[5.0, -4.0, -4.0], [-4.0, 5.0, -4.0], [-4.0, -4.0, 5.0]]"}


def test_limits(read):
    with pytest.raises(InputError, match="more than 512 MB"):
        read(gzip.compress(b"A" * (MAX_BYTES // 64)) * 6_400)
    with pytest.raises(InputError, match="more than 2,000,000 records"):
        read(b">\n" * (MAX_RECORDS + 1))


@pytest.mark.parametrize(
    ("text", "is_circular"),
    [
        (">1 length=4 depth=1.00x circular=true\nACGT", True),
        (">p [organism=E. coli] [topology=circular]\nACGT", True),
        (">p circular=false\nACGT", False),
        (">p a circular RNA [topology=linear]\nACGT", False),
        ("LOCUS       p   4 bp    DNA     circular BCT 21-JUL-2008\nORIGIN\n 1 acgt\n//", True),
        ("LOCUS       circular   4 bp    DNA     linear\nORIGIN\n 1 acgt\n//", False),
    ],
)
def test_a_record_is_circular_where_its_file_says_so(text, is_circular):
    assert parse_sequences(text, "query")[0].is_circular is is_circular
