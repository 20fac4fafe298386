"""Which Pygments lexer reads a file. None stands for prose, which is read by words."""

import re
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import translate
from functools import cache
from pathlib import PurePosixPath

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename, get_all_lexers, get_lexer_by_name
from pygments.util import ClassNotFound

from tilewave.core.errors import InputError
from tilewave.core.submissions import SourceFile
from tilewave.similarity.reading.mended_lexers import MENDED

PROSE = "text"
_PROSE_LEXERS = {PROSE, "markdown", "restructuredtext", "org"}
# Where several lexers claim a suffix, or none does, this is what a course means by it.
_USUAL = {
    ".asm": "nasm",
    ".h": "cpp",
    ".html": "html",
    ".m": "matlab",
    ".pl": "perl",
    ".qmd": "r",
    ".r": "r",
    ".rmd": "r",
    ".rnw": "r",
    ".s": "gas",
    ".sql": "sql",
    ".v": "verilog",
    ".xml": "xml",
}
_TAUGHT = (
    *("bash", "c", "coq", "cpp", "csharp", "fortran", "fsharp", "gas", "go", "haskell", "java"),
    *("javascript", "julia", "kotlin", "mathematica", "matlab", "nasm", "objective-c", "ocaml"),
    *("octave", "perl", "php", "prolog", "python", "r", "racket", "ruby", "rust", "scala", "sql"),
    *("swift", "typescript", "verilog", "vhdl"),
)
_BRACED_LINE = re.compile(r"[;{}][ \t\r]*$", re.M)
_PYTHON_LINE = re.compile(
    r"^[ \t]*(?:(?:def|class|for|while|if) .*:\s*$|import \w|[\w.\[\]]+(?: ?[-+*/]?= ?\S|\())", re.M
)
_BRACED_SIGNS = {
    "cpp": re.compile(r"#\s*include"),
    "csharp": re.compile(r"using System|Console\.Write"),
    "javascript": re.compile(r"\bfunction\b|console\.log|\b(?:const|let) \w+ ="),
    "java": re.compile(r"\b(?:public|private|void|int)\b"),
}
_CODE_LINE_SHARE = 0.2


@cache
def lexer_named(language: str) -> Lexer | None:
    try:
        lexer = get_lexer_by_name(language)
    except ClassNotFound:
        raise InputError(
            f"Unknown language {language!r}. Give one of Pygments' short names, such as 'python', "
            f"'java' or 'cpp', or {PROSE!r} for prose."
        ) from None
    if _PROSE_LEXERS.intersection(lexer.aliases):
        return None
    return MENDED[lexer.name]() if lexer.name in MENDED else lexer


def lexer_for(file: SourceFile, unnamed: Lexer | None) -> Lexer | None:
    """Return `unnamed` for a file of no known language, such as a notebook with a rare kernel."""
    language = file.language or language_of(file.path)
    with suppress(InputError):
        return lexer_named(language) if language else unnamed
    return unnamed


def language_of(path: str) -> str | None:
    """Return the language that a file's name says, if it says one."""
    file = PurePosixPath(path)
    suffix = file.suffix.lower()
    by_suffix = _USUAL.get(suffix) or _claimant(f"a{suffix}") or _claimant(f"a{file.suffix}")
    if by_suffix in (None, PROSE) and _whole_names().match(file.name):
        return _claimant(file.name)
    return by_suffix


def course_languages() -> dict[str, str]:
    """Return the names and the labels of the languages that the page offers."""
    labels = {name: label for label, names, _, _ in get_all_lexers(plugins=False) for name in names}
    labels |= {"gas": "Assembly (GNU, ARM, MIPS, RISC-V)", "nasm": "Assembly (NASM)", "r": "R"}
    offered = sorted(_TAUGHT, key=lambda name: labels[name].casefold())
    return {PROSE: "Prose"} | {name: labels[name] for name in offered}


def guess_language(texts: Iterable[str]) -> str:
    """Return one language for texts without file names, so that all are read alike."""
    text = "\n".join(texts)
    enough = _CODE_LINE_SHARE * sum(1 for line in text.split("\n") if line.strip())
    if len(_BRACED_LINE.findall(text)) > enough:
        return next((name for name, sign in _BRACED_SIGNS.items() if sign.search(text)), "c")
    return "python" if len(_PYTHON_LINE.findall(text)) > enough else PROSE


@cache
def _claimant(file_name: str) -> str | None:
    """Pygments tries every pattern in turn, so it is asked once for each suffix."""
    lexer = find_lexer_class_for_filename(file_name)
    return lexer.aliases[0] if lexer and lexer.aliases else None


@cache
def _whole_names() -> re.Pattern[str]:
    """Matches names such as Makefile, of which the suffix says nothing."""
    patterns = (pattern for _, _, own, _ in get_all_lexers(plugins=False) for pattern in own)
    return re.compile("|".join(translate(p) for p in patterns if not p.startswith("*.")))
