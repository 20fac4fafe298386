"""Spares a Pygments lexer the rules that cannot start with the character in front of it.

Its loop tries every rule of a state in turn, which is some forty patterns for each token of Python.
The loop, the rules and their order stay Pygments' own, and so do the tokens.
"""

import re
from collections.abc import Callable, Iterable
from copy import copy
from functools import cache
from re import _compiler, _parser  # type: ignore[attr-defined]
from typing import Any

from pygments.lexer import Lexer, RegexLexer

# A pattern's `match` method, its action and the next state.
_Rule = tuple[Any, Any, Any]
# An operation of a parsed pattern, and its argument.
_Step = tuple[Any, Any]

_ONE_CHARACTER = (_parser.LITERAL, _parser.NOT_LITERAL, _parser.IN, _parser.ANY)
_NO_CHARACTER = (_parser.AT, _parser.ASSERT, _parser.ASSERT_NOT)
_ANY_CHARACTER = [(_parser.ANY, None), (_parser.LITERAL, ord("\n"))]


def with_shortlists(lexer: Lexer) -> Lexer:
    """Return a faster copy, which is for one thread only."""
    if not isinstance(lexer, RegexLexer):
        return lexer
    faster = copy(lexer)
    faster._tokens = {state: _narrowing(lexer, state) for state in lexer._tokens}
    return faster


def _narrowing(lexer: RegexLexer, state: str) -> list[_Rule]:
    """Return rules of which the first never matches, but puts those that might after itself."""

    def narrow(text: str, position: int, _end: int = 0) -> None:
        rules[1:] = _shortlist(lexer, state, text[position : position + 1])

    rules = [(narrow, None, None)]
    return rules


@cache
def _shortlist(lexer: RegexLexer, state: str, character: str) -> list[_Rule]:
    """At the end of the text there is no character, and every rule is tried."""
    rules = lexer._tokens[state]
    return [rule for rule in rules if not character or _opening(rule[0].__self__)(character)]


@cache
def _opening(pattern: re.Pattern[str]) -> Callable[[str], object]:
    """Return a test that is false only for characters at which the pattern cannot match."""
    parsed = _parser.parse(pattern.pattern, pattern.flags)
    firsts: list[_Step] = []
    if _gather_firsts(parsed, firsts):
        firsts = _ANY_CHARACTER
    choices = [_parser.SubPattern(parsed.state, [step]) for step in firsts]
    either = _parser.SubPattern(parsed.state, [(_parser.BRANCH, (None, choices))])
    opening: re.Pattern[str] = _compiler.compile(either)
    return opening.match


def _gather_firsts(steps: Iterable[_Step], firsts: list[_Step]) -> bool:
    """Add the steps that may take the first character, and return whether none need take one."""
    for operation, argument in steps:
        if operation in _ONE_CHARACTER:
            firsts.append((operation, argument))
            is_optional = False
        elif operation is _parser.BRANCH:
            is_optional = sum(_gather_firsts(branch, firsts) for branch in argument[1]) > 0
        elif operation in (_parser.MAX_REPEAT, _parser.MIN_REPEAT):
            fewest, _, repeated = argument
            is_optional = _gather_firsts(repeated, firsts) or fewest == 0
        elif operation is _parser.SUBPATTERN and argument[1:3] == (0, 0):
            is_optional = _gather_firsts(argument[3], firsts)
        else:
            # Whatever is not understood, such as a group with flags of its own, rules out nothing.
            firsts += [] if operation in _NO_CHARACTER else _ANY_CHARACTER
            is_optional = True
        if not is_optional:
            return False
    return True
