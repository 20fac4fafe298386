import random

import numpy as np
import pytest
from Bio import SeqIO
from Bio.Seq import Seq
from Bio.SeqFeature import Location, SeqFeature
from Bio.SeqRecord import SeqRecord

from support.changes import invented
from support.traces import abif_bytes, snapgene_bytes
from tilewave import InputError
from tilewave.formats.sequences import abif, snapgene
from tilewave.formats.sequences.records import parse_sequences, read_files
from tilewave.host.files import from_path

LETTERS = invented(120, 30)
SNAPGENE_FEATURES = """
<Feature name="wraps" type="CDS"><Segment range="100-9"/>
<Q name="transl_table"><V int="11"/></Q></Feature>
<Feature name="a &amp; b" type="CDS" directionality="2"><Segment range="11-20"/>
<Segment range="21-30" type="gap"/><Segment range="31-50"/></Feature>"""


def flat_file(format):
    notes = {"molecule_type": "DNA", "topology": "circular"}
    record = SeqRecord(Seq(LETTERS), "X1.2", "X1", "a long title " * 9 + "ends", annotations=notes)
    joined = ",".join(f"{at}..{at + 3}" for at in range(1, 110, 6))
    for place in ("<1..>30", "5^6", "7", f"complement(join({joined}))", "order(3..9,20..22)"):
        qualifiers = {"note": ['says "/gene=no" ' * 9], "gene": [f"g{len(place)}"]}
        record.features.append(SeqFeature(Location.fromstring(place), "CDS", qualifiers=qualifiers))
    return record.format(format).encode()


SAMPLES = {
    "embl": flat_file("embl"),
    "genbank": flat_file("genbank"),
    "snapgene": snapgene_bytes(LETTERS, SNAPGENE_FEATURES),
    "abi": abif_bytes(LETTERS, noisy_ends=15),
}


@pytest.fixture
def read(tmp_path):
    def read(data):
        (tmp_path / "my file").write_bytes(data)
        return read_files([from_path(tmp_path / "my file")])

    return read


def assert_as_biopython(path, format):
    records = read_files([from_path(path)])
    for ours, theirs in zip(records, SeqIO.parse(path, format), strict=True):
        if format == "abi":
            raw, trace = theirs.annotations["abif_raw"], ours.trace
            assert ours.letters == theirs.seq[trace.kept.start : trace.kept.stop]
            assert (ours.description, trace.peaks.tolist()) == (theirs.id, list(raw["PLOC2"]))
            for at, base in enumerate(raw["FWO_1"].decode()):
                assert np.array_equal(trace.signal["ACGT".index(base)], raw[f"DATA{9 + at}"])
            continue
        assert ours.letters == theirs.seq.upper()
        assert ours.is_circular == (theirs.annotations.get("topology") == "circular")
        if format != "snapgene":
            assert (ours.name, ours.description) == (theirs.id, theirs.description)
        for own, other in zip(ours.features, theirs.features, strict=True):
            assert own.parts == tuple((p.start, p.end, p.strand) for p in other.location.parts)
            assert own.kind == other.type
            names = other.qualifiers.get("label") or other.qualifiers.get("gene")
            assert not names or own.name == names[0]


@pytest.mark.parametrize("format", SAMPLES)
def test_made_up_files_are_read_as_biopython_reads_them(tmp_path, format):
    (tmp_path / "sample").write_bytes(SAMPLES[format] * (2 if format == "embl" else 1))
    assert_as_biopython(tmp_path / "sample", format)


@pytest.mark.parametrize(
    ("name", "format"),
    [
        ("NC_005816.gb", "genbank"),
        ("cor6_6.gb", "genbank"),
        ("annotated/pFA-KanMX4.dna", "snapgene"),
        ("sanger/sample_6.ab1", "abi"),
    ],
)
def test_real_files_are_read_as_biopython_reads_them(shared_data, name, format):
    assert_as_biopython(shared_data(f"sequences/{name}"), format)


def test_a_real_trace_is_trimmed_as_biopython_trims_it(shared_data):
    path = shared_data("sequences/sanger/3730.ab1")
    [ours], theirs = read_files([from_path(path)]), SeqIO.read(path, "abi-trim")
    # Biopython leaves out the last good base.
    assert ours.letters[:-1] == theirs.seq


@pytest.mark.parametrize("quality", [50, 0])
def test_noisy_ends_are_trimmed_and_noise_alone_is_refused(read, quality):
    [record] = read(abif_bytes(LETTERS, noisy_ends=40, quality=quality))
    assert record.letters in LETTERS
    assert len(record.letters) >= len(LETTERS) - 6
    with pytest.raises(InputError, match="No stretch of the trace"):
        read(abif_bytes("", noisy_ends=60, quality=quality))


@pytest.mark.parametrize("first_line", ["ID                   ; ; ; ; ; 9 BP.\n", ""])
def test_embl_from_artemis_is_named_after_its_file(tmp_path, first_line):
    table = 'FT   CDS             1..9\nFT                   /gene="abc"\n'
    (tmp_path / "mine.embl").write_text(f"{first_line}{table}SQ   Sequence\n  atgaaataa 9\n//\n")
    [record] = read_files([from_path(tmp_path / "mine.embl")], None)
    assert (record.name, record.letters, record.features[0].name) == ("mine", "ATGAAATAA", "abc")


@pytest.mark.parametrize("format", ["embl", "snapgene", "abi"])
def test_a_cut_or_corrupt_file_is_refused_or_read_but_never_crashes(read, format):
    data, chance = SAMPLES[format], random.Random(31)
    for _ in range(40):
        with pytest.raises(InputError, match="my file"):
            read(data[: chance.randrange(150, len(data) - 5)])
    for _ in range(200):
        damaged = bytearray(data)
        for _ in range(chance.choice([1, 3, 20])):
            # A trace's directory is at its end.
            reach = chance.choice([min(260, len(data)), len(data)])
            damaged[-1 - chance.randrange(reach)] = chance.randrange(256)
        try:
            records = read(damaged)
        except InputError:
            continue
        for record in records:
            parts = [part for feature in record.features for part in feature.parts]
            assert all(0 <= part.start <= part.stop <= len(record.letters) for part in parts)


@pytest.mark.parametrize(
    ("module", "limit", "format"),
    [
        (abif, "MAX_BASES", "abi"),
        (abif, "MAX_SAMPLES", "abi"),
        (snapgene, "MAX_PACKETS", "snapgene"),
        (snapgene, "MAX_FEATURE_BYTES", "snapgene"),
    ],
)
def test_limits(read, monkeypatch, module, limit, format):
    monkeypatch.setattr(module, limit, 2)
    with pytest.raises(InputError, match="my file"):
        read(SAMPLES[format])


@pytest.mark.parametrize("place", ["join(1..9,J1.1:1..9)", "1..999", "join(" * 5000, "1..9)"])
def test_a_location_that_cannot_be_read_costs_only_its_feature(place):
    [record] = parse_sequences(SAMPLES["genbank"].decode().replace("<1..>30", place), "x")
    assert [bool(feature.parts) for feature in record.features] == [False] + [True] * 4
