"""A named sequence, as the readers give it and the Align job takes it."""

from dataclasses import dataclass, field

# "translated" is DNA on one side and protein on the other.
ALPHABETS = ("dna", "protein", "translated", "text")

# A set of bases is four bits, for A, C, G and T. This has each set's IUPAC code.
IUPAC_CODES = "-ACMGRSVTWYHKDBN"
# For `bytes.translate`: each letter's set of bases. A masker's X is N, and U is T.
BASE_SETS = bytes(
    max(IUPAC_CODES.find({"U": "T", "X": "N"}.get(letter, letter)), 0)
    for letter in map(chr, range(256))
)

_COMPLEMENTS = str.maketrans("ACGTURYKMBVDH", "TGCAAYRMKVBHD")


@dataclass(frozen=True, slots=True)
class Record:
    """`letters` are upper case with no spaces, unless they are text.

    `quality` has a FASTQ character for each letter. `source` is the file's name, for messages.
    `is_circular` and `stated_alphabet` are what the file's name, format or title says of it.
    """

    name: str
    letters: str = field(repr=False)
    description: str = ""
    quality: str | None = field(default=None, repr=False)
    source: str = field(default="", compare=False)
    is_circular: bool = False
    stated_alphabet: str | None = field(default=None, compare=False)


def reverse_complement(letters: str) -> str:
    """Return the other strand of upper-case IUPAC nucleotides."""
    return letters.translate(_COMPLEMENTS)[::-1]
