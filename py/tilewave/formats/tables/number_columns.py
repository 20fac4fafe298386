"""Finds the columns of a label table that hold numbers."""

import re
from collections.abc import Mapping, Sequence

from tilewave.core.errors import InputError
from tilewave.formats.expression.text.number_marks import NumberMarks

# Not 007, which is a name, nor 1.2.3 or 1_2, which are subclusters.
_NUMBER = r"(?!0\d)(?:\d+(?:[.,]\d{3})*(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d+)?|inf"
_OTHER_LINE = re.compile(
    rf"^(?![+\N{{MINUS SIGN}}-]?(?:{_NUMBER})$).", re.IGNORECASE | re.MULTILINE
)
_TWO_POINTS = re.compile(r"\.\d*\.")


def plain_number_columns(columns: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """Return each such column as lines of text, with decimal points and no grouping.

    All of them together show whether 1,234 is a thousand. If they do not, it stays text.
    """
    texts = {
        name: text
        for name, values in columns.items()
        if not _OTHER_LINE.search(text := "\n".join(values)) and text.count("\n") < len(values)
    }
    if not any("," in text for text in texts.values()):
        return {name: text for name, text in texts.items() if not _TWO_POINTS.search(text)}
    try:
        plain = NumberMarks(" ").plain(";".join(texts.values())).split(";")
    except InputError:
        return plain_number_columns({n: columns[n] for n, text in texts.items() if "," not in text})
    return {n: text for n, text in zip(texts, plain, strict=True) if not _TWO_POINTS.search(text)}
