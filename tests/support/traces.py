"""Writes made-up Sanger traces and SnapGene files."""

import struct

import numpy as np
from Bio.Data.IUPACData import ambiguous_dna_values

STEP = 12


def abif_bytes(letters, *, quality=50, noisy_ends=0, poor=(), seed=0):
    """An ambiguity code is a peak of each base, called as the first. `poor` calls score 8."""
    random = np.random.default_rng(seed)
    junk = ["".join(random.choice(list("ACGT"), noisy_ends)) for _ in range(2)]
    letters = junk[0] + letters + junk[1]
    peaks = STEP * np.arange(1, len(letters) + 1)
    spikes = np.zeros((4, peaks[-1] + STEP))
    qualities = np.full(len(letters), quality, np.uint8)
    for at, letter in enumerate(letters):
        spikes[:, peaks[at]] = random.uniform(0, 50, 4)
        if not noisy_ends <= at < len(letters) - noisy_ends:
            spikes[:, peaks[at]] = random.uniform(300, 900, 4)
            qualities[at] = min(quality, 4)
        for base, height in zip(ambiguous_dna_values[letter], (900, 600), strict=False):
            spikes["GATC".index(base), peaks[at]] = height * random.uniform(0.85, 1.15)
    qualities[[noisy_ends + at for at in poor]] = min(quality, 8)
    bell = np.exp(-((np.arange(-STEP, STEP + 1) / 3.5) ** 2))
    channels = [np.convolve(row, bell, "same").astype(">i2").tobytes() for row in spikes]
    calls = "".join(ambiguous_dna_values[letter][0] for letter in letters).encode()
    tags = [(b"DATA", 9 + at, 4, 2, channel) for at, channel in enumerate(channels)]
    tags += [
        (b"FWO_", 1, 2, 1, b"GATC"),
        (b"PBAS", 2, 2, 1, calls),
        (b"PCON", 2, 2, 1, qualities.tobytes()),
        (b"PLOC", 2, 4, 2, peaks.astype(">i2").tobytes()),
        (b"SMPL", 1, 18, 1, b"\x06well 1"),
    ]
    body, directory = b"", b""
    for name, number, kind, width, data in tags:
        place = data if len(data) <= 4 else struct.pack(">I", 128 + len(body))
        entry = (name, number, kind, width, len(data) // width, len(data), place)
        directory += struct.pack(">4sIHHII4s4x", *entry)
        body += data
    root = (b"tdir", 1, 1023, 28, len(tags), len(directory), 128 + len(body))
    return (b"ABIF\0e" + struct.pack(">4sIHHIII", *root)).ljust(128, b"\0") + body + directory


def snapgene_bytes(letters, features_xml):
    packets = [
        (9, b"SnapGene\0\1\0\x0f\0\x13"),
        (0, b"\x01" + letters.lower().encode()),
        (10, f"<Features>{features_xml}</Features>".encode()),
    ]
    return b"".join(struct.pack(">BI", kind, len(data)) + data for kind, data in packets)
