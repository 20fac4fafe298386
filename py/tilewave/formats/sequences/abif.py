"""Reads a Sanger trace in Applied Biosystems' format (.ab1): a directory of tagged arrays."""

import struct
from collections.abc import Mapping
from typing import Any

import numpy as np

from tilewave.core.errors import InputError
from tilewave.core.sequences import BASE_SETS, Record
from tilewave.formats.sequences.peaks import clean_read
from tilewave.formats.text import decode

MAX_BASES = 20_000
MAX_SAMPLES = 1 << 16

# A tag's name and number, its elements' type and size, their count, its size, and where it is.
_ENTRY = struct.Struct(">4sIHHII4s4x")
_DIRECTORY_AT = 6
_MAX_ENTRIES = 10_000
_CHANNELS = ("DATA9", "DATA10", "DATA11", "DATA12")
_NUMBERS = {"PLOC1": ">u2", "PLOC2": ">u2"} | dict.fromkeys(_CHANNELS, ">i2")
_TEXTS = ("PBAS1", "PBAS2", "PCON1", "PCON2", "FWO_1", "SMPL1")
_PASCAL_STRING = 18
_DAMAGED = "The trace is cut short or damaged. Download or copy it again."


def is_abif(data: bytes) -> bool:
    # A peptide may start with these letters too, but has no version number after them.
    return data.startswith(b"ABIF\0")


def read_abif(data: bytes, name: str, source: str) -> Record:
    try:
        tags = _read_tags(data)
    except (struct.error, ValueError) as error:
        raise InputError(_DAMAGED) from error
    return record_of_tags(tags, name, source)


def record_of_tags(tags: Mapping[str, Any], name: str, source: str) -> Record:
    """Return the trimmed read. The tags are named, and hold what they do, as in Biopython."""
    # The second of each is the base caller's own, and the first may have been edited.
    version = "2" if "PBAS2" in tags else "1"
    calls = tags.get(f"PBAS{version}", b"").upper()
    if not calls:
        raise InputError("This trace has no base calls. Give the .ab1 file of a sequencing run.")
    order, channels = tags.get("FWO_1", b""), [tags.get(tag, ()) for tag in _CHANNELS]
    if len(calls) > MAX_BASES or len(channels[0]) > MAX_SAMPLES:
        raise InputError(
            f"This trace has more than {MAX_BASES:,} bases or {MAX_SAMPLES:,} samples, which no "
            "Sanger read has. Save its sequence as FASTA."
        )
    peaks = np.array(tags.get(f"PLOC{version}", ()), np.intp, ndmin=1) % MAX_SAMPLES
    quality = np.frombuffer(tags.get(f"PCON{version}") or bytes(len(calls)), np.uint8)
    if (
        sorted(order) != list(b"ACGT")
        or len(set(map(len, channels))) > 1
        or not len(calls) == len(peaks) == len(quality)
        or not len(channels[0])
        or 0 in calls.translate(BASE_SETS)
    ):
        raise InputError(_DAMAGED)
    signal = np.array([channels[order.index(base)] for base in b"ACGT"], np.int16)
    trace, qualities = clean_read(calls, quality, signal, np.minimum(peaks, signal.shape[1] - 1))
    letters = trace.calls[trace.kept.start : trace.kept.stop]
    sample = tags.get("SMPL1")
    description = " ".join(decode(sample).split()) if isinstance(sample, bytes) else ""
    return Record(name, letters, description, qualities, source, False, "dna", trace=trace)


def _read_tags(data: bytes) -> dict[str, Any]:
    *_, n_entries, _, where = _ENTRY.unpack_from(data, _DIRECTORY_AT)
    if n_entries > _MAX_ENTRIES:
        raise ValueError("The directory is too long.")
    tags: dict[str, Any] = {}
    for index in range(n_entries):
        entry = _ENTRY.unpack_from(data, int.from_bytes(where) + index * _ENTRY.size)
        name, number, kind, _, _, size, place = entry
        tag = f"{name.decode('latin-1')}{number}"
        if tag in tags or not (tag in _NUMBERS or tag in _TEXTS):
            continue
        # Up to four bytes stand in place of their address.
        content = place[:size] if size <= len(place) else data[int.from_bytes(place) :][:size]
        if len(content) < size:
            raise ValueError("The tag lies past the end.")
        if tag in _NUMBERS:
            tags[tag] = np.frombuffer(content, _NUMBERS[tag])
        else:
            tags[tag] = (
                content[1:]
                if kind == _PASCAL_STRING
                else content.removesuffix(b"\0" * (tag == "SMPL1"))
            )
    return tags
