"""Made-up DNA, and what a list of changes does to it."""

import random

import tilewave


def invented(length, seed):
    return "".join(random.Random(seed).choices("ACGT", k=length))


def other_base(base):
    return "CGTA"["ACGT".index(base)]


def substituted(letters, *positions):
    """Change the bases at these positions, which count from 1."""
    return "".join(other_base(b) if at in positions else b for at, b in enumerate(letters, 1))


def changes(query, target, **options):
    """Return the table's rows."""
    table = tilewave.align(query, target, backend="cpu", **options).changes()
    return list(table.itertuples(index=False))


def applied(rows, target):
    for row in reversed(rows):
        ref, alt = row.ref.strip("-"), row.alt.strip("-")
        start = row.position - bool(ref)
        assert target[start : start + len(ref)] == ref
        target = target[:start] + alt + target[start + len(ref) :]
    return target
