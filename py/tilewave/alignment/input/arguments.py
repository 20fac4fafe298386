"""Turns what a Python caller passes as sequences into records."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from tilewave.core.errors import InputError
from tilewave.core.sequences import MAX_PHRED, PHRED_OFFSET, Feature, Part, Record
from tilewave.formats.sequences.abif import record_of_tags
from tilewave.formats.sequences.features import make_feature
from tilewave.formats.sequences.records import make_record, parse_sequences, read_files
from tilewave.formats.sequences.titles import says_circular
from tilewave.host.files import from_path

_FILE_NAME = re.compile(
    r"[^\n>@]{1,4096}\.(f[a-z]{1,4}|gb[a-z]{0,2}|gz|txt|seq|[ct]sv|pep|pir|ab1|dna|embl)",
    re.IGNORECASE,
)
_UNTITLED = "<unknown description>"


def as_records(sequences: Any, role: str, alphabet: str | None) -> Sequence[Record]:
    """Return the records. Those without a name are called after their `role`."""
    if isinstance(sequences, os.PathLike):
        sequences = [sequences]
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
    listed = list(sequences)
    if listed and all(isinstance(each, os.PathLike) for each in listed):
        return read_files(list(map(from_path, listed)), alphabet)
    return [_record(each, f"{role}_{number}", alphabet) for number, each in enumerate(listed, 1)]


def _is_biopython(sequence: Any) -> bool:
    return hasattr(sequence, "reverse_complement")


def _record(sequence: Any, name: str, alphabet: str | None) -> Record:
    if not (isinstance(sequence, str) or _is_biopython(sequence)):
        raise InputError(
            f"{name} must be letters, not {type(sequence).__name__}. Pass a string, Biopython "
            "records, a list or a mapping of those, or a pathlib.Path or a list of them."
        )
    if not hasattr(sequence, "seq"):
        return make_record(name, str(sequence), alphabet)
    record = make_record(sequence.id, str(sequence.seq or ""), alphabet)
    notes = sequence.annotations
    if notes.get("abif_raw", {}).get("PBAS2") == record.letters.encode():
        return record_of_tags(notes["abif_raw"], record.name, "")
    molecule = str(notes.get("molecule_type"))
    record = replace(
        record,
        is_circular=notes.get("topology") == "circular" or says_circular(sequence.description),
        stated_alphabet="dna" if "NA" in molecule else "protein" if molecule == "protein" else None,
        description=sequence.description.removeprefix(sequence.id).strip().removeprefix(_UNTITLED),
        features=list(map(_feature, sequence.features)),
    )
    if scores := sequence.letter_annotations.get("phred_quality"):
        quality = bytes(min(int(score), MAX_PHRED) + PHRED_OFFSET for score in scores)
        return replace(record, quality=quality.decode())
    return record


def _feature(given: Any) -> Feature:
    places = given.location.parts if given.location else []
    try:
        parts = [Part(int(each.start), int(each.end), each.strand or 1) for each in places]
    except TypeError:
        parts = []
    if any(each.ref for each in places):
        parts = []
    is_open = (
        bool(parts) and str(places[0].start if parts[0].strand > 0 else places[0].end)[0] in "<>"
    )
    qualifiers = {
        key: list(map(str, values if isinstance(values, list) else [values]))
        for key, values in given.qualifiers.items()
    }
    return make_feature(given.type, parts, qualifiers, has_start=not is_open)
