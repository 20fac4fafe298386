"""An R value as plain data. Asking for a part that it lacks gives an empty one, as in R."""

from dataclasses import dataclass, field

import numpy as np

from tilewave.formats.expression.r.numbers import Numbers
from tilewave.formats.expression.r.stream import damaged

# A few bytes can stand for 1:n, so a length proves nothing about the file's size.
MAX_NAMES = 10_000_000
_NO_NUMBERS = Numbers()


@dataclass(slots=True, eq=False, repr=False)
class RValue:
    """`kind` is "logical", "numeric", "character", "symbol", "list", "pairlist" or "other".

    An S4 object's slots are its `attributes`, and an environment's variables its `items`. A
    character vector has `numbers` in place of `strings` where R had put off spelling them.
    """

    kind: str = "other"
    numbers: Numbers = _NO_NUMBERS
    strings: list[str | None] = field(default_factory=list)
    items: list["RValue"] = field(default_factory=list)
    attributes: dict[str, "RValue"] = field(default_factory=dict)

    def __getitem__(self, attribute: str) -> "RValue":
        return self.attributes.get(attribute, NULL)

    @property
    def length(self) -> int:
        return len(self.numbers) or len(self.strings) or len(self.items)

    def has(self, *attributes: str) -> bool:
        return all(name in self.attributes for name in attributes)

    @property
    def class_name(self) -> str:
        return self["class"].text

    @property
    def is_frame(self) -> bool:
        """Tibbles and data tables are data frames too."""
        return "data.frame" in self["class"].strings

    @property
    def text(self) -> str:
        """The first string, or nothing."""
        return (self.strings[0] or "") if self.strings else ""

    def texts(self) -> list[str]:
        """Return a vector's elements spelled out, with nothing for NA."""
        if self.kind == "symbol":
            return []
        if len(self.numbers) > MAX_NAMES:
            raise damaged(f"it has over {MAX_NAMES:,} names in one list, the limit")
        if not self.numbers:
            return [string or "" for string in self.strings]
        return list(map(spell_number, self.numbers[:]))

    def named(self) -> dict[str, "RValue"]:
        """Return a list's elements by name, or by R's [[1]] if they have none."""
        names = self["names"].texts() if self["names"].length == len(self.items) else []
        return {
            "".join(names[at : at + 1]) or f"[[{at + 1}]]": item
            for at, item in enumerate(self.items)
        }

    def item(self, name: str) -> "RValue":
        return self.named().get(name, NULL)

    def dimnames(self, axis: int) -> list[str]:
        """Return the names of a matrix's rows (0) or columns (1), or none."""
        if self.is_frame:
            return self["names" if axis else "row.names"].texts()
        names = self["Dimnames"].items or self["dimnames"].items
        return names[axis].texts() if len(names) == 2 else []


NULL = RValue()


def spell_number(number: np.number) -> str:
    if np.isnan(number):
        return ""
    return str(int(number)) if float(number).is_integer() else str(number)
