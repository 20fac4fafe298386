"""Tells decimal marks from thousands separators, which are points in some countries."""

import re
from collections.abc import Callable

from tilewave.core.errors import InputError


def _for_each_mark(pattern: Callable[[str, str], str]) -> dict[str, re.Pattern[str]]:
    return {mark: re.compile(pattern(f"[{mark}]", f"[{other}]")) for mark, other in (".,", ",.")}


# Where a mark can only be the decimal one: 1.5, 0.125, 1234.567, .125, 1,234.567, or 1,234,567.
_SHOWS_DECIMAL = _for_each_mark(
    lambda mark, other: (
        rf"{mark}(?!\d{{3}}(?![\deE]))|(?<!\d)0?{mark}|\d{{4}}{mark}"
        rf"|{other}\d{{3}}(?:{mark}|{other}\d{{3}})"
    )
)
_GROUPED = _for_each_mark(lambda mark, _: rf"(?<![\d.,])[1-9]\d{{0,2}}(?:{mark}\d{{3}})+(?!\d)")
_FULL_WIDTH = {0xFEE0 + ord(character): character for character in "0123456789.+-"}
_NONZERO_WHOLE = re.compile(r"(?<![\d.])[1-9]\d*(?![\d.])")
_SPACE_IN_NUMBER = r"(?<=\d)[{}\u00a0\u2009\u202f'\u2019](?=\d{{3}}(?!\d))"


class NumberMarks:
    """Learns how a file writes numbers from the first batch of lines that shows it."""

    def __init__(self, separator: str) -> None:
        self._separator = separator
        self._decimal, self._grouping = set[str](), set[str]()

    def plain(self, text: str) -> str:
        """Return numbers with decimal points and no grouping. Commas must not separate them."""
        if not text.isascii():
            text = text.translate(_FULL_WIDTH)
        if self._separator != " " and " " in text:
            text = re.sub(_SPACE_IN_NUMBER.format(" "), "", text)
        elif "'" in text or not text.isascii():
            text = re.sub(_SPACE_IN_NUMBER.format(""), "", text)
        if not (present := {mark for mark in ".," if mark in text}) - self._decimal:
            return text.replace(",", ".")
        self._decimal |= {mark for mark in present if _SHOWS_DECIMAL[mark].search(text)}
        # A search that finds nothing is slow, so an absent mark is tried last.
        if not self._decimal:
            absent = set(".,") - present
            self._decimal = {mark for mark in absent if _SHOWS_DECIMAL[mark].search(text)}
        if not self._decimal and self._points_are_usual(text, present):
            self._decimal.add(".")
        self._grouping |= present - self._decimal
        if not self._decimal or self._decimal & self._grouping:
            doubtful = re.search(rf"\d*[{''.join(self._grouping)}][\d.,]*", text)
            raise InputError(
                f"{repr(doubtful[0]) if doubtful else 'A number'} could have a decimal mark or a "
                "thousands separator. Save the table without thousands separators, or with commas "
                "between its fields."
            )
        for mark in self._grouping:
            text = _GROUPED[mark].sub(lambda number: re.sub("[.,]", "", number[0]), text)
        return text.replace(",", ".")

    def _points_are_usual(self, text: str, present: set[str]) -> bool:
        """Return whether 1.234 is a fraction here, though no number proves it."""
        # Spreadsheets with decimal commas separate fields by semicolons or tabs.
        if self._separator == "\t":
            # Counts in the thousands would have smaller ones beside them.
            return present == {"."} and not _NONZERO_WHOLE.search(text)
        return self._separator == "," or (self._separator != ";" and present == {"."})
