"""Checks of the classic kernels that run on any backend, natively or in the page's worker."""

import random
from dataclasses import replace

import numpy as np

from support import classic_oracle as oracle
from tilewave.alignment.classic.backends import open_tile_batch
from tilewave.alignment.classic.records import NORTH, NORTH_WEST, SCORE, WEST, ClassicSettings
from tilewave.alignment.classic.search import find_chains
from tilewave.alignment.classic.tile_batch import TileBatchShape
from tilewave.alignment.classic.trace import trace_classic
from tilewave.core.run import RunOptions
from tilewave.runtime.backends import open_backend
from tilewave.runtime.session import Session

SETTINGS = (
    ClassicSettings(terminus=3),
    ClassicSettings(match=3, mismatch=-2, skip=0, terminus=3),
    ClassicSettings(mismatch=0, terminus=1),
    ClassicSettings(match=20_000, mismatch=-9_000, skip=7, terminus=15_000),
)


def tokens(text):
    return np.array([ord(letter) for letter in text], np.int32)


def seeded_pair(seed, n_rows, n_columns):
    """Few kinds of token, so that ties abound, with one that matches nothing and a large one."""
    choose = random.Random(seed).choices
    kinds, weights = [0, 1, 2, 2**31 - 1, -1], [4, 4, 4, 4, 1]
    return tuple(np.array(choose(kinds, weights, k=n), np.int32) for n in (n_rows, n_columns))


def plain(chains):
    return [(chain.score, chain.peak, chain.cells.tolist()) for chain in chains]


async def check_tiles(backend, seed, shape, tiles):
    """Assert that each tiling gives the oracle's cells, links and chains. Count blown fuses."""
    settings, (first, second) = SETTINGS[seed % len(SETTINGS)], seeded_pair(seed, *shape)
    cells, n_fired = oracle.settle(first.tolist(), second.tolist(), settings)
    links, chains = oracle.resolve(cells)
    for tile in tiles:
        trace = await trace_classic(
            first, second, replace(settings, tile=tile), RunOptions(backend)
        )
        assert trace.run.backend == backend
        assert trace.cells.reshape(-1, 4).tolist() == list(cells.values()), (seed, tile)
        assert trace.links.reshape(-1, 4).tolist() == list(links.values()), (seed, tile)
        assert plain(trace.chains) == chains, (seed, tile)
    return n_fired


async def check_batch(backend, shapes, tile, max_memory_mb=None):
    """Assert that pairs which run together get the chains that the oracle gives each alone."""
    settings = replace(SETTINGS[0], tile=tile)
    pairs = [seeded_pair(seed, *shape) for seed, shape in enumerate(shapes)]
    found, _ = await find_chains(pairs, settings, RunOptions(backend, max_memory_mb))
    for (first, second), chains in zip(pairs, found, strict=True):
        cells, _ = oracle.settle(first.tolist(), second.tolist(), settings)
        assert plain(chains) == oracle.resolve(cells)[1]


async def edge_cell(backend, west, north):
    """Return (direction, score) of a mismatch on a tile's west edge, with skip 0.

    Its west parent, in another tile, scores `west`. Its north parent settles at `north`.
    """
    layout = TileBatchShape(1, 2, 1)
    borders = np.zeros(layout.shape("borders"), np.int32)
    borders[0, :3] = [[1, 0, NORTH_WEST, north + 1], [2, 0, 0, 0], [2, 0, WEST * (west > 0), west]]
    async with open_backend(backend) as opened:
        session = Session(opened.device, opened.default_budget)
        with open_tile_batch(session, layout, ClassicSettings(skip=0)) as batch:
            batch.write("borders", borders)
            batch.run("initializeSpace", "fixed", borders="borders")
            batch.run("smithwaterman", "odd", seeds="fixed", previous="fixed")
            batch.run("smithwaterman", "even", seeds="fixed", previous="odd")
            above, cell = (await batch.read("even"))[0, :, 0].tolist()
    assert above[SCORE] == north
    return tuple(cell[2:])


async def check_worked_cells(backend):
    assert await edge_cell(backend, west=7, north=4) == (WEST, 6)
    assert await edge_cell(backend, west=7, north=8) == (NORTH, 7)
    assert await edge_cell(backend, west=0, north=4) == (NORTH, 3)
    run = RunOptions(backend)
    trace = await trace_classic(tokens("A"), tokens("AAAAA"), ClassicSettings(), run)
    # A match on a gap move: the parent's 2, plus 2, less a skip of 1.
    assert trace.cells[0, 1].tolist() == [2, 0, WEST, 2 + 2 - 1]
    assert trace.cells[0, :, SCORE].tolist() == [2, 3, 4, 5, 6]
