"""Turns a file into what a disguise leaves alone: no comments, no layout, one symbol for names."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from itertools import count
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

# No checksum is negative.
_UNSEEN_CODE = -1

# A token's code and name, as in `Tokens`, and its start and stop within its lexeme.
_Symbol = tuple[int, int, int, int]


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

    def take(self, is_kept: NDArray[np.bool_]) -> "Tokens":
        return Tokens(*(column.compress(is_kept, axis=0) for column in vars(self).values()))


def tokenize(text: str, lexer: Lexer | None) -> Tokens:
    """Without a lexer the tokens are words."""
    if lexer is not None:
        is_python = lexer.name == QuickPythonLexer.name
        return _code_tokens(text + "\n", QuickPythonLexer() if is_python else lexer)
    words = list(_WORD.finditer(text))
    codes = np.array([code_of(_plain(word[0])) for word in words], np.int64)
    spans = np.array([word.span() for word in words], np.int32).reshape(-1, 2)
    return Tokens(codes, spans, np.zeros_like(codes))


def _plain(word: str) -> str:
    """Return the word as a reader sees it, without its case."""
    if word.isascii():
        return word.lower()
    return normalize("NFKC", _UNSEEN.sub("", word)).casefold().translate(_LOOK_ALIKES)


def code_of(symbol: str) -> int:
    return crc32(symbol.encode(errors="replace"))


def _code_tokens(text: str, lexer: Lexer) -> Tokens:
    """A file has few distinct lexemes, so each is read once and then put in all its places."""
    numbers: defaultdict[tuple[Any, str], int] = defaultdict(count().__next__)
    found, places = [], []
    for kind, value, start in lexemes(text, lexer):
        found.append(numbers[kind, value])
        places.append(start)
    read = [_symbols(kind, value, lexer.name in _ASSEMBLY) for kind, value in numbers]
    table = np.array([symbol for each in read for symbol in each], np.int64).reshape(-1, 4)
    sizes, which = np.array(list(map(len, read)), np.intp), np.array(found, np.intp)
    counts = sizes[which]
    rows = np.arange(counts.sum()) + (sizes.cumsum()[which] - counts.cumsum()).repeat(counts)
    spans = table[rows, 2:] + np.array(places, np.int64).repeat(counts)[:, None]
    return _rejoined(text, Tokens(table[rows, 0], spans.astype(np.int32), table[rows, 1]))


def _symbols(kind: Any, value: str, is_assembly: bool) -> list[_Symbol]:
    role = _role(kind)
    # With their commas, any two instructions' operands would be a run of five tokens.
    if role is _Role.DROPPED or (is_assembly and value == ","):
        return []
    if role is _Role.KEYWORD or (is_assembly and kind in Token.Name.Function):
        return [(code_of(" ".join(value.lower().split())), 0, 0, len(value))]
    if role is _Role.NAME or (role is _Role.UNKNOWN and value.isalnum()):
        return [(code_of(NAME), code_of(value), 0, len(value))]
    if role is _Role.UNKNOWN and _UNSEEN.fullmatch(value):
        return [(_UNSEEN_CODE, 0, 0, len(value))]
    if role is _Role.STRING:
        return [(code_of(value.replace("'", '"')), 0, 0, len(value))]
    if role is _Role.WHOLE or len(value) == 1:
        return [(code_of(value), 0, 0, len(value))]
    return [(code_of(piece[0]), 0, *piece.span()) for piece in _WORD_OR_SIGN.finditer(value)]


def _rejoined(text: str, tokens: Tokens) -> Tokens:
    """Join the pieces of a name, and give invisible characters to the token that they follow.

    A lexer that knows only ASCII names hands over other letters one by one.
    """
    tokens = _joined(tokens, tokens.codes == _UNSEEN_CODE)
    tokens = tokens.take(tokens.codes != _UNSEEN_CODE)
    is_name = tokens.codes == code_of(NAME)
    whole = _joined(tokens, is_name & np.roll(is_name, 1))
    if len(whole.codes) < len(tokens.codes) or not text.isascii():
        named = np.flatnonzero(whole.codes == code_of(NAME))
        whole.names[named] = [code_of(text[a:b]) for a, b in whole.spans[named].tolist()]
    return whole


def _joined(tokens: Tokens, may_join: NDArray[np.bool_]) -> Tokens:
    """Make the marked tokens part of those before them, where they touch."""
    is_first = np.ones(len(may_join), bool)
    is_first[1:] = ~may_join[1:] | (tokens.spans[1:, 0] != tokens.spans[:-1, 1])
    joined = tokens.take(is_first)
    joined.spans[:, 1] = tokens.spans[np.roll(is_first, -1), 1]
    return joined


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
