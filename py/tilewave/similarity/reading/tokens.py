"""Turns a file into what a disguise leaves alone: no comments, no layout, one symbol for names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from typing import Any
from unicodedata import normalize
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from pygments.lexer import Lexer
from pygments.token import Token

from tilewave.similarity.reading.quick_python import QuickPythonLexer

NAME = "\0name"
# Scripts that put no spaces between words: Thai, Lao, kana and the CJK ideographs.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
# Soft hyphens, joiners, marks of direction, fillers, variation selectors and tags.
_INVISIBLE = (
    "\u00ad\u034f\u061c\u115f\u1160\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164"
    "\ufe00-\ufe0f\ufeff\uffa0\U000e0000-\U000e01ef"
)
_UNSEEN = re.compile(f"[{_INVISIBLE}]+")
# Indic vowel signs and combining accents belong to their word, though they are not \w.
_LETTER = rf"(?:[^\W{_UNSPACED}{_INVISIBLE}]|[\u0300-\u036f\u0900-\u0963\u0971-\u0dff])"
_WORD = re.compile(rf"[{_UNSPACED}]|{_LETTER}+(?:[{_INVISIBLE}]+{_LETTER}+)*")
# Cyrillic and Greek letters that pass for Latin ones, as they are or as capitals.
_LOOK_ALIKES = str.maketrans(
    "\u0430\u0432\u0435\u043a\u043c\u043d\u043e\u0440\u0441\u0442\u0443\u0445\u0455\u0456\u0458"
    "\u04bb\u04cf\u0501\u051b\u051d\u0261\u0131"
    "\u03b1\u03b2\u03b5\u03b6\u03b7\u03b9\u03ba\u03bc\u03bd\u03bf\u03c1\u03c4\u03c5\u03c7",
    "abekmhopctyxsijhldqwgiabezhikmvoptux",
)
_ASSEMBLY = {"GAS", "NASM", "TASM", "MIPS", "ca65 assembler"}
_WORD_OR_SIGN = re.compile(rf"{_WORD.pattern}|\S")

# A symbol, with the start and the stop of its characters.
_Symbol = tuple[str, int, int]


class _Role(Enum):
    DROPPED = auto()
    NAME = auto()
    KEYWORD = auto()
    STRING = auto()
    WHOLE = auto()
    PIECES = auto()
    UNKNOWN = auto()


# The first that fits decides. Pygments calls preprocessor lines comments, and docstrings strings.
_ROLES = (
    (Token.Comment.Preproc, _Role.PIECES),
    (Token.Comment.PreprocFile, _Role.WHOLE),
    (Token.Comment, _Role.DROPPED),
    (Token.String.Doc, _Role.DROPPED),
    (Token.Name, _Role.NAME),
    (Token.Keyword, _Role.KEYWORD),
    (Token.Operator.Word, _Role.KEYWORD),
    (Token.String, _Role.STRING),
    (Token.Number, _Role.WHOLE),
    (Token.Operator, _Role.WHOLE),
    (Token.Error, _Role.UNKNOWN),
)


@dataclass(frozen=True)
class Tokens:
    """Each token's code, which is its symbol's checksum, and the start and stop of its text.

    `names` has the checksum of each name as it is spelt, and 0 for other tokens.
    """

    codes: NDArray[np.int64]
    spans: NDArray[np.int32]
    names: NDArray[np.int64]


def tokenize(text: str, lexer: Lexer | None) -> Tokens:
    """Without a lexer the tokens are words."""
    if lexer is None:
        symbols = [(_plain(word[0]), *word.span()) for word in _WORD.finditer(text)]
    else:
        lexer = QuickPythonLexer() if lexer.name == QuickPythonLexer.name else lexer
        symbols = _code_symbols(text + "\n", lexer)
    codes = np.array([code_of(each[0]) for each in symbols], np.int64)
    spans = np.array([each[1:] for each in symbols], np.int32).reshape(-1, 2)
    names = [code_of(text[start:stop]) if each == NAME else 0 for each, start, stop in symbols]
    return Tokens(codes, spans, np.array(names, np.int64))


def _plain(word: str) -> str:
    """Return the word as a reader sees it, without its case."""
    if word.isascii():
        return word.lower()
    return normalize("NFKC", _UNSEEN.sub("", word)).casefold().translate(_LOOK_ALIKES)


def code_of(symbol: str) -> int:
    return crc32(symbol.encode(errors="replace"))


def _code_symbols(text: str, lexer: Lexer) -> list[_Symbol]:
    symbols: list[_Symbol] = []
    is_assembly = lexer.name in _ASSEMBLY
    for kind, value, start in lexemes(text, lexer):
        if (role := _role(kind)) is _Role.DROPPED:
            continue
        if is_assembly and value == ",":
            # With their commas, any two instructions' operands would be a run of five tokens.
            continue
        if is_assembly and kind in Token.Name.Function:
            role = _Role.KEYWORD
        stop = start + len(value)
        if role is _Role.UNKNOWN and _UNSEEN.fullmatch(value):
            if symbols and symbols[-1][2] == start:
                symbols[-1] = (*symbols[-1][:2], stop)
        elif role is _Role.NAME or (role is _Role.UNKNOWN and value.isalnum()):
            before = symbols[-1] if symbols else ("", 0, 0)
            if before[0] == NAME and before[2] == start:
                # A lexer that knows only ASCII names hands over other letters one by one.
                symbols[-1] = (NAME, before[1], stop)
            else:
                symbols.append((NAME, start, stop))
        elif role is _Role.KEYWORD:
            symbols.append((" ".join(value.lower().split()), start, stop))
        elif role is _Role.STRING:
            symbols.append((value.replace("'", '"'), start, stop))
        elif role is _Role.WHOLE or len(value) == 1:
            symbols.append((value, start, stop))
        else:
            pieces = _WORD_OR_SIGN.finditer(text, start, stop)
            symbols.extend((piece[0], *piece.span()) for piece in pieces)
    return symbols


def lexemes(text: str, lexer: Lexer) -> Iterator[tuple[Any, str, int]]:
    """Yield each token's type, trimmed text and place. Nested lexers misreport places."""
    cursor = 0
    for _, kind, padded in lexer.get_tokens_unprocessed(text):
        value = padded.strip()
        if value and (start := text.find(value, cursor)) >= 0:
            cursor = start + len(value)
            yield kind, value, start


def is_comment(kind: Any) -> bool:
    """Docstrings are comments too."""
    return _role(kind) is _Role.DROPPED


@cache
def _role(kind: Any) -> _Role:
    return next((role for family, role in _ROLES if kind in family), _Role.PIECES)
