"""Settles the grids' tiles wave by wave, then resolves their chains in the opposite order."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from tilewave.alignment.classic.backends import batch_cells, open_tile_batch
from tilewave.alignment.classic.records import Cells, ClassicSettings
from tilewave.alignment.classic.tile_batch import Kernel, Plane, TileBatch, TileBatchShape
from tilewave.alignment.classic.tiled_grids import Indices, TiledGrids
from tilewave.runtime.meter import Meter
from tilewave.runtime.pacing import Pacer
from tilewave.runtime.session import Session

# Is given some tiles, a pass's number (0 for `initializeSpace`) and their cells after that pass.
Watcher = Callable[[Indices, int, Cells], None]

_LEAST_QUOTA = 1 << 16


@dataclass(frozen=True)
class PassRunner:
    """Over all its passes, `meter` is told of this much `work`."""

    session: Session
    settings: ClassicSettings
    grids: TiledGrids
    meter: Meter
    work: int

    async def run(self, watch: Watcher | None = None) -> None:
        """Fill the grids' `cells`, and then from those their `links`."""
        for tiles in self._batches():
            with open_tile_batch(self.session, self._layout(len(tiles)), self.settings) as batch:
                batch.write("borders", self.grids.entry_borders(tiles))
                batch.run("initializeSpace", "fixed", borders="borders")
                if watch:
                    watch(tiles, 0, await batch.read("fixed"))
                cells = await self._passes(batch, tiles, "smithwaterman", watch, seeds="fixed")
                self.grids.keep_cells(tiles, cells)
        for tiles in reversed(list(self._batches())):
            with open_tile_batch(self.session, self._layout(len(tiles)), self.settings) as batch:
                batch.write("borders", self.grids.exit_borders(tiles))
                batch.write("fixed", self.grids.cells[tiles])
                self.grids.links[tiles] = await self._passes(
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
        share_per_pass = len(tiles) / (2 * self.grids.n_tiles * layout.n_passes)
        latest: Plane = "fixed"
        reported = 0
        for number in range(1, layout.n_passes + 1):
            result: Plane = "odd" if number % 2 else "even"
            batch.run(kernel, result, previous=latest, **sources)
            latest = result
            if watch:
                watch(tiles, number, await batch.read(latest))
            if number == layout.n_passes or await pacer.spend(layout.n_cells):
                await self.meter.add(self.work * (number - reported) * share_per_pass)
                reported = number
        return await batch.read(latest)

    def _batches(self) -> Iterator[Indices]:
        one = self._layout(1)
        most = max(1, batch_cells(self.session) // max(one.n_cells, one.shape("borders")[1]))
        for wave in self.grids.waves():
            for start in range(0, len(wave), most):
                yield wave[start : start + most]

    def _layout(self, n_tiles: int) -> TileBatchShape:
        return TileBatchShape(n_tiles, self.grids.height, self.grids.width)
