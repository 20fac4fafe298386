"""A deliberately naive Gotoh that spells out the tie rules, and Biopython's scores."""

import pickle
from itertools import combinations

import numpy as np
from Bio import Align
from Bio.Align import substitution_matrices

from tilewave.alignment.exact.records import WALL

NEVER = float("-inf")
_SOLVED = {}


def pair_score(costs, a, b):
    if costs.table is not None:
        return int(costs.table[a, b])
    return costs.match if a == b else costs.mismatch


def naive_alignment(query, target, costs, mode, blocked=frozenset()):
    """Return (score, query span, target span, moves, aligned pairs), or None."""
    # Each backend's tests ask for the same pairs.
    problem = query.tolist(), target.tolist(), costs, mode, sorted(blocked)
    if (key := pickle.dumps(problem)) not in _SOLVED:
        _SOLVED[key] = _solve(*problem[:-1], blocked)
    return _SOLVED[key]


def _solve(query, target, costs, mode, blocked):
    opening, extend = costs.gap_open, costs.gap_extend
    gain = {a: {b: pair_score(costs, a, b) for b in set(target)} for a in set(query)}
    m, n = len(query), len(target)
    h, e, f, d = ([[NEVER] * (n + 1) for _ in range(m + 1)] for _ in range(4))
    for i in range(m + 1):
        for j in range(n + 1):
            if i == 0 or j == 0:
                h[i][j] = -opening - (i + j - 1) * extend if mode == "global" and i + j else 0
            elif WALL in (query[i - 1], target[j - 1]):
                h[i][j] = 0
            else:
                e[i][j] = max(e[i][j - 1] - extend, h[i][j - 1] - opening)
                f[i][j] = max(f[i - 1][j] - extend, h[i - 1][j] - opening)
                if (i, j) not in blocked:
                    d[i][j] = h[i - 1][j - 1] + gain[query[i - 1]][target[j - 1]]
                h[i][j] = max(d[i][j], e[i][j], f[i][j], 0 if mode == "local" else NEVER)
    may_end = {"local": lambda *_: True, "semiglobal": any, "global": all}[mode]
    cells = [(i, j) for j in range(1, n + 1) for i in range(1, m + 1) if may_end((i == m, j == n))]
    i, j = end = max(cells, key=lambda cell: h[cell[0]][cell[1]])
    score, moves, pairs, state = h[i][j], [], set(), "H"
    if score <= 0 and mode != "global":
        return None
    while i and j and not (state == "H" and mode == "local" and h[i][j] == 0):
        if state == "H":
            state = "M" if h[i][j] == d[i][j] else "D" if h[i][j] == e[i][j] else "I"
        moves.append(state)
        if state == "M":
            pairs.add((i, j))
            state, i, j = "H", i - 1, j - 1
        elif state == "D":
            state, j = "H" if e[i][j] == h[i][j - 1] - opening else "D", j - 1
        else:
            state, i = "H" if f[i][j] == h[i - 1][j] - opening else "I", i - 1
    if mode == "global":
        moves, i, j = [*moves, *"I" * i, *"D" * j], 0, 0
    return score, [i, end[0]], [j, end[1]], "".join(reversed(moves)), pairs


def naive_search(case, mode="local", alignments=1, top=None):
    """The same rows as `run_case`."""
    rows = []
    for q in range(len(case.queries[0])):
        pairs = [_naive_pair(case, q, t, mode, alignments) for t in range(len(case.targets))]
        kept = sorted(filter(None, pairs), key=lambda found: -found[0][3])[:top]
        rows += sorted((row for found in kept for row in found), key=lambda row: (-row[3], row[2]))
    return rows


def _naive_pair(case, q, t, mode, alignments):
    found, blocked = [], [set() for _ in case.queries]
    for _ in range(alignments):
        options = [
            (
                strand,
                naive_alignment(queries[q], case.targets[t], case.costs, mode, blocked[strand]),
            )
            for strand, queries in enumerate(case.queries)
        ]
        least = NEVER if mode == "global" else case.threshold
        if not (options := [each for each in options if each[1] and each[1][0] >= least]):
            break
        strand, (*row, pairs) = max(options, key=lambda option: option[1][0])
        blocked[strand] |= pairs
        found.append([q, strand, t, *row])
    return found


def biopython_score(query, target, costs, mode):
    tokens = np.unique(np.concatenate([query, target]))
    alphabet = "ABCDEFGH"[: len(tokens)]
    scores = np.array([[pair_score(costs, a, b) for b in tokens] for a in tokens], float)
    aligner = Align.PairwiseAligner(
        mode="local" if mode == "local" else "global",
        substitution_matrix=substitution_matrices.Array(alphabet, 2, scores),
        open_gap_score=-costs.gap_open,
        extend_gap_score=-costs.gap_extend,
    )
    if mode == "semiglobal":
        aligner.end_gap_score = 0
    spelled = ("".join(alphabet[i] for i in tokens.searchsorted(side)) for side in (query, target))
    return aligner.score(*spelled)


def assert_scores_match_biopython(case, rows, mode):
    best = {}
    for query, _, target, score, *_ in rows:
        best.setdefault((query, target), score)
    for q, strands in enumerate(zip(*case.queries, strict=True)):
        for t, target in enumerate(case.targets):
            expected = max(biopython_score(query, target, case.costs, mode) for query in strands)
            assert best.get((q, t), 0) == expected


def naive_passages(sequences, costs, min_score):
    """The same rows as `run_passages`, with walls that stay in place."""
    rows = []
    for pair, members in enumerate(combinations(sequences, 2)):
        sides = [tokens.copy() for tokens in members]
        while (best := naive_alignment(*sides, costs, "local")) and best[0] >= min_score:
            spans = best[1:3]
            equal = [(i, j) for i, j in best[4] if sides[0][i - 1] == sides[1][j - 1]]
            starts, lengths = [a for a, _ in spans], [b - a for a, b in spans]
            rows.append([pair, best[0], starts, lengths, np.sum(equal, axis=0).tolist()])
            for tokens, (start, stop) in zip(sides, spans, strict=True):
                tokens[start:stop] = WALL
    return rows
