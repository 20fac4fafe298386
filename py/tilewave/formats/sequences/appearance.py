"""Whether a line or a cell that has no title looks like DNA, a peptide or a heading."""

import re

SHORTEST_PRIMER, SHORTEST_PEPTIDE = 12, 5
# This many lines show how a text is laid out.
SAMPLED_LINES = 200

BASES = re.compile(r"[ACGTUNX\s]+", re.IGNORECASE)
NUCLEOTIDES = re.compile(r"[ACGTUNXRYKMSWBDHV\s]+", re.IGNORECASE)
SEQUENCE_HEADING = re.compile(
    r"(?:\w+[ _.-])?(?:seq|sequence|peptide|primer|oligo)s?(?:[ _]*[(\[].*)?", re.IGNORECASE
)
# Common in words, and rare in proteins.
WORD_LETTER = re.compile(r"[BJOUZ]", re.IGNORECASE)


def looks_like_dna(cell: str) -> bool:
    letters = cell.upper().replace(" ", "")
    # Short words such as "back" and "count" are mostly bases too.
    share = 1 if len(letters) < SHORTEST_PRIMER else 0.5 if NUCLEOTIDES.fullmatch(cell) else 0.8
    n_bases = sum(map(letters.count, "ACGTUN"))
    return len(letters) >= 4 and n_bases >= share * len(letters) and not letters[-1].isdigit()


def looks_like_sequence(cell: str) -> bool:
    is_peptide = len(cell) >= SHORTEST_PEPTIDE and cell.isupper() and cell.rstrip("*").isalpha()
    return (is_peptide or looks_like_dna(cell)) and not SEQUENCE_HEADING.fullmatch(cell)
