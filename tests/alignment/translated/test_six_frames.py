"""A protein against DNA, and the reverse, beside BLAST's answers and Biopython's translations."""

import random
from dataclasses import replace
from pathlib import Path

import pytest
from Bio import SeqIO
from Bio.Align import PairwiseAligner, substitution_matrices
from Bio.Seq import Seq, reverse_complement, translate
from Bio.SeqFeature import SeqFeature, SimpleLocation
from Bio.SeqRecord import SeqRecord

import tilewave
from tilewave import InputError
from tilewave.app.align.plot import simplified_path
from tilewave.app.align.text import HitText
from tilewave.cli.main import main

FOLDER = Path(__file__).parent / "blast"
DNA, PROTEINS = (
    {record.id: str(record.seq) for record in SeqIO.parse(FOLDER / name, "fasta")}
    for name in ("dna.fa", "proteins.fa")
)
FRAMES = (1, 2, 3, -1, -2, -3)


def align(query, target, **options):
    return tilewave.align(query, target, **{"backend": "cpu", **options})


def in_frame(dna, frame):
    letters = (dna if frame > 0 else reverse_complement(dna))[abs(frame) - 1 :]
    return translate(letters[: len(letters) // 3 * 3])


def table(text):
    return [line.split("\t") for line in text.splitlines() if not line.startswith("#")]


@pytest.mark.parametrize(
    ("answers", "sides", "options"),
    [
        ("tblastn", (PROTEINS, DNA), {}),
        ("blastx", (DNA, PROTEINS), {"backend": "webgpu"}),
        ("blastx-code2", (DNA, PROTEINS), {"genetic_code": 2}),
    ],
)
def test_spans_scores_and_frames_are_blasts(answers, sides, options):
    result = align(*sides, alignments="all", **options)
    assert result.translated == ("query" if sides[0] is DNA else "target")
    # BLAST's BLOSUM62 scores X a point lower against one of these residues.
    found = [
        [*row[:2], *row[6:10], row[3], str(hit.score - bool(hit.unread)), str(hit.frame)]
        for hit, row in zip(result, table("".join(result.text_chunks("blast6"))), strict=True)
    ]
    expected = table((FOLDER / f"{answers}.tsv").read_text())
    assert sorted(found) == sorted(
        [*row[:8], max(row[8:], key=lambda x: x != "0")] for row in expected
    )


def test_each_pair_has_the_best_of_six_frames_and_its_rows_are_the_translation():
    blosum = substitution_matrices.load("BLOSUM62")
    aligner = PairwiseAligner(
        mode="local", substitution_matrix=blosum, open_gap_score=-12, extend_gap_score=-1
    )
    hits, mirrored = align(PROTEINS, DNA), align(DNA, PROTEINS)
    assert len(hits) == len(mirrored) == len(PROTEINS) * len(DNA)
    for hit in hits:
        protein, dna = PROTEINS[hit.query], DNA[hit.target]
        assert hit.score == max(aligner.score(protein, in_frame(dna, frame)) for frame in FRAMES)
        bases = dna[hit.target_start - 1 : hit.target_end]
        residues = protein[hit.query_start - 1 : hit.query_end]
        rows = [row.replace("-", "") for row in hit.aligned()]
        assert rows == [residues, in_frame(bases, int(f"{hit.strand}1"))]
    scores = {(hit.query, hit.target): hit.score for hit in hits}
    assert {(hit.target, hit.query): hit.score for hit in mirrored} == scores


@pytest.mark.parametrize("alignments", [1, 2])
@pytest.mark.parametrize("is_dna_first", [False, True])
def test_top_and_alignments_count_records_and_not_frames(is_dna_first, alignments):
    proteins = {name: PROTEINS[name] for name in ("p1", "p4", "p7")}
    sides = (DNA, proteins) if is_dna_first else (proteins, DNA)
    every, best = align(*sides, alignments=alignments), {}
    assert len(every) == alignments * len(DNA) * len(proteins)
    for hit in every:
        best.setdefault(hit.query, hit.target)
    expected = [hit for hit in every if hit.target == best[hit.query]]
    assert list(align(*sides, alignments=alignments, top=1)) == expected


def test_a_strand_is_the_dnas():
    for strand, sign in (("plus", 1), ("minus", -1)):
        for sides in ((PROTEINS["p1"], DNA), (DNA, PROTEINS["p1"])):
            assert all(hit.frame * sign > 0 for hit in align(*sides, strand=strand))


def test_evalues_count_every_frame():
    protein, dna = PROTEINS["p2"], DNA["forward"]
    frames = [in_frame(dna, frame) for frame in FRAMES]
    assert align(protein, dna)[0].evalue == align(protein, frames)[0].evalue
    alone = align(frames[1], protein)[0].evalue
    for strand, n_frames in (("both", 6), ("plus", 3)):
        assert align(dna, protein, strand=strand)[0].evalue / alone == pytest.approx(n_frames)


def test_unrelated_dna_is_no_more_significant_than_its_evalues_say():
    rng = random.Random(0)
    reads = ["".join(rng.choices("ACGT", k=300)) for _ in range(60)]
    hits = align(reads, "".join(PROTEINS.values()))
    assert all(hit.by_chance for hit in hits)
    assert 0 < sum(hit.evalue <= 0.5 for hit in hits) < 0.5 * len(reads)


def test_text_and_plot_count_bases_and_fall_on_the_minus_strand():
    protein = PROTEINS["p1"][:52]
    [hit] = result = align(protein, DNA["stop_and_N"])
    first = len(DNA["stop_and_N"]) - 7
    last = first - 3 * 52 + 1
    assert (hit.frame, hit.target_start, hit.target_end) == (-2, last, first)
    assert simplified_path(hit) == [[first, 0], [last - 1, 52]]
    blocks = HitText(hit, frozenset()).blocks(0, 2, 30)
    assert [block["target_start"] for block in blocks] == [str(first), str(first - 90)]
    assert blocks[0]["target"][20] == "*"
    pair = "".join(result.text_chunks("pair"))
    rows = [line.split()[1::2] for line in pair.splitlines() if line.startswith("target")]
    assert rows == [[str(first), str(first - 149)], [str(first - 150), str(last)]]
    assert "# Frame: -2" in pair
    [paf] = table("".join(result.text_chunks("paf")))
    assert paf[2:5] + paf[7:9] == ["0", "52", "-", str(last - 1), str(first)]
    assert not any(tag.startswith("cg:") for tag in paf)


@pytest.mark.parametrize("seed", range(6))
def test_a_gene_across_an_origin_is_one_alignment_in_two_rows(seed):
    dna, cut = DNA["forward"][240 : 520 + seed % 3], 130 + seed // 2
    dna, protein = dna if seed % 2 else reverse_complement(dna), PROTEINS["p2"]
    turned = dna[cut:] + dna[:cut]

    def search(letters, **options):
        return align(*(protein, letters)[:: 1 if seed < 3 else -1], **options)

    [linear], side = search(dna), "target" if seed < 3 else "query"
    parts = search(f">ring circular=true\n{turned}")
    assert [hit.parts for hit in parts] == [2, 2]
    assert (parts[0].whole.score, parts[0].whole.aligned()) == (linear.score, linear.aligned())
    assert 0 <= linear.length - sum(hit.length for hit in parts) <= 1
    for hit in parts:
        start, end = getattr(hit, f"{side}_start"), getattr(hit, f"{side}_end")
        row = hit.aligned()[side == "target"].replace("-", "")
        assert row == in_frame(turned[start - 1 : end], int(f"{hit.strand}1"))
        assert row in in_frame(turned, hit.frame)
    everything = search(turned, topology="circular", alignments="all")
    assert [hit.cigar for hit in everything] == [hit.cigar for hit in parts]
    [once] = search(dna, topology="circular", alignments="all")
    assert replace(once, evalue=linear.evalue, bit_score=linear.bit_score) == linear


def test_records_without_a_codon_have_no_hit():
    hits = align({"short": "AC", "one": "TGGA", "long": DNA["forward"]}, "MKWVEL", top=1)
    assert [(hit.query, hit.query_index) for hit in hits] == [("one", 1), ("long", 2)]
    assert (hits[0].query_start, hits[0].query_end, hits[0].aligned()) == (1, 3, ("W", "W"))


@pytest.mark.parametrize(
    ("dna", "options", "message"),
    [
        (DNA["forward"], {"scheme": "classic"}, "does not translate"),
        (DNA["forward"][:70] + "E", {}, "'E' at position 71"),
        ("AC", {"alphabet": "translated"}, "no codon"),
    ],
)
def test_what_cannot_be_translated_is_refused(dna, options, message):
    with pytest.raises(InputError, match=message):
        align(PROTEINS["p1"], dna, **options)


def test_the_command_says_what_it_translates(capsys):
    command = ["align", str(FOLDER / "proteins.fa"), str(FOLDER / "dna.fa"), "--backend", "cpu"]
    for format in ("sam", "changes", "vcf"):
        assert main([*command, "--format", format]) == 2
        assert "DNA" in capsys.readouterr().err
    assert main([*command, "--genetic-code", "11", "--top", "1", "--format", "tsv"]) == 0
    printed = capsys.readouterr()
    assert "the target translated in six frames by genetic code 11" in printed.err
    assert len(table(printed.out)) == 1 + len(PROTEINS)


def test_an_annotated_record_is_read_by_its_own_code_unless_one_is_asked_for(tmp_path):
    gene = SeqFeature(SimpleLocation(9, 195, -1), "CDS", qualifiers={"transl_table": ["2"]})
    notes = {"molecule_type": "DNA"}
    record = SeqRecord(Seq(DNA["stop_and_N"]), "mito", features=[gene], annotations=notes)
    SeqIO.write(record, path := tmp_path / "mito.gb", "genbank")
    for code, residue in ((None, "W"), (1, "*")):
        assert align(PROTEINS["p1"], path, genetic_code=code)[0].aligned()[1][20] == residue
