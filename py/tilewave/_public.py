"""The names that `tilewave` exports."""

import tilewave.aio as aio
import tilewave.tl as tl
from tilewave.alignment.result import AlignResult
from tilewave.core.errors import BackendError, InputError, TilewaveError, TilewaveWarning
from tilewave.core.hits import Hit
from tilewave.core.version import __version__
from tilewave.markers.chunked import ChunkedMatrix
from tilewave.markers.result import MarkerResult
from tilewave.runtime.blocking import blocking as _blocking
from tilewave.similarity.result import CompareResult

__all__ = [
    "AlignResult",
    "BackendError",
    "ChunkedMatrix",
    "CompareResult",
    "Hit",
    "InputError",
    "MarkerResult",
    "TilewaveError",
    "TilewaveWarning",
    "__version__",
    "aio",
    "align",
    "compare",
    "draw_grid",
    "rank_genes_groups",
    "tl",
]

align = _blocking(aio.align)
compare = _blocking(aio.compare)
draw_grid = _blocking(aio.draw_grid)
rank_genes_groups = _blocking(aio.rank_genes_groups)
