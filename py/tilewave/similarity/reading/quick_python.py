"""Pygments' Python lexer with its commonest cases first, which halves the time for a class.

Pygments tries a state's rules in turn, and reaches a plain name after some forty others. The rules
here take only what none of those would read otherwise, except that built-in names come out as
plain names. They leave a line's start alone, where docstrings and `match` are recognised.
"""

import keyword
from typing import Any, ClassVar

from pygments.lexer import inherit
from pygments.lexers.python import PythonLexer
from pygments.token import Token

_KEYWORD = "|".join(keyword.kwlist)


class QuickPythonLexer(PythonLexer):  # type: ignore[misc]
    # Each rule takes the spaces after its token too. A name before a quote is a string's prefix.
    tokens: ClassVar[dict[str, Any]] = {
        "root": [
            (rf"(?<=.)(?!(?:{_KEYWORD})\b)[A-Za-z_][A-Za-z0-9_]*(?=[\n ()\[\],.:=]) *", Token.Name),
            (r"(?:[]{}(),;[]|:(?!=)) *", Token.Punctuation),
            (r"(?:[=!]=|[-+*/%=]|\.(?!\d)) *", Token.Operator),
            (r"[0-9]+(?=[\n )\],:]) *", Token.Number),
            (r"\n(?: +(?=[a-z_][a-z0-9_]+[ .(\[])(?!match|case))?|(?<=.) +", Token.Text),
            (r"(?:and|else|for|if|in|not|or|return|while) +", Token.Keyword),
            inherit,
        ]
    }
