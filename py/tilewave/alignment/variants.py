"""The forms in which each query is searched, and how a path in one lies on the query as given.

The engines know only that a query has numbered variants. Here they are its two strands.
"""

from dataclasses import dataclass

from tilewave.alignment.exact.records import Costs
from tilewave.alignment.exact.sequences import EncodedSequences, Sequences
from tilewave.alignment.input.alphabets import DNA
from tilewave.alignment.scoring.scores import Scoring
from tilewave.core.errors import InputError
from tilewave.core.sequences import reverse_complement

_SIGNS = {"both": "+-", "plus": "+", "minus": "-"}
_COMPLEMENT_CODES = bytes(
    [0, *(DNA.letters.index(reverse_complement(letter)) + 1 for letter in DNA.letters)]
).ljust(256, b"\0")


@dataclass(frozen=True)
class QueryVariants:
    """`strands` has "+" or "-" for each variant. The earlier one wins a tie."""

    strands: str

    @classmethod
    def choose(cls, scoring: Scoring, strand: str) -> "QueryVariants":
        """Translated DNA has its strands in its reading frames."""
        alphabet = scoring.alphabet
        if alphabet != "dna" and strand == "minus" and not scoring.translated:
            raise InputError(f"Only DNA has a minus strand, and this is {alphabet}. Choose 'plus'.")
        return cls(_SIGNS[strand] if alphabet == "dna" else "+")

    def __len__(self) -> int:
        return len(self.strands)

    def tokens(self, queries: Sequences, costs: Costs) -> list[Sequences]:
        """Return each variant of the queries."""
        return [queries if sign == "+" else _other_strand(queries, costs) for sign in self.strands]

    def span_in(self, variant: int, span: range, query_length: int) -> range:
        """Return where a span of the query's forward strand lies in a variant."""
        return self.locate(variant, span, query_length)[1]

    def locate(self, variant: int, span: range, query_length: int) -> tuple[str, range]:
        """Return the strand of a variant's span, and its place on the query's forward strand."""
        strand = self.strands[variant]
        start = (span.start if strand == "+" else -span.stop) % query_length
        return strand, range(start, start + len(span))


def _other_strand(queries: Sequences, costs: Costs) -> Sequences:
    return EncodedSequences([each.translate(_COMPLEMENT_CODES)[::-1] for each in queries], costs)
