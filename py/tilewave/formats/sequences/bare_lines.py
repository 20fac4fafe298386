"""Finds the records in text with no titles: one wrapped sequence, a list, or a table."""

import csv
import re
from collections import Counter
from itertools import groupby, pairwise

from tilewave.core.errors import InputError

# A name, which may be empty, and its letters as they were written.
Entry = tuple[str, str]

NOT_SEQUENCES = (
    "This is not FASTA, FASTQ or GenBank, nor a list of sequences. Convert it to one of them, or "
    "set the alphabet to 'text' to align it as it is."
)
_UNCLEAR = (
    "These lines could be one wrapped sequence, or several. Put a line such as '>name' above each "
    "sequence."
)
# Programs wrap at the usual widths, and now and then at the others. Primers and peptides are
# narrower than all of them.
_USUAL_WIDTHS = {60, 70, 80}
_OTHER_WIDTHS = {40, 50, 64, 72, 75, 76, 90, 100, 120}
NARROWEST_WRAP, _WIDEST_WRAP = min(_OTHER_WIDTHS), max(_OTHER_WIDTHS)
_SHORTEST_PRIMER, _SHORTEST_PEPTIDE = 12, 5
_BLOCK, _LONGEST_TITLE = 10, 20
_SAMPLED_LINES = 200

_NUMBERED = re.compile(r"(?:(\d{1,12})[.):]?\s*)?(.*?)(?:\s(\d{1,12}))?")
_ENDS = re.compile(r"5['′’]\s*-?|-?\s*3['′’]")
_BASES = re.compile(r"[ACGTUNX\s]+", re.IGNORECASE)
_NUCLEOTIDES = re.compile(r"[ACGTUNXRYKMSWBDHV\s]+", re.IGNORECASE)
_SEQUENCE_HEADING = re.compile(
    r"(?:\w+[ _.-])?(?:seq|sequence|peptide|primer|oligo)s?(?:[ _]*[(\[].*)?", re.IGNORECASE
)
_NAME_HEADING = re.compile(r"(?:.*[ _.-])?(?:name|id)", re.IGNORECASE)
_HEADING_WORD = re.compile(r"seq|peptide|primer|oligo|forward|reverse", re.IGNORECASE)
# Common in words, and rare in proteins.
_WORD_LETTER = re.compile(r"[BJOUZ]", re.IGNORECASE)
_BASE_RUN = re.compile(r"[ACGTU]{8}", re.IGNORECASE)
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
    sample = filled[:_SAMPLED_LINES]
    if separator := _separator(sample):
        return _table(rows, separator)
    if _has_names(sample):
        return _table(["\t".join(_name_and_letters(line)) for line in filled], "\t")
    if len(filled) > 1 and _SEQUENCE_HEADING.fullmatch(filled[0]):
        lines.remove(filled.pop(0))
    *words, _ = filled[0].split()
    if words and min(map(len, words)) >= _SHORTEST_PRIMER:
        # Too long for blocks: these spaces part columns, or stand for line ends.
        if len(filled) > 1:
            return _table(["\t".join(line.split()) for line in filled], "\t")
        lines = filled = filled[0].split()
    _require_no_words(*filled[:2])
    paragraphs = [list(group) for is_filled, group in groupby(lines, bool) if is_filled]
    if len(paragraphs) == len(filled) or _is_even(_widths(filled)):
        paragraphs = [filled]
    for each in paragraphs:
        if _starts_with_name(each):
            raise _title_error(each[0])
    return [
        ("", letters)
        for each in paragraphs
        for letters in (["".join(each)] if _is_wrapped(each) else each)
    ]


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
        verdict = is_in_blocks or _judge_even(widths, bool(_BASES.fullmatch(lines[0])))
    else:
        verdict = _judge_ragged(widths)
    if verdict is None:
        raise InputError(_UNCLEAR)
    return verdict


def _judge_even(widths: list[int], is_dna: bool) -> bool | None:
    """Judge lines that are all as wide, but for a last one that may be narrower."""
    width, last = widths[0], widths[-1]
    if width in _USUAL_WIDTHS:
        return True
    if last == width:
        return None if width in _OTHER_WIDTHS else False
    if last < (_SHORTEST_PRIMER if is_dna else _SHORTEST_PEPTIDE) and 2 * last <= width:
        return True
    if width < NARROWEST_WRAP:
        is_round = width % _BLOCK == 0
        is_cut = last < 0.8 * width and len(widths) > (2 if is_round else 3)
        return None if is_cut or (is_round and len(widths) > 4) else False
    if len(widths) > 2:
        return True if width <= _WIDEST_WRAP else None
    return None if width <= _WIDEST_WRAP else False


def _judge_ragged(widths: list[int]) -> bool | None:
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
    is_iupac = bool(_NUCLEOTIDES.fullmatch(first))
    if _THREE_LETTER_CODES.fullmatch(first) and not is_iupac:
        raise InputError("These look like three-letter amino acid codes. Give one-letter codes.")
    is_prose = not is_iupac and not first.isupper() and not _is_even(list(map(len, first.split())))
    if is_prose and not second:
        raise InputError(NOT_SEQUENCES)
    is_full_line = len(first) == len(second) >= NARROWEST_WRAP
    if is_full_line or _looks_like_dna(first) or _BASES.fullmatch(first):
        return
    is_above_dna = not is_iupac and len(second) >= _SHORTEST_PRIMER and _BASES.fullmatch(second)
    if is_prose or is_above_dna or (second.isupper() and not first.isupper()):
        raise _title_error(first)


def _starts_with_name(lines: list[str]) -> bool:
    """Whether the first line may be a name such as GFP, though its letters are all residues."""
    first, second, *_ = [*lines, ""]
    if " " in first and " " not in second and len(second) >= NARROWEST_WRAP:
        return not _looks_like_dna(first)
    # A list of peptides may start with a short one too, but then has other short ones.
    below = lines[1:2] if len(second) >= NARROWEST_WRAP else lines[1::2]
    if not below or len(first) > min(_LONGEST_TITLE, min(map(len, below)) / 2):
        return False
    is_odd = len(second) >= NARROWEST_WRAP or _WORD_LETTER.search(first) or _BASES.fullmatch(second)
    return len(first) < _SHORTEST_PEPTIDE or (bool(is_odd) and not _looks_like_dna(first))


def _title_error(line: str) -> InputError:
    return InputError(f"The line {line[:40]!r} looks like a title. Put '>' before each title.")


def _looks_like_dna(cell: str) -> bool:
    letters = cell.upper().replace(" ", "")
    # Short words such as "back" and "count" are mostly bases too.
    share = 1 if len(letters) < _SHORTEST_PRIMER else 0.5 if _NUCLEOTIDES.fullmatch(cell) else 0.8
    n_bases = sum(map(letters.count, "ACGTUN"))
    return len(letters) >= 4 and n_bases >= share * len(letters) and not letters[-1].isdigit()


def _looks_like_sequence(cell: str) -> bool:
    is_peptide = len(cell) >= _SHORTEST_PEPTIDE and cell.isupper() and cell.rstrip("*").isalpha()
    return (is_peptide or _looks_like_dna(cell)) and not _SEQUENCE_HEADING.fullmatch(cell)


def _separator(lines: list[str]) -> str | None:
    counts = {each: sum(each in line for line in lines) for each in "\t;,|"}
    best = max(counts, key=counts.__getitem__)
    return best if 2 * counts[best] >= len(lines) else None


def _name_and_letters(line: str) -> tuple[str, str]:
    """Split a line at the space before its sequence, which may itself have spaces if it is DNA."""
    words = line.split()
    start = len(words) - 1
    while start > 1 and _BASES.fullmatch(words[start - 1]) and len(words[start - 1]) > 2:
        start -= 1
    return " ".join(words[:start]).rstrip(":= "), "".join(words[start:])


def _has_names(lines: list[str]) -> bool:
    """Whether spaces part names from sequences, rather than blocks of letters from each other."""

    def is_named(line: str) -> bool:
        name, letters = _name_and_letters(line)
        if not name or not _looks_like_sequence(letters):
            return False
        if not name.replace(" ", "").isalpha():
            return True
        if _looks_like_dna(letters) and len(letters) >= _SHORTEST_PRIMER:
            return not _looks_like_dna(name) and not _BASES.fullmatch(name)
        is_short_word = " " not in name and len(name) < len(letters) and len(lines) > 1
        is_block = _BASES.fullmatch(name) or len(name.split()[0]) == _BLOCK >= len(letters)
        return not is_block and (name.isupper() != letters.isupper() or is_short_word)

    n_named = sum(map(is_named, lines))
    if n_named and any(" " not in line and _looks_like_sequence(line) for line in lines):
        raise InputError(_UNCLEAR)
    return 2 * n_named >= len(lines)


def _table(lines: list[str], separator: str) -> list[Entry]:
    """Return the cells of each column of sequences, named by their rows."""
    try:
        cells = ([cell.strip() for cell in row] for row in csv.reader(lines, delimiter=separator))
        rows = [row for row in cells if any(row)]
    except csv.Error as error:
        raise InputError(NOT_SEQUENCES) from error
    header, rows = _split_header(rows)
    n_columns = max(map(len, [header, *rows]))
    header, *rows = (row + [""] * (n_columns - len(row)) for row in [header, *rows])
    columns = _sequence_columns(header, rows[:_SAMPLED_LINES])
    if not columns:
        raise InputError(NOT_SEQUENCES)
    others = [at for at in range(n_columns) if at not in columns and any(row[at] for row in rows)]
    names = [at for at in others if _NAME_HEADING.fullmatch(header[at])] or others
    entries = []
    for row in rows:
        name = row[names[0]] if names else ""
        for number, column in enumerate(columns, 1):
            part = f" {header[column] or number}" if name and len(columns) > 1 else ""
            if row[column] or len(columns) == 1:
                entries.append(("_".join((name + part).split()), row[column]))
    return entries


def _split_header(rows: list[list[str]]) -> tuple[list[str], list[list[str]]]:
    """Return the header, if there is one, and the rows below. Titles may come before either."""
    for index, row in enumerate(rows[:_SAMPLED_LINES]):
        filled = list(filter(None, row))
        is_data = any(map(_looks_like_sequence, filled))
        if len(filled) == 1 and not is_data:
            continue
        names_a_column = any(map(_NAME_HEADING.fullmatch, filled))
        names_sequences = any(_HEADING_WORD.search(cell) for cell in filled[1:] or filled)
        if (names_a_column and names_sequences) or (
            not is_data
            and (names_a_column or names_sequences or _SEQUENCE_HEADING.fullmatch(row[0]))
        ):
            return row, rows[index + 1 :]
        below = [each + [""] * len(row) for each in rows[index + 1 : index + _SAMPLED_LINES]]
        columns = _sequence_columns([""] * len(row), below)
        if columns and all(_is_heading(row[at], [each[at] for each in below]) for at in columns):
            return row, rows[index + 1 :]
        return [], rows[index:]
    raise InputError(NOT_SEQUENCES)


def _is_heading(cell: str, below: list[str]) -> bool:
    """Whether a cell is a word, unlike the sequences below. One that is merely odd is kept."""
    is_degenerate = len(cell) > _SHORTEST_PEPTIDE and _NUCLEOTIDES.fullmatch(cell)
    if not cell or is_degenerate or _looks_like_dna(cell) or _BASE_RUN.search(cell):
        return False
    is_short = len(cell) < _SHORTEST_PRIMER
    if all(map(_looks_like_dna, filter(None, below))):
        return is_short or not _looks_like_sequence(cell)
    if (cell.isupper() and cell.isalpha()) or re.search(r"[A-Z]{5}", cell):
        return is_short and bool(_WORD_LETTER.search(cell))
    return is_short or not cell.isalpha()


def _sequence_columns(header: list[str], rows: list[list[str]]) -> list[int]:
    lengths, dna, headed = {}, [], []
    for at, title in enumerate(header):
        if not (cells := [row[at] for row in rows if row[at]]):
            continue
        is_headed = _SEQUENCE_HEADING.fullmatch(title) and "seq" in title.lower()
        if is_headed and any(cell.replace(" ", "").rstrip("*").isalpha() for cell in cells):
            headed.append(at)
        if 2 * sum(map(_looks_like_sequence, cells)) >= len(cells):
            lengths[at] = sum(map(len, cells)) / len(cells)
        if at in lengths and 2 * sum(map(_looks_like_dna, cells)) > len(cells):
            dna.append(at)
    if headed:
        return headed
    # Short words in capitals are names.
    long = [at for at in lengths if lengths[at] >= _SHORTEST_PRIMER]
    longest = sorted(lengths, key=lengths.__getitem__, reverse=True)[:1]
    return [at for at in long if at in dna] or long or dna or longest
