"""One frame of a recording as text, and as HTML for a notebook."""

from html import escape
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import InputError
from tilewave.core.run import RunInfo
from tilewave.grid.recording import SETTLING, Recording, spell

_STATE_STYLES = ("background:#fff;color:#667", "background:#fde9a9", "background:#e3eefb")
_LIT_STYLES = ("", "background:#b5d3f6", "background:#1762b8;color:#fff")
_SEAM = "2px solid #556274"


class GridDrawing:
    """A traced run at one step. Print it, or let a notebook show it.

    Attributes:
        values: The channel's numbers, a row for each letter of `first`. NaN is not yet written.
        n_steps: How many steps the run has.
        run: The backend and adapter that the numbers came from.
    """

    def __init__(self, recording: Recording, step: int, channel: str) -> None:
        self._recording: Recording = recording
        self.n_steps = len(recording.frames)
        if not (isinstance(step, Integral) and -self.n_steps <= int(step) < self.n_steps):
            raise InputError(f"This run has steps 0 to {self.n_steps - 1}, and no step {step!r}.")
        step %= self.n_steps
        self._layers: dict[str, NDArray[Any]] = recording.layers_at(step, channel)
        self.values: NDArray[np.float64] = self._layers["value"]
        self.run: RunInfo = recording.run
        self._heading: list[str] = [
            f"{recording.title}. {recording.channels[channel]}.",
            f"Step {step} of {self.n_steps - 1}. {recording.frames[step].caption}",
            f"{recording.source} ({recording.run.backend}: {recording.run.adapter}).",
        ]

    def __repr__(self) -> str:
        recording = self._recording
        table = [["", *(f"{letter} " for letter in recording.columns)]]
        for row, letter in enumerate(recording.rows):
            table.append([letter, *(self._text(row, n) for n in range(len(recording.columns)))])
        width = max(len(text) for line in table for text in line)
        lines = []
        for row, (letter, *texts) in enumerate(table, -1):
            cells = [
                "|" * self._starts_tile(column) + text.rjust(width + 1)
                for column, text in enumerate(texts)
            ]
            line = letter.ljust(1) + "".join(cells)
            lines += ["-" * len(line)] * self._starts_tile(row) + [line.rstrip()]
        return "\n".join([*self._heading, "* on a chain, ? settling, . untouched", "", *lines])

    def _repr_html_(self) -> str:
        recording = self._recording
        head = "".join(f"<th>{escape(letter)}</th>" for letter in ["", *recording.columns])
        body = "".join(
            f"<tr><th>{escape(letter)}</th>"
            + "".join(self._html(row, column) for column in range(len(recording.columns)))
            + "</tr>"
            for row, letter in enumerate(recording.rows)
        )
        heading = "<br>".join(map(escape, self._heading))
        style = "border-collapse:collapse;font-family:monospace;white-space:nowrap"
        return f'<p>{heading}</p><table style="{style}"><tr>{head}</tr>{body}</table>'

    def _starts_tile(self, index: int) -> bool:
        return index > 0 and self._recording.tile is not None and index % self._recording.tile == 0

    def _number(self, row: int, column: int) -> str:
        mark = self._recording.marks[int(self._layers["mark"][row, column])]
        return mark + spell(self.values[row, column])

    def _text(self, row: int, column: int) -> str:
        state, lit = self._layers["state"][row, column], self._layers["lit"][row, column]
        sign = "*" if lit else "?" if state == SETTLING else " " if state else "."
        return self._number(row, column) + sign

    def _html(self, row: int, column: int) -> str:
        styles = [
            "color:#17212e;padding:2px 5px;text-align:right",
            _STATE_STYLES[self._layers["state"][row, column]],
            _LIT_STYLES[self._layers["lit"][row, column]],
            f"border-top:{_SEAM}" * self._starts_tile(row),
            f"border-left:{_SEAM}" * self._starts_tile(column),
        ]
        return f'<td style="{";".join(filter(None, styles))}">{self._number(row, column)}</td>'
