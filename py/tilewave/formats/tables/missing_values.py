"""How R, pandas, databases and spreadsheets write "no value" in a table."""

import re
from collections.abc import Sequence

# R's NA, pandas' nan, None, <NA> and NaT, SQL's NULL and \N, and Julia's missing. A dash is not
# among them, since + and - are labels.
_WORDS = r"NA|N/A|n/a|[nN]\.[aA]\.|NaN|nan|NAN|None|<NA>|NaT|NULL|null|\\N|missing"
# A spreadsheet's errors, in any language: #N/A, #NV, #N/D, #REF!, #DIV/0!, #NAME?.
_ERRORS = r"#[^\W\d_]{1,2}/[^\W\d_]{1,2}|#NV|#NA|#YOK|#PUUTTUU|#SAKNAS|#HIÁNYZIK|#[^\s#]+[!?]"
_MISSING = re.compile(f"{_WORDS}|{_ERRORS}|")
_QUOTED_WORD = re.compile(f'(?<!")"({_WORDS})"(?!")')
_QUOTED_FIELD = re.compile(r'"[^"]*"')
# A private-use character, which marks a word as real text while the fields are split.
_MARK = "\ue000"


def is_missing(value: str) -> bool:
    return _MISSING.fullmatch(value) is not None


def without_missing(values: Sequence[str]) -> Sequence[str]:
    """Return a column with nothing in place of each missing value."""
    changed = {value: "" for value in set(values) if value and is_missing(value)}
    changed |= {value: unmarked(value) for value in set(values) if value.endswith(_MARK)}
    return [changed.get(value, value) for value in values] if changed else values


def mark_quoted_words(text: str) -> str:
    """Keep "NA" apart from a bare NA, as R does, unless the writer quoted every field alike."""
    start = text[: text.rfind("\n", 0, 1 << 20) + 1]
    quotes_tell = text.startswith('""') or re.search(r"\w", _QUOTED_FIELD.sub("", start))
    return _QUOTED_WORD.sub(f'"\\1{_MARK}"', text) if quotes_tell else text


def unmarked(value: str) -> str:
    return value.removesuffix(_MARK)
