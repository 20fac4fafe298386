"""Turns what a Python caller passes as sequences into records."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from tilewave.core.errors import InputError
from tilewave.core.sequences import Record
from tilewave.formats.sequences.records import (
    make_record,
    parse_sequences,
    read_sequences,
    says_circular,
)
from tilewave.host.files import from_path

_FILE_NAME = re.compile(
    r"[^\n>@]{1,4096}\.(f[a-z]{1,4}|gb[a-z]{0,2}|gz|txt|seq|[ct]sv|pep|pir)", re.IGNORECASE
)
_PHRED_OFFSET, _MAX_PHRED = 33, 93


def as_records(sequences: Any, role: str, alphabet: str | None) -> list[Record]:
    """Return the records. Those without a name are called after their `role`."""
    if isinstance(sequences, os.PathLike):
        return read_sequences(from_path(sequences), alphabet)
    if isinstance(sequences, str):
        if alphabet != "text" and _FILE_NAME.fullmatch(sequences):
            raise InputError(f"A string is taken as letters. For a file, pass Path({sequences!r}).")
        return parse_sequences(sequences, role, alphabet)
    if isinstance(sequences, Mapping):
        return [
            replace(_record(each, role, alphabet), name=str(name))
            for name, each in sequences.items()
        ]
    if _is_biopython(sequences) or not isinstance(sequences, Iterable):
        return [_record(sequences, role, alphabet)]
    return [_record(each, f"{role}_{number}", alphabet) for number, each in enumerate(sequences, 1)]


def _is_biopython(sequence: Any) -> bool:
    return hasattr(sequence, "reverse_complement")


def _record(sequence: Any, name: str, alphabet: str | None) -> Record:
    if not (isinstance(sequence, str) or _is_biopython(sequence)):
        raise InputError(
            f"{name} must be letters, not {type(sequence).__name__}. Pass a string, Biopython "
            "records, a list or a mapping of those, or one pathlib.Path."
        )
    if not hasattr(sequence, "seq"):
        return make_record(name, str(sequence), alphabet)
    record = make_record(sequence.id, str(sequence.seq or ""), alphabet)
    notes = sequence.annotations
    molecule = str(notes.get("molecule_type"))
    record = replace(
        record,
        is_circular=notes.get("topology") == "circular" or says_circular(sequence.description),
        stated_alphabet="dna" if "NA" in molecule else "protein" if molecule == "protein" else None,
    )
    if scores := sequence.letter_annotations.get("phred_quality"):
        quality = bytes(min(int(score), _MAX_PHRED) + _PHRED_OFFSET for score in scores)
        return replace(record, quality=quality.decode())
    return record
