"""Align's search under the classic scheme: every query against every target, chains as paths."""

from itertools import product

import numpy as np

from tilewave.alignment.classic.limits import require_pair_fits, require_run_fits
from tilewave.alignment.classic.records import UNMATCHED, Chain, ClassicSettings, Tokens
from tilewave.alignment.classic.search import find_chains
from tilewave.alignment.exact.records import ALL, Costs, PairPath, Path, SearchOptions
from tilewave.alignment.exact.search.inputs import SearchInput
from tilewave.alignment.exact.search.job import best_first, by_pair
from tilewave.core.errors import InputError
from tilewave.core.records import Records
from tilewave.core.run import RunInfo, RunOptions


def require_records_fit(
    queries: Records, targets: Records, n_variants: int, tile: int | None
) -> None:
    """Refuse input past the classic scheme's limits, naming the files that it came from."""
    rows, columns = queries.lengths.tolist(), targets.lengths.tolist()
    try:
        require_pair_fits(max(rows, default=0), max(columns, default=0), tile)
        require_run_fits(
            n_variants * len(rows) * len(columns), n_variants * sum(rows) * sum(columns)
        )
    except InputError as error:
        sources = dict.fromkeys(each.source for each in (*queries[:1], *targets[:1]) if each.source)
        raise InputError(f"{' and '.join(sources)}: {error}" if sources else error) from None


async def search_classic(
    inputs: SearchInput, settings: ClassicSettings, options: SearchOptions, run: RunOptions
) -> tuple[list[PairPath], RunInfo]:
    """Take and return what the exact `search` does. Of the costs, only the tokens' kind counts."""
    firsts = [[_tokens(each, inputs.costs) for each in variant] for variant in inputs.queries]
    seconds = [_tokens(each, inputs.costs) for each in inputs.targets]
    grids = list(product(range(len(firsts[0])), range(len(seconds)), range(len(firsts))))
    pairs = [(firsts[variant][query], seconds[target]) for query, target, variant in grids]
    most = None if options.alignments == ALL else options.alignments
    least = int(inputs.thresholds.min())
    chains, info = await find_chains(pairs, settings, run, most=most, min_score=least)
    found = [
        PairPath(query, variant, target, _path(chain))
        for (query, target, variant), own in zip(grids, chains, strict=True)
        for chain in own
    ]
    pairs_found = by_pair(sorted(found, key=lambda each: -each.path.score)).values()
    kept = [each for own in pairs_found for each in own[:most]]
    return best_first(kept, options.top), info


def _path(chain: Chain) -> Path:
    (top, left), (bottom, right) = chain.cells[[0, -1]].tolist()
    return Path(chain.score, range(top, bottom + 1), range(left, right + 1), chain.moves)


def _tokens(raw: bytes, costs: Costs) -> Tokens:
    tokens = np.frombuffer(raw, costs.token_type).astype(np.int32)
    if costs.table is not None:
        tokens[costs.table.diagonal()[tokens] != costs.match] = UNMATCHED
    return tokens
