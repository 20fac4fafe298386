"""Finds the sequences in a table, and the names of its rows."""

import csv
import re

from tilewave.core.errors import InputError
from tilewave.formats.sequences.appearance import (
    NUCLEOTIDES,
    SAMPLED_LINES,
    SEQUENCE_HEADING,
    SHORTEST_PEPTIDE,
    SHORTEST_PRIMER,
    WORD_LETTER,
    looks_like_dna,
    looks_like_sequence,
)

# A name, which may be empty, and its letters as they were written.
Entry = tuple[str, str]

NOT_SEQUENCES = (
    "This is not FASTA, FASTQ or GenBank, nor a list of sequences. Convert it to one of them, or "
    "set the alphabet to 'text' to align it as it is."
)
_NAME_HEADING = re.compile(r"(?:.*[ _.-])?(?:name|id)", re.IGNORECASE)
_HEADING_WORD = re.compile(r"seq|peptide|primer|oligo|forward|reverse", re.IGNORECASE)
_BASE_RUN = re.compile(r"[ACGTU]{8}", re.IGNORECASE)


def table_entries(lines: list[str], separator: str) -> list[Entry]:
    """Return the cells of each column of sequences, named by their rows."""
    try:
        cells = ([cell.strip() for cell in row] for row in csv.reader(lines, delimiter=separator))
        rows = [row for row in cells if any(row)]
    except csv.Error as error:
        raise InputError(NOT_SEQUENCES) from error
    header, rows = _split_header(rows)
    n_columns = max(map(len, [header, *rows]))
    header, *rows = (row + [""] * (n_columns - len(row)) for row in [header, *rows])
    columns = _sequence_columns(header, rows[:SAMPLED_LINES])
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
    for index, row in enumerate(rows[:SAMPLED_LINES]):
        filled = list(filter(None, row))
        is_data = any(map(looks_like_sequence, filled))
        if len(filled) == 1 and not is_data:
            continue
        has_name = any(map(_NAME_HEADING.fullmatch, filled))
        has_sequence = any(map(_HEADING_WORD.search, filled[1:] or filled))
        has_either = has_name or has_sequence or SEQUENCE_HEADING.fullmatch(row[0])
        below = [each + [""] * len(row) for each in rows[index + 1 : index + SAMPLED_LINES]]
        columns = _sequence_columns([""] * len(row), below)
        is_unlike = columns and all(_is_heading(row[at], [x[at] for x in below]) for at in columns)
        if (has_name and has_sequence) or (has_either and not is_data) or is_unlike:
            return row, rows[index + 1 :]
        return [], rows[index:]
    raise InputError(NOT_SEQUENCES)


def _is_heading(cell: str, below: list[str]) -> bool:
    """Whether a cell is a word, unlike the sequences below. One that is merely odd is kept."""
    is_degenerate = len(cell) > SHORTEST_PEPTIDE and NUCLEOTIDES.fullmatch(cell)
    if not cell or is_degenerate or looks_like_dna(cell) or _BASE_RUN.search(cell):
        return False
    is_short = len(cell) < SHORTEST_PRIMER
    if all(map(looks_like_dna, filter(None, below))):
        return is_short or not looks_like_sequence(cell)
    if (cell.isupper() and cell.isalpha()) or re.search(r"[A-Z]{5}", cell):
        return is_short and bool(WORD_LETTER.search(cell))
    return is_short or not cell.isalpha()


def _sequence_columns(header: list[str], rows: list[list[str]]) -> list[int]:
    lengths, dna, headed = {}, [], []
    for at, title in enumerate(header):
        if not (cells := [row[at] for row in rows if row[at]]):
            continue
        is_headed = SEQUENCE_HEADING.fullmatch(title) and "seq" in title.lower()
        if is_headed and any(cell.replace(" ", "").rstrip("*").isalpha() for cell in cells):
            headed.append(at)
        if 2 * sum(map(looks_like_sequence, cells)) >= len(cells):
            lengths[at] = sum(map(len, cells)) / len(cells)
        if at in lengths and 2 * sum(map(looks_like_dna, cells)) > len(cells):
            dna.append(at)
    if headed:
        return headed
    # Short words in capitals are names.
    long = [at for at in lengths if lengths[at] >= SHORTEST_PRIMER]
    longest = sorted(lengths, key=lengths.__getitem__, reverse=True)[:1]
    return [at for at in long if at in dna] or long or dna or longest
