"""Settles the grids' tiles wave by wave, then resolves their chains in the opposite order."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractContextManager
from math import isqrt

from tilewave.alignment.classic.backends import batch_cells, open_tile_batch, plane_capacity
from tilewave.alignment.classic.records import Cells, ClassicSettings
from tilewave.alignment.classic.tile_batch import Kernel, Plane, TileBatch, TileBatchShape
from tilewave.alignment.classic.tiled_grids import Indices, TiledGrids
from tilewave.runtime.pacing import Pacer
from tilewave.runtime.session import Session

# Is given some tiles, a pass's number (0 for `initializeSpace`) and their cells after that pass.
Watcher = Callable[[Indices, int, Cells], None]

_LEAST_QUOTA = 1 << 16


def tile_shape(session: Session, side: int, n_rows: int, n_columns: int) -> tuple[int, int]:
    """Return a tile's height and width: `side`, unless the grids or the backend are smaller."""
    side = min(int(side), isqrt(plane_capacity(session)))
    return max(1, min(side, n_rows)), max(1, min(side, n_columns))


class PassRunner:
    """`advance` is told each further share of the grids' work that is done; they add up to 1."""

    def __init__(
        self,
        session: Session,
        settings: ClassicSettings,
        grids: TiledGrids,
        advance: Callable[[float], Awaitable[None]],
    ) -> None:
        self._session, self._settings, self._grids = session, settings, grids
        self._advance = advance

    async def settle(self, watch: Watcher | None = None) -> None:
        """Fill the grids' `cells`."""
        for tiles in self._batches():
            with self._open_batch(tiles) as batch:
                batch.write("borders", self._grids.entry_borders(tiles))
                batch.run("initializeSpace", "fixed", borders="borders")
                if watch:
                    watch(tiles, 0, await batch.read("fixed"))
                cells = await self._passes(batch, tiles, "smithwaterman", watch, seeds="fixed")
                self._grids.keep_cells(tiles, cells)

    async def resolve(self) -> None:
        """Fill the grids' `links` from its `cells`."""
        for tiles in reversed(list(self._batches())):
            with self._open_batch(tiles) as batch:
                batch.write("borders", self._grids.exit_borders(tiles))
                batch.write("fixed", self._grids.cells[tiles])
                self._grids.links[tiles] = await self._passes(
                    batch, tiles, "chain", None, cells="fixed", borders="borders"
                )

    async def _passes(
        self,
        batch: TileBatch,
        tiles: Indices,
        kernel: Kernel,
        watch: Watcher | None,
        **sources: Plane,
    ) -> Cells:
        layout, pacer = self._layout(len(tiles)), Pacer(batch.finish, _LEAST_QUOTA)
        share_per_pass = len(tiles) / (2 * self._grids.n_tiles * layout.n_passes)
        latest: Plane = "fixed"
        reported = 0
        for number in range(1, layout.n_passes + 1):
            result: Plane = "odd" if number % 2 else "even"
            batch.run(kernel, result, previous=latest, **sources)
            latest = result
            if watch:
                watch(tiles, number, await batch.read(latest))
            if number == layout.n_passes or await pacer.spend(layout.n_cells):
                await self._advance((number - reported) * share_per_pass)
                reported = number
        return await batch.read(latest)

    def _batches(self) -> Iterator[Indices]:
        one = self._layout(1)
        most = max(1, batch_cells(self._session) // max(one.n_cells, one.shape("borders")[1]))
        for wave in self._grids.waves():
            for start in range(0, len(wave), most):
                yield wave[start : start + most]

    def _layout(self, n_tiles: int) -> TileBatchShape:
        return TileBatchShape(n_tiles, self._grids.height, self._grids.width)

    def _open_batch(self, tiles: Indices) -> AbstractContextManager[TileBatch]:
        return open_tile_batch(self._session, self._layout(len(tiles)), self._settings)
