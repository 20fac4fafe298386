"""The tile batch that goes with a session's backend, and how large it may be."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import isqrt

from tilewave.alignment.classic.cpu import CpuTileBatch
from tilewave.alignment.classic.records import ClassicSettings
from tilewave.alignment.classic.tile_batch import CELL_BYTES, PLANES, TileBatch, TileBatchShape
from tilewave.alignment.classic.webgl2 import WebGl2TileBatch
from tilewave.alignment.classic.webgpu import WebGpuTileBatch
from tilewave.gpu.webgl2.context import GlContext
from tilewave.runtime.session import Session

# Work per cell grows with a tile's side, and the number of read-backs falls with it.
_CPU_SIDE, _GPU_SIDE = 8, 64
# NumPy is fastest while a batch stays in the processor's cache.
_CPU_CELLS, _GPU_CELLS = 1 << 14, 1 << 20


@contextmanager
def open_tile_batch(
    session: Session, layout: TileBatchShape, settings: ClassicSettings
) -> Iterator[TileBatch]:
    if session.device is None:
        yield CpuTileBatch(layout, settings)
    elif isinstance(session.device, GlContext):
        with session.device.arena() as textures:
            yield WebGl2TileBatch(layout, settings, session.device, textures)
    else:
        with session.device.arena() as arena:
            yield WebGpuTileBatch(layout, settings, session.device, arena)


def tile_shape(session: Session, side: int | None, n_rows: int, n_columns: int) -> tuple[int, int]:
    """Return a tile's height and width: `side`, unless the grids or the backend are smaller."""
    side = side or (_CPU_SIDE if session.device is None else _GPU_SIDE)
    side = min(int(side), isqrt(_plane_capacity(session)))
    return max(1, min(side, n_rows)), max(1, min(side, n_columns))


def _plane_capacity(session: Session) -> int:
    """Return the most cells that one plane can hold."""
    room = session.budget // len(PLANES)
    if isinstance(session.device, GlContext):
        room = min(room, session.device.max_texture_size**2 * CELL_BYTES)
    elif session.device is not None:
        room = min(room, session.device.max_buffer_bytes)
    return room // CELL_BYTES


def batch_cells(session: Session) -> int:
    """Return how many cells are worth computing at once."""
    return min(_plane_capacity(session), _CPU_CELLS if session.device is None else _GPU_CELLS)
