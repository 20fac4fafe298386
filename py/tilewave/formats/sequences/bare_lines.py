"""Finds the records in text with no titles: one wrapped sequence, a list, or a table."""

import re
from collections import Counter
from itertools import groupby, pairwise

from tilewave.core.errors import InputError
from tilewave.formats.sequences.appearance import (
    BASES,
    NUCLEOTIDES,
    SAMPLED_LINES,
    SEQUENCE_HEADING,
    SHORTEST_PEPTIDE,
    SHORTEST_PRIMER,
    WORD_LETTER,
    looks_like_dna,
    looks_like_sequence,
)
from tilewave.formats.sequences.table import NOT_SEQUENCES, Entry, table_entries

_UNCLEAR = (
    "These lines could be one wrapped sequence, or several. Put a line such as '>name' above each "
    "sequence."
)
_TITLE = "The line {!r} looks like a title. Put '>' before each title."
# Programs wrap at the usual widths, and now and then at the others. Primers and peptides are
# narrower than all of them.
_USUAL_WIDTHS = {60, 70, 80}
_OTHER_WIDTHS = {40, 50, 64, 72, 75, 76, 90, 100, 120}
NARROWEST_WRAP, _WIDEST_WRAP = min(_OTHER_WIDTHS), max(_OTHER_WIDTHS)
_BLOCK, _LONGEST_TITLE = 10, 20

_NUMBERED = re.compile(r"(?:(\d{1,12})[.):]?\s*)?(.*?)(?:\s(\d{1,12}))?")
_ENDS = re.compile(r"5['′’]\s*-?|-?\s*3['′’]")
_THREE_LETTER_CODES = re.compile(r"(?:(?:[A-Z][a-z]{2})[ -]?){3,}")


def split_entries(text: str) -> list[Entry]:
    """Return the sequences in text. Where their boundaries cannot be told, refuse."""
    if "3'" in text or not text.isascii():
        text = _ENDS.sub("", text)
    rows = [line for line in text.split("\n") if not line.startswith(("#", "```"))]
    if rows and rows[0].strip() == "ORIGIN":
        del rows[0]
    lines = [line.strip() for line in rows]
    filled = list(filter(None, lines))
    if not filled:
        raise InputError(NOT_SEQUENCES)
    if joined := _numbered_by_position(filled):
        return [("", joined)]
    sample = filled[:SAMPLED_LINES]
    separator = max("\t;,|", key=lambda each: sum(each in line for line in sample))
    if 2 * sum(separator in line for line in sample) >= len(sample):
        return table_entries(rows, separator)
    if _has_names(sample):
        return table_entries(["\t".join(_name_and_letters(line)) for line in filled], "\t")
    if len(filled) > 1 and SEQUENCE_HEADING.fullmatch(filled[0]):
        lines.remove(filled.pop(0))
    *words, _ = filled[0].split()
    if words and min(map(len, words)) >= SHORTEST_PRIMER:
        # Too long for blocks: these spaces part columns, or stand for line ends.
        if len(filled) > 1:
            return table_entries(["\t".join(line.split()) for line in filled], "\t")
        lines = filled = filled[0].split()
    _require_no_words(*filled[:2])
    paragraphs = [list(group) for is_filled, group in groupby(lines, bool) if is_filled]
    if len(paragraphs) == len(filled) or _is_even(_widths(filled)):
        paragraphs = [filled]
    entries: list[Entry] = []
    for each in paragraphs:
        if _starts_with_name(each):
            raise InputError(_TITLE.format(each[0][:40]))
        entries += [("", letters) for letters in (["".join(each)] if _is_wrapped(each) else each)]
    return entries


def _widths(lines: list[str]) -> list[int]:
    return [len(line) - line.count(" ") for line in lines]


def _is_even(widths: list[int]) -> bool:
    return len(set(widths[:-1])) <= 1 and widths[-1] <= widths[0]


def _numbered_by_position(lines: list[str]) -> str | None:
    """Return the letters if the numbers beside or above the lines are positions in one sequence."""
    if not any(line[0].isdigit() or line[-1].isdigit() for line in lines[:2]):
        return None
    lettered = [" ".join(line.split()) for line in lines if not "".join(line.split()).isdigit()]
    parts = [match.groups("") for match in map(_NUMBERED.fullmatch, lettered) if match]
    letters = [middle.replace(" ", "") for _, middle, _ in parts]
    if not (joined := "".join(letters)).replace("*", "").isalpha():
        return None
    if len(parts) == 1:
        return None if _has_names([parts[0][1]]) else joined
    starts, ends = ([int(each[side]) for each in parts if each[side]] for side in (0, 2))
    widths = list(map(len, letters))
    has_starts = len(starts) == len(parts) and _step_by(starts, widths)
    # The last line often goes without its number.
    has_ends = len(ends) >= len(parts) - 1 and (
        _step_by(ends, widths[1:]) if len(ends) > 1 else ends == widths[:1]
    )
    has_ruler = len(lettered) < len(lines) and not starts and not ends
    return joined if has_starts or has_ends or has_ruler else None


def _step_by(numbers: list[int], widths: list[int]) -> bool:
    """Whether the numbers count letters. A long line may have been edited since it was numbered."""
    steps = (abs(after - before) for before, after in pairwise(numbers))
    return all(
        step == width or (step >= NARROWEST_WRAP and abs(step - width) <= step / 2)
        for step, width in zip(steps, widths, strict=False)
    )


def _is_wrapped(lines: list[str]) -> bool:
    """Whether the lines are one sequence, rather than one each."""
    widths = _widths(lines)
    if len(lines) == 1:
        return True
    is_in_blocks = all(len(block) == _BLOCK for block in lines[0].split()) and " " in lines[0]
    if _is_even(widths):
        verdict = is_in_blocks or _are_even_lines_wrapped(widths, bool(BASES.fullmatch(lines[0])))
    else:
        verdict = _are_ragged_lines_wrapped(widths)
    if verdict is None:
        raise InputError(_UNCLEAR)
    return verdict


def _are_even_lines_wrapped(widths: list[int], is_dna: bool) -> bool | None:
    """Judge lines that are all as wide, but for a narrower last one. None means unclear."""
    width, last = widths[0], widths[-1]
    if width in _USUAL_WIDTHS:
        return True
    if last == width:
        return None if width in _OTHER_WIDTHS else False
    if last < (SHORTEST_PRIMER if is_dna else SHORTEST_PEPTIDE) and 2 * last <= width:
        return True
    if width < NARROWEST_WRAP:
        is_round = width % _BLOCK == 0
        is_cut = last < 0.8 * width and len(widths) > (2 if is_round else 3)
        return None if is_cut or (is_round and len(widths) > 4) else False
    if len(widths) > 2:
        return True if width <= _WIDEST_WRAP else None
    return None if width <= _WIDEST_WRAP else False


def _are_ragged_lines_wrapped(widths: list[int]) -> bool | None:
    width, count = Counter(widths).most_common(1)[0]
    if width in _USUAL_WIDTHS | _OTHER_WIDTHS and count >= max(2, len(widths) / 2):
        # A selection may start within a line. Other short lines are edits, or ends of sequences.
        return True if widths[0] < width and _is_even(widths[1:]) else None
    # Text in a proportional font wraps at nearly one width.
    narrowest, widest = min(widths[:-1]), max(widths[:-1])
    is_nearly_even = max(NARROWEST_WRAP, 0.85 * widest) <= narrowest <= _WIDEST_WRAP
    return None if is_nearly_even and widths[-1] < 0.85 * narrowest else False


def _require_no_words(first: str, second: str = "") -> None:
    """Refuse a title, a name or prose that would pass for amino acids."""
    is_iupac = bool(NUCLEOTIDES.fullmatch(first))
    if _THREE_LETTER_CODES.fullmatch(first) and not is_iupac:
        raise InputError("These look like three-letter amino acid codes. Give one-letter codes.")
    is_prose = not is_iupac and not first.isupper() and not _is_even(list(map(len, first.split())))
    if is_prose and not second:
        raise InputError(NOT_SEQUENCES)
    is_full_line = len(first) == len(second) >= NARROWEST_WRAP
    if is_full_line or looks_like_dna(first) or BASES.fullmatch(first):
        return
    is_above_dna = not is_iupac and len(second) >= SHORTEST_PRIMER and BASES.fullmatch(second)
    if is_prose or is_above_dna or (second.isupper() and not first.isupper()):
        raise InputError(_TITLE.format(first[:40]))


def _starts_with_name(lines: list[str]) -> bool:
    """Whether the first line may be a name such as GFP, though its letters are all residues."""
    first, second, *_ = [*lines, ""]
    if " " in first and " " not in second and len(second) >= NARROWEST_WRAP:
        return not looks_like_dna(first)
    # A list of peptides may start with a short one too, but then has other short ones.
    below = lines[1:2] if len(second) >= NARROWEST_WRAP else lines[1::2]
    if not below or len(first) > min(_LONGEST_TITLE, min(map(len, below)) / 2):
        return False
    is_odd = len(second) >= NARROWEST_WRAP or WORD_LETTER.search(first) or BASES.fullmatch(second)
    return len(first) < SHORTEST_PEPTIDE or (bool(is_odd) and not looks_like_dna(first))


def _name_and_letters(line: str) -> tuple[str, str]:
    """Split a line at the space before its sequence, which may itself have spaces if it is DNA."""
    words = line.split()
    start = len(words) - 1
    while start > 1 and BASES.fullmatch(words[start - 1]) and len(words[start - 1]) > 2:
        start -= 1
    return " ".join(words[:start]).rstrip(":= "), "".join(words[start:])


def _has_names(lines: list[str]) -> bool:
    """Whether spaces part names from sequences, rather than blocks of letters from each other."""

    def is_named(line: str) -> bool:
        name, letters = _name_and_letters(line)
        if not name or not looks_like_sequence(letters):
            return False
        if not name.replace(" ", "").isalpha():
            return True
        if looks_like_dna(letters) and len(letters) >= SHORTEST_PRIMER:
            return not looks_like_dna(name) and not BASES.fullmatch(name)
        is_short_word = " " not in name and len(name) < len(letters) and len(lines) > 1
        is_block = BASES.fullmatch(name) or len(name.split()[0]) == _BLOCK >= len(letters)
        return not is_block and (name.isupper() != letters.isupper() or is_short_word)

    n_named = sum(map(is_named, lines))
    if n_named and any(" " not in line and looks_like_sequence(line) for line in lines):
        raise InputError(_UNCLEAR)
    return 2 * n_named >= len(lines)
