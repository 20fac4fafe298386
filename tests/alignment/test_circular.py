"""Alignment across an origin, against Biopython on every rotation."""

import random
import re
from itertools import product

import pytest
from Bio.Align import PairwiseAligner

import tilewave
from support.hit_differences import differences_of
from support.rescoring import rescore, reverse_complement
from tilewave.alignment.series import SearchSeries
from tilewave.formats.alignments.wording import summary

GAPS = {"gap_open": 7, "gap_extend": 2}
RING = "".join(random.Random(3).choices("ACGT", k=200))
CIRCLES = [(False, True), (True, False), (True, True)]


def dna(rng, length):
    return "".join(rng.choices("ACGT", k=length))


def rotated(letters, by):
    return letters[by:] + letters[:by]


def changed(letters, at):
    return letters[:at] + reverse_complement(letters[at]) + letters[at + 1 :]


def fasta(letters, is_circular, name="s"):
    return f">{name} {'circular=true' * is_circular}\n{letters}\n"


def align(query, target, circles=(False, True), **options):
    """Also checks that each row rescores, and that no alignment uses a letter twice."""
    given = map(fasta, (query, target), circles)
    hits = tilewave.align(*given, **{"backend": "cpu", "alphabet": "dna", **options})
    for hit in hits:
        assert 1 <= hit.query_start <= hit.query_end <= len(query)
        assert 1 <= hit.target_start <= hit.target_end <= len(target)
        assert rescore(hit, query, target, **GAPS) == hit.score
    for whole in wholes(hits):
        parts = [hit for hit in hits if hit.whole is whole]
        assert [hit.part for hit in parts] == list(range(1, parts[0].parts + 1))
        assert rescore(whole, query * 2, target * 2, **GAPS) == whole.score
        assert whole.aligned() == tuple(
            map("".join, zip(*(p.aligned() for p in parts), strict=True))
        )
        assert whole.query_end - whole.query_start < len(query)
        assert whole.target_end - whole.target_start < len(target)
    return hits


def wholes(hits):
    return [hit.whole for hit in hits if hit.part == 1]


def spans(hits):
    return [(hit.query_start, hit.query_end, hit.target_start, hit.target_end) for hit in hits]


def changes(hit):
    return [(each.operation, each.length) for each in differences_of(hit.whole)]


def best_of_rotations(query, target, circles, mode="local"):
    aligner = PairwiseAligner(mode=mode, match_score=2, mismatch_score=-3)
    aligner.open_gap_score, aligner.extend_gap_score = -7, -2
    queries, targets = (
        [rotated(letters, by) for by in range(len(letters) if is_circular else 1)]
        for letters, is_circular in zip((query, target), circles, strict=True)
    )
    return max(aligner.score(t, q, strand) for q, t, strand in product(queries, targets, "+-"))


@pytest.mark.parametrize("circles", CIRCLES)
@pytest.mark.parametrize("seed", range(8))
def test_the_score_is_the_best_of_all_rotations(circles, seed):
    rng = random.Random(seed)
    shared = dna(rng, 24)
    copy = changed(shared[:11] + dna(rng, seed % 3) + shared[11 + seed % 2 :], 5)
    query, target = (
        rotated(letters + dna(rng, rng.randint(20, 30)), rng.randrange(24) * is_circular)
        for letters, is_circular in zip((copy, shared), circles, strict=True)
    )
    query = reverse_complement(query) if seed % 2 else query
    [whole] = wholes(align(query, target, circles))
    assert whole.score == best_of_rotations(query, target, circles)


@pytest.mark.parametrize("backend", ["cpu", "webgpu"])
def test_a_read_over_the_origin_is_two_rows(backend):
    read = changed(RING[-30:] + RING[:50], 40)
    plus = align(read, RING, backend=backend)
    minus = align(reverse_complement(read), RING, backend=backend)
    assert spans(plus) == [(1, 30, 171, 200), (31, 80, 1, 50)]
    assert spans(minus) == [(51, 80, 171, 200), (1, 50, 1, 50)]
    for hits in (plus, minus):
        assert [hit.cigar for hit in hits] == ["30=", "10=1X39="]
        assert {hit.evalue for hit in hits} == {hits[0].whole.evalue}
        assert differences_of(hits[0].whole)[0].target_position == 11


def test_the_option_overrides_the_file():
    read = RING[-30:] + RING[:50]
    assert spans(align(read, RING, topology="linear")) == [(31, 80, 1, 50)]
    assert spans(align(read, RING, (False, False))) == [(31, 80, 1, 50)]
    assert len(align(read, RING, (False, False), topology="circular")) == 2
    assert len(align(RING, read, (False, False), topology="circular")) == 2


def test_the_option_does_not_join_a_reads_ends_by_chance():
    read = RING[90:93] + reverse_complement(RING[46:50])[::-1] + RING[50:90]
    assert spans(align(read, RING, (False, False), topology="circular")) == [(8, 47, 51, 90)]
    plasmid = rotated(RING[50:110], 25)
    assert len(align(plasmid, RING, (False, False), topology="circular")) == 2


@pytest.mark.parametrize("by", [0, 1, 60, 61, 150])
@pytest.mark.parametrize("strand", "+-")
@pytest.mark.parametrize(
    ("clone", "expected"),
    [
        (changed(RING, 60), [("X", 1)]),
        (changed(RING, 0), [("X", 1)]),
        (RING[:60] + RING[66:], [("D", 6)]),
        (RING[:60] + RING[140:], [("D", 80)]),
        (RING[:60] + dna(random.Random(5), 130) + RING[60:], [("I", 130)]),
        (RING[3:-3], [("D", 6)]),
        (RING + "GGGGG", [("I", 5)]),
    ],
    ids=[
        "substitution",
        "first",
        "deletion",
        "long deletion",
        "long insertion",
        "deletion at the origin",
        "insertion at the origin",
    ],
)
def test_two_circles_hide_no_change_at_their_ends(clone, expected, strand, by):
    query = rotated(clone, by) if strand == "+" else reverse_complement(rotated(clone, by))
    hits = align(query, RING, (True, True))
    assert (len(wholes(hits)), changes(hits[0]), hits[0].whole.query_coverage) == (1, expected, 1)
    assert re.fullmatch(r"\d+[=X](.*[=X])?", hits[0].whole.cigar)


@pytest.mark.parametrize("circles", CIRCLES)
def test_a_longer_partner_goes_round_once(circles):
    sides = [(RING * 3)[70:400], RING]
    [whole] = wholes(align(*(sides if circles[1] else sides[::-1]), circles))
    assert (whole.matches, changes(whole)) == (200, [("I", 130)] if all(circles) else [])


@pytest.mark.parametrize("circles", CIRCLES)
def test_several_alignments_share_no_cell(circles):
    rng = random.Random(1)
    pieces = [RING[-35:] + RING[:35], reverse_complement(RING[60:110]), RING[130:155]]
    other = "NNNNNNNNNNNNNNNNNNNNNNNNNNNNNNNNNNNNNNNN".join(["", *pieces, dna(rng, 5)])
    hits = align(*((other, RING) if circles[1] else (RING, other)), circles, alignments=4)
    assert [(hit.score, hit.strand) for hit in wholes(hits)[:3]] == [
        (140, "+"),
        (100, "-"),
        (50, "+"),
    ]
    assert [hit.by_chance for hit in hits] == [False] * 4 + [True] * (len(hits) - 4)
    assert len(wholes(hits)) == 4


def test_top_targets_are_ranked_by_their_crossing_scores():
    read = RING[-40:] + RING[:40]
    targets = fasta(read[:60], False, "line") + fasta(RING, True, "ring")
    hits = tilewave.align([RING[80:120], read], targets, top=1, backend="cpu")
    assert [(hit.target, hit.whole.score) for hit in hits] == [("ring", 80), *[("ring", 160)] * 2]


@pytest.mark.parametrize("circles", CIRCLES)
@pytest.mark.parametrize("mode", ["global", "semiglobal"])
def test_other_modes_cross_too(circles, mode):
    hits = align(rotated(changed(RING, 20), 50), RING, circles, mode=mode)
    assert (len(hits), hits[0].whole.score, changes(hits[0])) == (2, 395, [("X", 1)])


def test_text_can_be_circular():
    hits = tilewave.align(
        "𝔸 ring goes", "goes round, 𝔸 ring ", alphabet="text", topology="circular"
    )
    assert hits[0].whole.aligned() == ("𝔸 ring goes",) * 2


def test_progress_only_rises():
    seen = []
    align(rotated(RING, 50), RING, (True, True), alignments=2, progress=seen.append)
    fractions = [each.fraction for each in seen]
    assert (fractions, fractions[-1]) == (sorted(fractions), 1)


def test_a_rotated_plasmid_shows_its_mutation(shared_data):
    names = ("annotated/pPCP1_rotated_mutant.fa", "NC_005816.gb")
    hits = tilewave.align(*(shared_data(f"sequences/{name}") for name in names), strand="plus")
    assert spans(hits) == [(1, 9309, 301, 9609), (9310, 9609, 1, 300)]
    assert [hit.cigar for hit in hits] == ["9309=", "150=1X149="]
    [row] = hits.changes().itertuples()
    assert (row.position, row.gene, row.protein_change) == (151, "YP_pPCP01", "A22E")


def test_a_small_circle_says_how_much_of_a_large_one_it_leaves_out():
    hits = align(RING[:30] + RING[-30:], RING, (True, True))
    assert "leaves out 140 letters of the target" in summary(hits, 1)


@pytest.mark.parametrize("turn", [str, reverse_complement])
def test_a_hopeless_strand_is_not_searched_across_the_origin(monkeypatch, turn):
    ring, cells, search = dna(random.Random(0), 1000), [], SearchSeries.search

    async def counted(series, inputs, *others):
        cells.append(inputs.cells())
        return await search(series, inputs, *others)

    monkeypatch.setattr(SearchSeries, "search", counted)
    for by in (20, 980):
        hits = align(turn(changed(rotated(ring, by), 9)), ring)
        assert (hits[0].whole.score, changes(hits[0])) == (1995, [("X", 1)])
    assert sum(cells) < 2 * 2.3 * cells[0]


def test_a_concatemer_gives_its_best_turn():
    ring = "TGTCGTTTAAATGGACATGAGAAGTTTGAGTTGCTGTCTTAGGCTCAACATTCGTGCGTAATTTAAACGG"
    query = ring[29:] + "G" + ring[:13] + "ACT" + ring[14:] + ring[:13]
    [whole] = wholes(align(query, ring))
    assert whole.score == best_of_rotations(query, ring, (False, True))


@pytest.mark.parametrize("clean", [0, 4, 8])
def test_every_turn_of_a_long_concatemer_is_tried(clean):
    """The one exact copy lies between copies that are worse than any three others."""
    ring = RING[:60]
    turns = [changed(ring, 30)] * 9
    for beside in {clean - 1, clean + 1} & {*range(9)}:
        turns[beside] = changed(changed(changed(ring, 5), 30), 54)
    turns[clean] = ring
    [whole] = wholes(align("".join(turns), ring))
    assert whole.score == 120
