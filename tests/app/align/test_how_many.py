import pytest
from Bio.Seq import reverse_complement

import tilewave
from support.changes import invented, substituted
from tilewave.app.align.how_many import AS_NEEDED, leaves_nothing_over, usual_alignments
from tilewave.core.sequences import Record

GENOME = invented(1000, 0)
START, MIDDLE, END = GENOME[:440], GENOME[440:560], GENOME[560:]


@pytest.mark.parametrize(
    ("n_query", "n_targets", "expected"),
    [
        (1000, [30_000], 1),
        (30_000, [30_000], AS_NEEDED),
        (30_000, [30_000, 10], "all"),
        (30_000, [60_000], "all"),
        (60_000, [1000], "all"),
    ],
)
def test_the_default_follows_the_lengths(n_query, n_targets, expected):
    query, *targets = (Record("x", "A" * n) for n in (n_query, *n_targets))
    assert usual_alignments([query], targets, True) == expected
    assert usual_alignments([query], targets, False) == 1


@pytest.mark.parametrize(
    ("query", "is_whole"),
    [
        (substituted(GENOME, 700), True),
        (reverse_complement(GENOME), True),
        (START + "N" * 120 + END, True),
        (START + END, True),
        (START + reverse_complement(MIDDLE) + END, False),
        (START + MIDDLE * 2 + END, False),
        (END + START + MIDDLE, False),
        (GENOME[200:], False),
    ],
    ids=lambda _: "",
)
def test_the_best_alignment_suffices_only_if_no_block_can_hide_in_it(query, is_whole):
    hits = tilewave.align(query, GENOME, backend="cpu")
    assert leaves_nothing_over(hits, 1) == is_whole
    assert not leaves_nothing_over(hits, 2)


def test_the_real_consensus_with_runs_of_n_needs_no_more(shared_data):
    names = "UT-00536.fa", "ncov_reference_seq.gb"
    sides = (shared_data(f"sequences/annotated/{name}") for name in names)
    assert leaves_nothing_over(tilewave.align(*sides, backend="cpu"), 1)
