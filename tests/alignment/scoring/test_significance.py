"""Chance hits are told from real ones, whatever the composition, scoring and mode."""

import math
import random

import pytest
from scipy.optimize import brentq

import tilewave

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"


def bases(at):
    return dict(zip("ATCG", [at, at, 1 - at, 1 - at], strict=True))


def rich_in(letters, times):
    return {letter: times if letter in letters else 1 for letter in AMINO_ACIDS}


def drawn(rng, weights, length):
    return "".join(rng.choices(list(weights), list(weights.values()), k=length))


def mutated(rng, weights, letters, share):
    return "".join(drawn(rng, weights, 1) if rng.random() < share else x for x in letters)


def align(query, target, weights=None, **options):
    alphabet = "protein" if weights and len(weights) > 4 else "dna"
    return tilewave.align(query, target, alphabet=alphabet, backend="cpu", **options)


@pytest.mark.parametrize(
    ("in_queries", "in_target"),
    [
        *[(bases(at), bases(at)) for at in (0.5, 0.8, 0.2, 0.9, 1)],
        (bases(0.9), bases(0.5)),
        (bases(0.7), bases(0.95)),
        ({"A": 7, "C": 1, "G": 1, "T": 1},) * 2,
        (rich_in("KNI", 6),) * 2,
        (rich_in("Q", 12),) * 2,
    ],
)
def test_random_letters_are_seldom_significant(in_queries, in_target):
    rng = random.Random(0)
    queries = [drawn(rng, in_queries, 100) for _ in range(200)]
    hits = align(queries, drawn(rng, in_target, 600), in_queries)
    assert len(hits) == 200
    assert sum(hit.evalue <= 0.001 for hit in hits) <= 2


def test_a_biased_stretch_of_a_balanced_target_is_allowed_for():
    rng = random.Random(0)
    target = "".join(drawn(rng, bases(at), n) for at, n in [(0.4, 1000), (0.9, 400), (0.4, 1000)])
    hits = align([drawn(rng, bases(0.9), 100) for _ in range(100)], target)
    assert sum(hit.evalue <= 0.001 for hit in hits) <= 1


@pytest.mark.parametrize(
    "weights", [bases(0.8), bases(0.1), bases(1), rich_in("KNI", 6), rich_in("GP", 12)]
)
def test_biased_relatives_stay_significant(weights):
    rng = random.Random(0)
    target = drawn(rng, weights, 1000)
    [hit] = align(mutated(rng, weights, target[300:500] + target[510:600], 0.2), target, weights)
    assert hit.evalue < 1e-10


def test_bits_follow_the_biased_lambda():
    """For distant relatives, Schäffer's scaling is the better of the two allowances."""
    rng = random.Random(4)
    target = drawn(rng, bases(0.85), 2000)
    query = mutated(rng, bases(0.85), target, 0.4)
    [hit] = align(query, target, gap_open=8, gap_extend=4, strand="plus")

    def lambda_at(same):
        return brentq(lambda x: same * math.exp(2 * x) + (1 - same) * math.exp(-3 * x) - 1, 0.01, 2)

    ratio = lambda_at(sum(query.count(x) * target.count(x) for x in "ACGT") / 2000**2) / lambda_at(
        0.25
    )
    pairs = 2 * hit.matches - 3 * hit.mismatches
    expected = (0.63 * (ratio * pairs + hit.score - pairs) - math.log(0.42)) / math.log(2)
    assert hit.bit_score == pytest.approx(expected, rel=0.06)


def test_unbiased_letters_keep_blasts_bits():
    rng = random.Random(0)
    hits = align([drawn(rng, bases(0.5), 100) for _ in range(100)], drawn(rng, bases(0.5), 600))
    plain = [(0.625 * hit.score - math.log(0.41)) / math.log(2) for hit in hits]
    assert [hit.bit_score for hit in hits] == pytest.approx(plain, abs=0.5)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"mode": "semiglobal"},
        {"matrix": "EDNAFULL", "gap_open": 10, "gap_extend": 0.5},
        {"match": 1, "mismatch": -1, "gap_open": 1, "gap_extend": 1},
        {"mode": "global"},
    ],
)
def test_chance_is_told_in_any_scoring_and_mode(options):
    rng = random.Random(1)
    target = drawn(rng, bases(0.5), 300)
    real = [mutated(rng, bases(0.5), target[at : at + 200], 0.15) for at in range(0, 100, 10)]
    hits = align(real + [drawn(rng, bases(0.5), 200) for _ in range(50)], target, **options)
    assert [hit.query_index for hit in hits if not hit.by_chance] == list(range(10))


def test_an_exact_primer_is_no_chance_hit():
    target = drawn(random.Random(2), bases(0.5), 30_000)
    sixteen, ten = align([target[500:516], target[900:910]], target)
    assert (sixteen.by_chance, ten.by_chance) == (False, True)


def test_the_evalue_limit_decides_what_is_kept():
    rng = random.Random(3)
    target = drawn(rng, bases(0.5), 600)
    queries = [target[:80], *(drawn(rng, bases(0.5), 100) for _ in range(20))]
    kept = align(queries, target, evalue=0.5)
    expected = [hit.query for hit in align(queries, target) if hit.evalue <= 0.5]
    assert (
        [hit.query for hit in kept if not hit.by_chance] == [hit.query for hit in kept] == expected
    )
    assert 1 < len(kept) < 21
    assert "E-value of 1e-99" in align(queries, target, evalue=1e-99).nothing_note


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"evalue": 0}, "above 0"),
        ({"evalue": float("nan")}, "above 0"),
        ({"evalue": 1, "mode": "global"}, "local alignments only"),
        ({"topology": "round"}, "circular"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(tilewave.InputError, match=message):
        align("GATTACA", "GATTACA", **options)


@pytest.mark.parametrize(
    ("weights", "length"),
    [(bases(0.95), 80), (bases(0.9), 50), (bases(0.1), 100), (bases(0.95), 200), ({"A": 1}, 25)],
)
def test_a_short_biased_island_is_allowed_for(weights, length):
    rng = random.Random(0)

    def island(flank):
        parts = [(bases(0.5), flank), (weights, length), (bases(0.5), flank)]
        return "".join(drawn(rng, *part) for part in parts)

    hits = align([island(110) for _ in range(100)], island(150) + island(150))
    assert sum(hit.evalue <= 0.001 for hit in hits) <= 1


@pytest.mark.parametrize("at", [0.4, 0.5, 0.6])
def test_short_true_hits_in_ordinary_dna_stay_significant(at):
    rng = random.Random(0)
    target = drawn(rng, bases(at), 2000)
    primers = [target[start : start + 18] for start in range(0, 1900, 19)]
    reads = [drawn(rng, bases(at), 50) + target[x : x + 30] for x in range(0, 1900, 19)]
    assert not any(hit.by_chance for hit in align(primers + reads, target))


def test_degenerate_primers_are_no_chance_hits():
    rng = random.Random(0)
    sites = {
        "GTGYCAGCMGCCGCGGTAA": "GTGCCAGCAGCCGCGGTAA",
        "GGACTACNVGGGTWTCTAAT": "GGACTACCAGGGTATCTAAT",
        "GGWACWGGWTGAACWGTWTAYCCYCC": "GGAACTGGATGAACAGTTTACCCTCC",
    }
    target = "".join(site + drawn(rng, bases(0.5), 3000) for site in sites.values())
    assert [hit.by_chance for hit in align(list(sites), target)] == [False] * 3
    unread = [drawn(rng, bases(0.5), 5) + "N" * 30 + drawn(rng, bases(0.5), 5) for _ in range(50)]
    assert all(hit.by_chance for hit in align(unread, target[:1000], mode="semiglobal"))


@pytest.mark.parametrize("options", [{}, {"mode": "semiglobal"}, {"matrix": "EDNAFULL"}])
def test_no_limit_keeps_every_hit_in_any_scoring(options):
    rng = random.Random(0)
    queries = [drawn(rng, bases(0.5), 50) for _ in range(5)]
    hits = align(queries, drawn(rng, bases(0.5), 200), evalue=math.inf, **options)
    assert [hit.by_chance for hit in hits] == [False] * 5
