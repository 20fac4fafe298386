"""Keeps what is slow to make under build/, named for what it was made from."""

import hashlib
import tempfile
from collections.abc import Callable
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]


def cached(kind: str, recipe: bytes, fill: Callable[[Path], None]) -> Path:
    """Return the folder that `fill` wrote for `recipe`. Builds may call this at the same time."""
    folder = CHECKOUT / "build" / kind / hashlib.sha256(recipe).hexdigest()[:16]
    if folder.exists():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        made = Path(scratch, kind)
        made.mkdir()
        fill(made)
        try:
            made.rename(folder)
        except OSError:
            # Another build may have finished first, with the same files.
            if not folder.exists():
                raise
    return folder
