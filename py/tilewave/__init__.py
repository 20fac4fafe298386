"""Exact GPU analyses of local files.

The names listed here, in `tilewave.aio` and in `tilewave.tl` are public. The rest is private.
"""

# ruff: noqa: F403, F405
import importlib
from typing import TYPE_CHECKING

from tilewave.core.version import __version__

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

if TYPE_CHECKING:
    from tilewave._public import *
else:
    # The public names bring in every job, which the page should not have to wait for.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'tilewave' has no attribute {name!r}")
        return getattr(importlib.import_module("tilewave._public"), name)

    def __dir__() -> list[str]:
        return __all__
