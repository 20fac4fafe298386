"""Seeded cases for the exact engine. Needs only NumPy, so it runs in the page too."""

from dataclasses import dataclass

import numpy as np

from tilewave.alignment.exact.backends import open_engine
from tilewave.alignment.exact.engine import EngineSettings
from tilewave.alignment.exact.passages import find_passages
from tilewave.alignment.exact.records import WALL, Costs, SearchOptions
from tilewave.alignment.exact.search.inputs import SearchInput
from tilewave.alignment.exact.search.job import search
from tilewave.alignment.exact.search.pair_blocks import first_blocks
from tilewave.alignment.exact.sequences import EncodedSequences
from tilewave.core.run import RunOptions
from tilewave.runtime.backends import open_backend
from tilewave.runtime.meter import Meter
from tilewave.runtime.session import Session

# Around a thread's rows, and around tiles of 16, 32, 64 and 128.
LENGTHS = (1, 2, 3, 4, 5, 15, 16, 17, 31, 32, 33, 47, 48, 49, 63, 64, 65, 127, 128, 129)
# "table" and "wide table" are the kernel's 8-bit and 32-bit profiles.
KINDS = ("table", "wide table", "tokens", "walls")


@dataclass
class Case:
    queries: list
    targets: list
    costs: Costs
    threshold: int = 1

    def inputs(self):
        """Return the queries' variants and the targets, as the engine takes them."""
        *variants, targets = (
            EncodedSequences([tokens.tobytes() for tokens in side], self.costs)
            for side in (*self.queries, self.targets)
        )
        return SearchInput(variants, targets, self.costs, np.full(len(variants[0]), self.threshold))


def mutated(rng, tokens, letters):
    """Substitutions, and gaps that are long enough to cross tile edges and corners."""
    copy = np.where(rng.random(len(tokens)) < 0.1, rng.choice(letters, len(tokens)), tokens)
    for _ in range(rng.integers(0, 4)):
        at, size = rng.integers(0, len(copy) + 1), rng.choice([1, 2, 5, 20])
        middle, rest = (
            (rng.choice(letters, size), at) if rng.random() < 0.5 else (copy[:0], at + size)
        )
        copy = np.concatenate([copy[:at], middle, copy[rest:]])
    return copy


def seeded_case(seed, kind, n_queries=1, n_targets=1, lengths=LENGTHS):
    """Related sequences over few letters with cheap gaps, so that ties are everywhere."""
    rng = np.random.default_rng(seed)
    n_letters, scale = int(rng.integers(2, 6)), 1000 if kind == "wide table" else 1
    extend = int(rng.integers(0, 3))
    gaps = scale * max(extend + int(rng.integers(0, 4)), 1), scale * extend
    if "table" in kind:
        letters = np.arange(1, n_letters + 1, dtype=np.uint8)
        table = rng.integers(-4, 1, (n_letters + 1,) * 2) + 5 * np.eye(n_letters + 1, dtype=int)
        costs = Costs(*gaps, (table * scale).astype(np.int32))
    else:
        # Alike in their low 16 bits.
        letters = np.arange(n_letters, dtype=np.int32) << 16 | 7
        costs = Costs(*gaps, match=2, mismatch=-int(rng.integers(1, 5)))
    ancestor = rng.choice(letters, max(lengths))

    def relative():
        size = rng.choice(lengths)
        tokens = np.concatenate([mutated(rng, ancestor, letters), rng.choice(letters, size)])[:size]
        if kind == "walls":
            tokens[rng.random(size) < 0.04] = WALL
        return tokens

    queries = [relative() for _ in range(n_queries)]
    return Case(
        [queries, [q[::-1] for q in queries]], [relative() for _ in range(n_targets)], costs
    )


def scattered_case(seed, length, kind="table", threshold=14):
    """A query of pieces of the target on either variant, some repeated and some barely alike."""
    rng = np.random.default_rng(seed)
    table = np.eye(5, dtype=np.int32) * 5 - 3 if kind == "table" else None
    costs = Costs(int(rng.integers(4, 8)), int(rng.integers(2, 4)), table, match=2, mismatch=-3)
    letters = np.arange(1, 5, dtype=costs.token_type)
    target, pieces = rng.choice(letters, length), []
    target[-20:] = target[10:30]
    while sum(map(len, pieces)) < length:
        piece = target[rng.integers(length - 10) :][: rng.integers(10, length // 3)]
        is_changed = rng.random(len(piece)) < rng.choice([0.05, 0.3, 0.5])
        piece = mutated(rng, np.where(is_changed, rng.choice(letters, len(piece)), piece), letters)
        pieces += [piece[:: rng.choice([1, 1, -1])], rng.choice(letters, rng.integers(30))]
    query = np.concatenate(pieces)[: length + seed % 16]
    return Case([[query], [query[::-1]]], [target], costs, threshold)


def hilly_case(seed, n_hills=4):
    """One diagonal whose score rises above the threshold, and sinks far below it, again and again.

    Each hill is a region of its own, but their best paths begin alike. Other cells never match.
    """
    rng, score, matches = np.random.default_rng(seed), 0, []
    for height in rng.integers(32, 50, n_hills):
        for level, n_steps in ((height, 25), (8, 60)):
            for _ in range(n_steps):
                matches.append(score < level)
                score += 2 if matches[-1] else -3
    target = np.arange(len(matches), dtype=np.int32)
    query = np.where(matches, target, target + len(target))
    return Case([[query]], [target], Costs(7, 2, match=2, mismatch=-3), 30)


async def run_case(case, backend, max_memory_mb=None, **options):
    """Return (query, variant, target, score, query span, target span, moves) for each alignment."""
    found, info = await search(
        case.inputs(),
        SearchOptions(**options),
        RunOptions(backend, max_memory_mb),
    )
    assert info.backend == backend
    return [
        [
            *(each.query, each.variant, each.target, each.path.score),
            [each.path.query_span.start, each.path.query_span.stop],
            [each.path.target_span.start, each.path.target_span.stop],
            "".join("?MDI"[move] for move in each.path.moves),
        ]
        for each in found
    ]


async def best_cells(case, backend, traces_few=False):
    """Return the scan's score, row and column for each of the first variant's pairs."""
    inputs = Case(case.queries[:1], case.targets, case.costs).inputs()
    async with open_backend(backend) as opened:
        session = Session(opened.device, opened.default_budget)
        add = Meter(session).add
        settings = EngineSettings(case.costs, "local", None, session.budget, add, traces_few)
        engine = open_engine(session, settings)
        assert backend == "cpu" or engine.streams(inputs.query_lengths, inputs.target_lengths)
        [ends] = [ends async for ends in engine.score_blocks(first_blocks(inputs))]
    ends[ends["score"] <= 0] = 0
    return [list(end) for end in ends.ravel().tolist()]


PASSAGE_COSTS = Costs(4, 4, match=2, mismatch=-4)


def shuffled_relatives(seed, n_sequences=4):
    """Sequences of the same pieces in other orders. One piece is long but scores little."""
    rng = np.random.default_rng(seed)
    letters = np.arange(70_000, 70_012, dtype=np.int32)
    pieces = [rng.choice(letters, size) for size in (9, 12, 20, 33, 50)]
    faint = rng.choice(letters, 130)

    def relative(number):
        own = faint.copy()
        own[6:-6:3] = number  # Two matches to each mismatch.
        parts = [own, *(mutated(rng, piece, letters) for piece in pieces)]
        return np.concatenate([parts[i] for i in rng.permutation(len(parts))])

    return [relative(number) for number in range(n_sequences)]


async def run_passages(sequences, backend, max_memory_mb=None):
    """Return [pair, score, starts, lengths, weights] for each passage. The k-th token weighs k."""
    width = max(map(len, sequences))
    sides = np.array([np.pad(x, (0, width - len(x)), constant_values=WALL) for x in sequences])
    tokens = sides[np.transpose(np.triu_indices(len(sequences), 1))]
    weights = np.broadcast_to(np.arange(1, width + 1), tokens.shape)
    run = RunOptions(backend, max_memory_mb)
    passages, _ = await find_passages(tokens, weights, PASSAGE_COSTS, 10, run)
    rows = zip(*(passages[field].tolist() for field in passages.dtype.names), strict=True)
    return sorted(map(list, rows), key=lambda row: row[0])
