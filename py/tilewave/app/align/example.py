"""Two simulated strains of one genome, for trying the page."""

import numpy as np

from tilewave.core.sequences import Record, reverse_complement

EXAMPLE_NAME = "Simulated example"
# The stretches before and after the inversion, the inversion itself, and the repeat.
EXAMPLE_ALIGNMENTS = 4
_SEED = 0
_BASES = list("ACGT")


def example_pair() -> tuple[Record, Record]:
    """Return a query with an inversion, a repeat and scattered mutations, and its target."""
    random = np.random.default_rng(_SEED)

    def invented(length: int) -> str:
        return "".join(random.choice(_BASES, length))

    def mutated(letters: str) -> str:
        changed = list(letters)
        for place in np.flatnonzero(random.random(len(letters)) < 0.06):
            substitution, insertion = invented(1), changed[place] + invented(3)
            changed[place] = random.choice([substitution, insertion, ""], p=[0.86, 0.06, 0.08])
        return "".join(changed)

    # A shorter inversion would be bridged by one alignment of both flanks.
    first, inverted, last = invented(520), invented(960), invented(320)
    repeat = first[120:380]
    query = mutated(first + reverse_complement(inverted) + last + repeat)
    return (
        Record("strain_B", query, "with an inversion and a repeat", source=EXAMPLE_NAME),
        Record("strain_A", first + inverted + last, "random DNA", source=EXAMPLE_NAME),
    )
