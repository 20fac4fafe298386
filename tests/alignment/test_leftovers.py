"""What a pair's best alignment would hide: a read's other parts, or a real hit beside chance."""

import random

import pytest

import tilewave
from support.rescoring import rescore, reverse_complement


def dna(rng, length, at=0.5):
    return "".join(rng.choices("ATGC", [at, at, 1 - at, 1 - at], k=length))


TARGET = dna(random.Random(0), 1000)


def sam_places(result):
    rows = [line.split() for line in result.text_chunks("sam") if not line.startswith("@")]
    return [(int(row[1]), int(row[3]), row[5]) for row in rows]


@pytest.mark.filterwarnings("ignore:Skipped query records")
@pytest.mark.parametrize("backend", ["cpu", "webgpu"])
def test_a_chimeras_parts_on_one_reference_are_supplementary(backend):
    read = TARGET[300:400] + "N" * 9 + reverse_complement(TARGET[900:980]) + "N" * 9 + TARGET[50:90]
    result = tilewave.align(["", read, TARGET[:50]], TARGET, backend=backend)
    assert [hit.cigar for hit in result] == ["100=", "50="]
    assert sam_places(result) == [
        (0, 301, "100=138S"),
        (2064, 901, "49S80=109S"),
        (2048, 51, "198S40="),
        (0, 1, "50="),
    ]
    assert len(list(result.text_chunks("paf"))) == 4


def test_a_further_part_may_cross_the_origin():
    read = TARGET[300:400] + "N" * 9 + TARGET[-40:] + TARGET[:30]
    result = tilewave.align(read, f">t circular=true\n{TARGET}", backend="cpu")
    assert [place[:2] for place in sam_places(result)] == [(0, 301), (2048, 961), (2048, 1)]


def test_an_adapter_is_no_further_part():
    result = tilewave.align(TARGET[300:400] + dna(random.Random(1), 60), TARGET, backend="cpu")
    assert len(sam_places(result)) == 1


def test_biased_letters_do_not_displace_a_real_hit():
    rng = random.Random(1)
    target = dna(rng, 1500, 0.95) + dna(rng, 400)
    reads = [dna(rng, 200, 0.95) + target[at : at + 40] for at in range(1520, 1720, 10)]
    hits = tilewave.align(reads, target, backend="cpu")
    assert [(hit.query_end, hit.by_chance) for hit in hits] == [(240, False)] * 20
    for hit, read in zip(hits, reads, strict=True):
        assert rescore(hit, read, target, gap_open=7, gap_extend=2) == hit.score
