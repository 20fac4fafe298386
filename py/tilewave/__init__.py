"""Exact GPU analyses of local files.

The names in `__all__`, in `tilewave.aio` and in `tilewave.tl` are public. The rest is private.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tilewave._public import *  # noqa: F403
else:
    # The public names bring in every job, which the page should not have to wait for.
    def __getattr__(name: str) -> object:
        public = importlib.import_module("tilewave._public")
        if name not in ("__all__", *public.__all__):
            raise AttributeError(f"module 'tilewave' has no attribute {name!r}")
        return getattr(public, name)

    def __dir__() -> list[str]:
        return __getattr__("__all__")
