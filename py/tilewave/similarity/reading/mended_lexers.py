"""Pygments' lexers, mended where they take comments or names for something else."""

import re
from collections.abc import Iterator
from typing import Any

from pygments.lexer import Lexer
from pygments.lexers.asm import GasLexer
from pygments.lexers.matlab import MatlabLexer
from pygments.token import Token

_Lexemes = Iterator[tuple[int, Any, str]]

# Strings, or else comments. ARM's #4 and the @function of a .type line are neither.
_STRING_OR_COMMENT = re.compile(
    r'"(?:\\.|[^"\\\n])*"|\'\\?.\''
    r"|(?P<comment>/\*(?s:.*?)(?:\*/|\Z)|(?://|;|(?<!\w)@(?!function|object|progbits)).*"
    r"|(?<![,\[=])(?<![,\[=] )#(?![-+]?\d|[:(']).*)|(?P<immediate>#)"
)


class _AnyGasLexer(GasLexer):  # type: ignore[misc]
    """Each processor has its own sign for comments."""

    def get_tokens_unprocessed(self, text: str, stack: Any = ("root",)) -> _Lexemes:
        comments = []

        def blank(match: re.Match[str]) -> str:
            if match["comment"]:
                comments.append((match.start(), Token.Comment, match[0]))
            return re.sub(".", " ", match[0]) if match.lastgroup else match[0]

        # After space at the end of a line, Pygments takes the next opcode for an operand.
        lines = (
            x.rstrip() + "\n".ljust(len(x) + 1 - len(x.rstrip()))
            for x in _STRING_OR_COMMENT.sub(blank, text).split("\n")
        )
        code = super().get_tokens_unprocessed("".join(lines), stack)
        yield from sorted([*(x for x in code if x[2].strip()), *comments], key=lambda x: x[0])


class _NamingMatlabLexer(MatlabLexer):  # type: ignore[misc]
    """Pygments leaves a signature's parameters and results as plain text."""

    def get_tokens_unprocessed(self, text: str, stack: Any = ("root",)) -> _Lexemes:
        for start, kind, value in super().get_tokens_unprocessed(text, stack):
            if kind is not Token.Text:
                yield start, kind, value
                continue
            for piece in re.finditer(r"(\w+)|\W", value):
                yield start + piece.start(), Token.Name if piece[1] else kind, piece[0]


MENDED: dict[str, type[Lexer]] = {
    GasLexer.name: _AnyGasLexer,
    MatlabLexer.name: _NamingMatlabLexer,
}
