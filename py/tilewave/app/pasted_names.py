"""Names as people paste them: from a spreadsheet, a paper, Python or R."""

import re
from collections.abc import Container

# The comma in 12,345 separates nothing.
_WORD = re.compile(r"""\d{1,3}(?:,\d{3})+(?![^\s;])|[^\s,;"'‘’“”\[\]]+""")
_R_VECTOR = re.compile(r"^\s*c\((.*)\)\s*$", re.DOTALL)
_MOST_WORDS_IN_A_NAME = 8


def split_names(pasted: str, known: Container[str]) -> list[str]:
    """Return the distinct words, keeping together those that spell one `known` casefolded name."""
    text = _R_VECTOR.sub(r"\1", pasted)
    words, terms, at = list(_WORD.finditer(text)), [], 0
    if words and text.strip().casefold() in known:
        return [text.strip()]
    while at < len(words):
        ends = words[at : at + _MOST_WORDS_IN_A_NAME]
        phrases = [text[words[at].start() : end.end()] for end in ends]
        last = max(n for n, each in enumerate(phrases) if not n or each.casefold() in known)
        terms.append(phrases[last])
        at += last + 1
    return list(dict.fromkeys(terms))
