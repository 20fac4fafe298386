"""The title lines of FASTA and FASTQ, and the limit on their number."""

import re

from tilewave.core.errors import InputError

MAX_RECORDS = 2_000_000

_CIRCULAR = re.compile(r"\b(?:circular ?= ?(?:true|yes|y)|topology ?= ?circular)\b", re.I)


def split_title(title: str, unnamed: str, place: int) -> tuple[str, str]:
    """Return the name and the description of the record at this place in its file."""
    words = title.strip().split(None, 1) or [f"{unnamed}_{place + 1}"]
    return words[0], words[1] if len(words) > 1 else ""


def says_circular(title: str) -> bool:
    """Whether a title marks a circular molecule, as assemblers and NCBI do."""
    return "=" in title and bool(_CIRCULAR.search(title))


def require_count(n_records: int) -> None:
    if n_records > MAX_RECORDS:
        raise InputError(f"This holds more than {MAX_RECORDS:,} records. Split it into parts.")


def text_of(data: bytes) -> str:
    """Spell bytes that are UTF-8 by now. A message may cut them within a character."""
    return data.decode("utf-8", "replace")
