"""Reads the code of R Markdown, Quarto and Sweave documents."""

import re
from collections import defaultdict

SUFFIXES = (".rmd", ".rmarkdown", ".qmd", ".rnw")

_OPENING = re.compile(r"[\s>]*```+\s*\{\s*(\w+).*\}\s*|\s*<<.*>>=\s*")
_CLOSING = re.compile(r"[\s>]*(```+|@)\s*")


def read_chunks(text: str) -> tuple[str, str]:
    """Return the chunks and their main language, or without any the whole text as prose."""
    lines, sizes = [], defaultdict[str, int](int)
    engine = None
    for line in text.split("\n"):
        if opening := _OPENING.fullmatch(line):
            engine = (opening[1] or "r").lower()
            lines.append("")
        elif _CLOSING.fullmatch(line):
            engine = None
        elif engine:
            lines.append(line)
            sizes[engine] += len(line)
    code = "\n".join(lines).strip("\n")
    return (code, max(sizes, key=sizes.__getitem__)) if code else (text, "text")
