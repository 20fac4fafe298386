"""What `tilewave.__all__` names."""

# mypy: implicit-reexport
# ruff: noqa: F401

import tilewave.aio as aio
import tilewave.tl as tl
from tilewave.alignment.result import AlignResult
from tilewave.core.errors import BackendError, InputError, TilewaveError, TilewaveWarning
from tilewave.core.hits import Hit
from tilewave.markers.input.chunked import ChunkedMatrix
from tilewave.markers.result import MarkerResult
from tilewave.runtime.blocking import blocking as _blocking
from tilewave.similarity.result import CompareResult

align = _blocking(aio.align)
compare = _blocking(aio.compare)
draw_grid = _blocking(aio.draw_grid)
rank_genes_groups = _blocking(aio.rank_genes_groups)
