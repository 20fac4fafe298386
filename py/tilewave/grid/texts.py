"""Checks two typed texts and their scores, and traces them in either scheme."""

from collections.abc import Mapping
from numbers import Integral

from tilewave.alignment.classic.records import ClassicSettings
from tilewave.alignment.exact.records import Costs
from tilewave.core.errors import InputError, require_choice
from tilewave.core.run import RunOptions
from tilewave.grid.classic import classic_recording
from tilewave.grid.exact import exact_recording
from tilewave.grid.recording import Recording

MAX_LETTERS = 64
# The exact kernel's threads each hold 16 rows, so it has no smaller tile.
TILES = {"classic": (4, 8, 16, 32, 64), "exact": (16, 32, 64)}
DEFAULT_TILES = {"classic": 8, "exact": 16}
_CLASSIC = ClassicSettings()
_PAIRS = {"match": _CLASSIC.match, "mismatch": _CLASSIC.mismatch}
DEFAULT_SCORES = {
    "classic": {**_PAIRS, "skip": _CLASSIC.skip, "terminus": _CLASSIC.terminus},
    "exact": {**_PAIRS, "gap_open": 2, "gap_extend": 1},
}
# Small enough for every score to fit its cell.
_SCORE_RANGES = {"match": (1, 9), "mismatch": (-9, 0), "terminus": (1, 99)}
_COST_RANGE = (0, 9)


async def text_recording(
    first: str,
    second: str,
    scheme: str,
    tile: int | None,
    scores: Mapping[str, int | None],
    run: RunOptions,
) -> Recording:
    """Trace `first` down the rows against `second`. None stands for a default."""
    require_choice("scheme", scheme, TILES)
    _check_text("first", first)
    _check_text("second", second)
    tile = DEFAULT_TILES[scheme] if tile is None else tile
    if tile not in TILES[scheme]:
        sides = ", ".join(map(str, TILES[scheme]))
        raise InputError(f"The {scheme} grid has no tile size {tile!r}. Choose from {sides}.")
    chosen = _choose_scores(scheme, scores)
    if scheme == "classic":
        return await classic_recording(
            first, second, ClassicSettings(**chosen, tile=int(tile)), run
        )
    if chosen["gap_open"] < chosen["gap_extend"]:
        raise InputError("Opening a gap must cost at least as much as extending it. Raise that.")
    return await exact_recording(first, second, Costs(**chosen, table=None), int(tile), run)


def _check_text(side: str, text: object) -> None:
    if not isinstance(text, str):
        raise InputError(f"The {side} text must be a string, not {type(text).__name__}.")
    if not text:
        raise InputError(f"The {side} text is empty. Give at least one character.")
    if len(text) > MAX_LETTERS:
        raise InputError(
            f"The {side} text has {len(text):,} characters, and a grid shows at most "
            f"{MAX_LETTERS}. Shorten it, or use Align for long texts."
        )


def _choose_scores(scheme: str, scores: Mapping[str, int | None]) -> dict[str, int]:
    chosen = dict(DEFAULT_SCORES[scheme])
    for name, score in scores.items():
        if score is None:
            continue
        if name not in chosen:
            raise InputError(f"The {scheme} scheme has no '{name}'. Leave it out.")
        least, most = _SCORE_RANGES.get(name, _COST_RANGE)
        if not (isinstance(score, Integral) and least <= int(score) <= most):
            raise InputError(
                f"In a grid, '{name}' must be a whole number from {least} to {most}, not {score!r}."
            )
        chosen[name] = int(score)
    return chosen
