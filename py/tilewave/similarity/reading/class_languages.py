"""Chooses, for a class as a whole, the language of the files whose names leave it open."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import PurePosixPath

from tilewave.core.submissions import SourceFile, Submission
from tilewave.similarity.reading.languages import (
    PROSE,
    guess_language,
    language_of,
    lexer_for,
    lexer_named,
)

_C_LINE = r"^\s*#\s*(include|define)|;\s*$"
_ASSEMBLY = {
    "gas": r"[%$]\w|^\s*\.(text|data|globa?l|word)\b|\b[rxwat]\d+\s*,",
    "nasm": r"(?i:^\s*(section|segment|global)\s|\b(d[bwd]|[er]?[a-d]x)\b(?<!%...)(?<!%..))",
}
# For each suffix, its languages and what is typical of their lines. The first is the usual one.
_RIVALS = {
    ".m": {
        "matlab": r"^\s*(%|function\b|end\b)",
        "objective-c": r"^\s*(#import|#include|@(interface|implementation|end)\b)",
        "mathematica": r"\w\[\w+_.*\]\s*:=|\(\*",
    },
    ".pl": {"perl": r"[$@]\w+|^\s*(use|sub|my)\b", "prolog": r":-|^[a-z]\w*\(.*\)\.\s*$"},
    ".v": {
        "verilog": r"^\s*(module|endmodule|assign|always|wire|reg)\b",
        "coq": r"^\s*(Theorem|Lemma|Proof|Qed|Definition|Fixpoint|Inductive)\b",
    },
    ".s": _ASSEMBLY,
    ".asm": dict(reversed(_ASSEMBLY.items())),
    ".pro": {"prolog": r":-", "idl": r"(?i:^\s*(pro|endfor|endif)\b)"},
    ".fs": {"fsharp": r"^\s*(let|open|module)\b", "glsl": _C_LINE, "forth": r"^: "},
    ".sc": {"scala": r"^\s*(def|val|object)\b", "supercollider": r"SynthDef|\.ar\("},
    ".inc": {"php": r"<\?php|\$\w+", "cpp": _C_LINE, "nasm": _ASSEMBLY["nasm"]},
}
_HEADERS_OF = ("c", "cpp", "objective-c")
_CODE_LINE = re.compile(
    r"[;{}]\s*$|^\s*(?:[\w.$\[\]]+\s*(?:<-|[-+*/:]?=)\s*\S|[\w.]+\(.*\)\s*$|(?:end|return)\b[^.]*$"
    r"|(?:def|class|for|while|if|elif|else|try)\b.*:\s*$|import \w[\w.]*\s*$|#\s*include)"
)
_COMMENT_LINE = re.compile(r"\s*(#(?!\s*include)|//|/?\*|%|--|$)")
_CODE_LINE_SHARE = 0.4


def with_languages(
    submissions: Sequence[Submission], starter: Sequence[SourceFile], given: str | None
) -> tuple[list[Submission], list[SourceFile]]:
    """Set `language` where a name leaves it open. Neither names nor order change the choice."""
    files = {*starter, *(file for submission in submissions for file in submission.files)}
    files = {file for file in files if file.path and not file.language}
    by_suffix = defaultdict(list)
    for file in files:
        by_suffix[_suffix(file)].append(file)
    chosen: dict[SourceFile, str] = {}
    for suffix in _RIVALS.keys() & by_suffix.keys():
        own = by_suffix[suffix]
        chosen |= dict.fromkeys(own, _among_rivals(suffix, own, given))
    sizes: Counter[str] = Counter()
    for file in files:
        named = chosen.get(file) or _named(file)
        if named and lexer_named(named) and _suffix(file) != ".h":
            chosen[file] = named
            sizes[named] += len(file.text)
    for each in (*starter, *(file for submission in submissions for file in submission.files)):
        if each.language and lexer_for(each, None):
            sizes[each.language] += len(each.text)
    by_size = sorted(sizes, key=lambda language: (-sizes[language], language))
    headers = next((x for x in (given, *by_size) if x in _HEADERS_OF), "cpp")
    chosen |= dict.fromkeys(by_suffix[".h"], headers)
    chosen |= _of_plain_text([x for x in files if x not in chosen], submissions, by_size, given)

    def settled(file: SourceFile) -> SourceFile:
        is_new = file in chosen and chosen[file] != language_of(file.path)
        return replace(file, language=chosen[file]) if is_new else file

    everyone = [replace(each, files=tuple(map(settled, each.files))) for each in submissions]
    return everyone, [*map(settled, starter)]


def is_prose(file: SourceFile) -> bool:
    return lexer_for(file, None) is None and not _looks_like_code(file.text)


def _of_plain_text(
    files: Sequence[SourceFile],
    submissions: Sequence[Submission],
    by_size: Sequence[str],
    given: str | None,
) -> dict[SourceFile, str]:
    """Find the code among .txt files, and those of no known suffix."""
    files = [x for x in files if _suffix(x) == ".txt" or not language_of(x.path)]
    code = [file for file in files if _looks_like_code(file.text)]
    if given:
        alone = {each.files[0] for each in submissions if len(each.files) == 1}
        return dict.fromkeys([*code, *alone.intersection(files)], given)
    if not by_size:
        guess = guess_language(sorted(file.text for file in code))
        return dict.fromkeys(code, "python" if guess == PROSE else guess)
    guesses = {file: guess_language([file.text]) for file in code}
    return {file: guess if guess in by_size else by_size[0] for file, guess in guesses.items()}


def _among_rivals(suffix: str, files: Sequence[SourceFile], given: str | None) -> str:
    rivals = _RIVALS[suffix]
    lexer = lexer_named(given or PROSE)
    if given and lexer:
        claims = any(fnmatch(f"a{suffix}", pattern.lower()) for pattern in lexer.filenames)
        if claims or rivals.keys() & {*lexer.aliases}:
            return given

    def best(text: str) -> str:
        lines = [line[:200] for line in text.split("\n")]
        return max(rivals, key=lambda x: sum(bool(re.search(rivals[x], line)) for line in lines))

    votes = Counter(best(file.text) for file in files)
    return max(rivals, key=votes.__getitem__)


def _named(file: SourceFile) -> str | None:
    """Main.java.txt says its language too."""
    inner = file.path[: -len(".txt")] if _suffix(file) == ".txt" else ""
    is_code = "." in inner and _looks_like_code(file.text)
    return (language_of(inner) if is_code else None) or language_of(file.path)


def _suffix(file: SourceFile) -> str:
    return PurePosixPath(file.path).suffix.lower()


def _looks_like_code(text: str) -> bool:
    lines = [line[-200:] for line in text.split("\n") if not _COMMENT_LINE.match(line)]
    return sum(bool(_CODE_LINE.search(line)) for line in lines) > _CODE_LINE_SHARE * len(lines)
