"""A traced run as a recording: each frame is a read-back, laid over the frames before it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import isnan
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tilewave.core.errors import require_choice
from tilewave.core.run import RunInfo

STATES = ("untouched", "settling", "settled")
UNTOUCHED, SETTLING, SETTLED = range(len(STATES))
# By the classic direction codes: null, north, west, north-west.
ARROWS = ("", "↑", "←", "↖")
BEST_CHAIN, OTHER_CHAIN = 2, 1

Facts = list[tuple[str, str]]


@dataclass(frozen=True)
class Frame:
    """`layers` are written to the cells at `place`, a NumPy index. NaN is an empty cell.

    A layer is a channel, or "state", "mark" (which of the recording's marks) or "lit".
    """

    stage: str
    caption: str
    place: Any = ()
    layers: dict[str, ArrayLike] = field(default_factory=dict)
    facts: Facts = field(default_factory=list)


@dataclass(frozen=True)
class Explanation:
    """A table about one cell. `winner` is the row that the cell took its value from."""

    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""
    winner: int | None = None


@dataclass(frozen=True)
class Recording:
    """`channels` and `legend` map names to labels. `explain` takes a step, a row and a column."""

    title: str
    about: str
    rows: list[str]
    columns: list[str]
    channels: dict[str, str]
    legend: dict[str, str]
    frames: list[Frame]
    explain: Callable[[int, int, int], Explanation]
    run: RunInfo
    tile: int | None = None
    marks: tuple[str, ...] = ARROWS

    @property
    def source(self) -> str:
        if self.run.backend == "cpu":
            return "These are NumPy's arrays on the CPU, not GPU memory"
        return "These numbers were read back from GPU memory"

    def layers_at(self, step: int, channel: str) -> dict[str, NDArray[Any]]:
        """Return one channel, as "value", and the other layers once frame `step` is done."""
        require_choice("channel", channel, self.channels)
        shape = (len(self.rows), len(self.columns))
        layers: dict[str, NDArray[Any]] = {
            name: np.zeros(shape, np.uint8) for name in ("state", "mark", "lit")
        }
        layers[channel] = np.full(shape, np.nan)
        for frame in self.frames[: step + 1]:
            for name in frame.layers.keys() & layers.keys():
                layers[name][frame.place] = frame.layers[name]
        layers["value"] = layers.pop(channel)
        return layers


def spell(number: float) -> str:
    return "" if isnan(number) else f"{number:zg}".replace("inf", "∞")


def letters_of(text: str) -> list[str]:
    """Return a visible label for each character."""
    visible = {" ": "␣", "\n": "↵"}
    return [visible.get(letter, letter if letter.isprintable() else "·") for letter in text]


def cell_title(rows: list[str], columns: list[str], row: int, column: int) -> str:
    return f"Cell [{row}, {column}]: “{rows[row]}” against “{columns[column]}”"
