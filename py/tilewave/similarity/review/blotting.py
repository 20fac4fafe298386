"""Finds the names of a class in a text, and leaves out what could hold names that nobody knows.

A masked text has LEFT_OUT or a blot in place of each hidden character. It keeps its length, so the
passages' places in it still hold, and `unmask` spells any part of it.
"""

import html
import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import Any
from urllib.parse import unquote

from pygments.lexer import Lexer
from pygments.token import Token

from tilewave.core.submissions import Submission
from tilewave.similarity.reading.tokens import is_comment, lexemes
from tilewave.similarity.review.name_words import (
    LETTERS,
    STANDARD_WORDS,
    NameWords,
    fold,
    humps,
    is_unspaced,
)

LEFT_OUT, _BLOTTED = "\0", "\1"
_TEXT, _CODE, _RESERVED = range(3)

_PERSONAL = re.compile(
    r"(?<![\w.+-])(?P<address>[\w.+-]+@[\w-]+(?:\.[\w-]+)+)"
    r"|[/\\](?:Users|home)[/\\]+([^/\\\s\"']+)"
    r"|(?:author|student_?(?:name|id|number))s?_*\s*[=:({]\s*[\"']([^\"'\n]+)"
    r"|\bgit(?:hub|lab)\.com[/:]([\w.-]+)"
    r"|name=[\"']author[\"']\s+content=[\"']([^\"\n>]+)[\"']"
    r"|(?:\bid|student[ _]?(?:id|no|number)?|matric[a-z]{0,12})\W{1,4}([a-z]?\d{6,})"
    r"|\\author\{([^}\n]+)",
    re.IGNORECASE,
)
_ESCAPE = re.compile(
    r"\\(?:u([\da-f]{4})|x([\da-f]{2}))|%[c-e][\da-f](?:%[\da-f]{2})+|&#?\w+;|\\[nrt]|%[sdf]",
    re.IGNORECASE,
)
# An accent is part of a word and is ignored in names, so it can fill a place without a trace.
_FILLER = "\u0301"
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200c\u200d\u2060\ufeff"), _FILLER)
# What a short name is run together with, as in "annscore". "annual" and "median" hold no name.
_NEIGHBOURS = (
    "my by for from of is get set total sum count list sort score helper util utils data code "
    "solution solver answer result value test main func function class file work homework lab "
    "project version copy name temp var"
)
# Comments of ARM's assembly and of MySQL, which Pygments' lexers for these suffixes take for code.
_DIALECT_COMMENTS = {"gas": r"@[ \t].*", "sql": r"#[ \t].*"}
# Languages in which the text between the tags or commands is prose.
_MARKUP = re.compile(r"html|xml|xslt|tex$|php|jsp|aspx|vue")
_DEFINITION = re.compile(r"\s*(async|def|class)\b")
_LONGEST_NAME = 40
_FEWEST_USERS = 4


def unmask(masked: str) -> str:
    """Spell any part of a masked text."""
    return re.sub(f"{_BLOTTED}+", "•••", masked.replace(LEFT_OUT, ""))


def leave_out(text: str) -> str:
    return re.sub(".", LEFT_OUT, text)


class Blotter:
    """Knows `people` by their names, and by the numbers in the `paths` that they came in."""

    def __init__(self, people: Sequence[Submission], paths: Collection[str]) -> None:
        self._known = NameWords(people, paths)
        self._works = {person.files for person in people}
        logins = sorted(self._known.logins, key=len, reverse=True)
        either = "|".join(re.sub(r"[\W_]+", r"[\\W_]?", login) for login in logins) or "(?!)"
        self._logins = re.compile(rf"(?<![^\W_])(?:{either})(?![^\W_])", re.IGNORECASE)
        self._is_guessed = cache(self._guess)

    def blot(self, text: str) -> str:
        """Spell a note, a title or a message."""
        return unmask(self.mask(text, None, keeps_comments=True))

    def mask(self, text: str, lexer: Lexer | None, *, keeps_comments: bool) -> str:
        """Mark the names, and the comments that go. Without a lexer, all is text."""
        masked, kinds = list(text), bytearray(len(text) + 1)
        for start, stop, kind in _kinds(text, lexer) if lexer else ():
            if kind is not None:
                kinds[start:stop] = [kind] * (stop - start)
            elif not keeps_comments:
                masked[start:stop] = leave_out(text[start:stop])
        for start, stop in self._find("".join(masked), kinds):
            masked[start:stop] = re.sub(".", _BLOTTED, text[start:stop])
        return "".join(masked)

    def _find(self, text: str, kinds: bytearray) -> Iterator[tuple[int, int]]:
        for found in _PERSONAL.finditer(text):
            start, stop = found.span(found.lastindex or 0)
            # In code, a@b.T is a product.
            if kinds[start] == _TEXT or not found["address"]:
                yield start, stop
        yield from (found.span() for found in self._logins.finditer(text))
        for found in re.finditer(r"\d{3,}", text):
            is_ordinary = len(found[0]) == 3 or (len(found[0]) == 4 and found[0].endswith("00"))
            is_known = not self._known.numbers.isdisjoint([found[0], found[0].lstrip("0")])
            if is_known and not (is_ordinary and kinds[found.start()] != _TEXT):
                yield found.span()
        for found in re.finditer(r"\d+(?:[-./ ]\d+)*", text):
            if len(digits := re.sub(r"\D", "", found[0])) > 5 and digits in self._known.numbers:
                yield found.span()
        # The "n" of "\nick" may be a line break or a letter, so both readings are searched.
        for reading in {text, _ESCAPE.sub(_unescaped, text).translate(_INVISIBLE)}:
            yield from self._find_words(reading, kinds)

    def _find_words(self, text: str, kinds: bytearray) -> Iterator[tuple[int, int]]:
        vocabulary = {fold(x) for x in set(LETTERS.findall(text)) if len(x) > 3}
        vocabulary.update(_NEIGHBOURS.split())
        holds_name = cache(lambda word: self._holds_name(word, vocabulary))
        for found in re.finditer(rf"{LETTERS.pattern}(?:_+{LETTERS.pattern})*", text):
            kind, is_called = kinds[found.start()], text.startswith("(", found.end())
            if kind == _RESERVED or (is_called and found[0] in STANDARD_WORDS):
                continue
            spans = [
                (run.start() + start, run.start() + stop)
                for run in LETTERS.finditer(text, *found.span())
                for start, stop in humps(run[0])
            ]
            words = [fold(text[start:stop]) for start, stop in spans]
            named = {n for n, word in enumerate(words) if holds_name(word)}
            if kind == _TEXT:
                capitals = (n for n, (start, _) in enumerate(spans) if text[start].isupper())
                named.update(n for n in capitals if words[n] in self._known.in_text)
            elif all(words[n] in STANDARD_WORDS for n in named):
                # Math.max and max_value say nothing of Max, but max_weber does.
                named = set()
            for size in (2, 3, 4):
                for first in range(len(words) - size + 1):
                    if "".join(words[first : first + size]) in self._known.words:
                        named.update(range(first, first + size))
            yield from (spans[n] for n in named)

    def _holds_name(self, word: str, vocabulary: Collection[str]) -> bool:
        """The shorter a name is, the more it takes to see it inside a longer word."""
        names = self._known.words
        if word in names:
            return True
        if not word or word in STANDARD_WORDS:
            return False
        if self._is_guessed(word) or (len(word) > 3 and word.removesuffix("s") in names):
            return True
        for start in range(len(word)):
            for stop in range(start + 2, min(start + _LONGEST_NAME, len(word)) + 1):
                if (name := word[start:stop]) in names and name not in STANDARD_WORDS:
                    rest = [x for x in (word[:start], word[stop:]) if x]
                    is_among_words = all(x in vocabulary or x in names for x in rest)
                    is_long = len(name) > 4 or (len(name) == 4 and len(rest) == 1)
                    if is_long or is_unspaced(name) or (is_among_words and len(word) > 4):
                        return True
        return False

    def _guess(self, word: str) -> bool:
        """The "res" of "restrepoana" is no name if many in the class use it."""
        if len(word) < 3 or word not in self._known.guesses:
            return False
        use = re.compile(rf"\b{re.escape(word)}\b")
        users = (work for work in self._works if any(use.search(file.text) for file in work))
        many = max(_FEWEST_USERS, len(self._works) // 10)
        return len(list(islice(users, many))) < many


def _unescaped(escape: re.Match[str]) -> str:
    """Return the letter that an escape stands for, or else spaces, at the escape's length."""
    code = escape[1] or escape[2]
    letter = chr(int(code, 16)) if code else html.unescape(unquote(escape[0]))
    return (
        letter.ljust(len(escape[0]), _FILLER) if LETTERS.fullmatch(letter) else " " * len(escape[0])
    )


def _kinds(text: str, lexer: Lexer) -> Iterator[tuple[int, int, int | None]]:
    """Yield each token's start, stop and kind, which is None for comments and prose."""
    tokens = list(lexemes(text + "\n", lexer))
    docstrings = _bare_strings(text, tokens) if "python" in lexer.aliases else set()
    is_markup = _MARKUP.match(lexer.aliases[0])
    for token, value, start in tokens:
        kind: int | None = _CODE
        is_prose = is_markup and token in (Token.Text, Token.Other, Token.Name.Entity)
        is_environment = text.endswith(("\\begin{", "\\end{"), 0, start)
        if is_comment(token) or start in docstrings or (is_prose and not is_environment):
            kind = None
        elif token in Token.Keyword.Type or token in Token.Number:
            # Some lexers take any capitalised name for a type.
            kind = _CODE
        elif any(token in x for x in (Token.Keyword, Token.Name.Builtin, Token.Operator.Word)):
            kind = _RESERVED if value.isalpha() else _CODE
        elif any(token in x for x in (Token.Literal, Token.Text, Token.Other, Token.Name.Class)):
            kind = _TEXT
        yield start, start + len(value), kind
    if pattern := _DIALECT_COMMENTS.get(lexer.aliases[0]):
        yield from ((*found.span(), None) for found in re.finditer(pattern, text))


def _bare_strings(text: str, tokens: Sequence[tuple[Any, str, int]]) -> set[int]:
    """Return the starts of Python's strings that are whole statements, whatever their quotes."""
    statements: list[list[tuple[Any, int]]] = [[]]
    depth = first = end = 0
    for token, value, start in tokens:
        is_new_line = "\n" in text[end:start] and text[end - 1 : end] != "\\"
        opens_body = text[end - 1 : end] == ":" and _DEFINITION.match(text, first)
        if not depth and (is_new_line or opens_body):
            first = start
            statements.append([])
        if token in Token.Punctuation:
            depth += (value in "([{") - (value in ")]}")
        if not is_comment(token):
            statements[-1].append((token, start))
        end = start + len(value)
    return {
        start
        for parts in statements
        if parts
        and all(token in Token.String for token, _ in parts)
        and Token.String.Interpol not in dict(parts)
        for _, start in parts
    }
