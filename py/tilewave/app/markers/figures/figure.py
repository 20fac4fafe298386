"""What every figure is made of."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray


@dataclass(frozen=True)
class Figure:
    """`columns` are its CSV; `drawn` is what the page needs to draw it.

    `note` tells a reader what the drawing does not, and is saved with it.
    """

    title: str
    subtitle: str
    note: str
    columns: dict[str, NDArray[Any]]
    drawn: dict[str, Any]

    def for_page(self) -> dict[str, Any]:
        return {"title": self.title, "subtitle": self.subtitle, "note": self.note, **self.drawn}


def records(**columns: NDArray[Any]) -> list[dict[str, Any]]:
    """Return the rows for the page, where NaN is null."""
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [
        {key: value if value == value else None for key, value in zip(columns, row, strict=True)}
        for row in rows
    ]
