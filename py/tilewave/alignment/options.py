"""What an Align run is asked to do."""

from dataclasses import dataclass
from numbers import Integral, Real

from tilewave.alignment.exact.records import ALL, SearchOptions
from tilewave.core.errors import InputError, require_choice
from tilewave.core.genetic_codes import genetic_code
from tilewave.core.sequences import ALPHABETS
from tilewave.host.files import UserFile

SCHEMES = ("exact", "classic")
STRANDS = ("both", "plus", "minus")
TOPOLOGIES = ("auto", "linear", "circular")
FORMATS = ("pair", "tsv", "blast6", "paf", "sam", "csv", "changes", "vcf")
CHANGE_FORMATS = ("changes", "vcf")


@dataclass(frozen=True)
class AlignOptions:
    """None leaves a choice to the sequences: their alphabet is recognised, and has defaults.

    `matrix` is a name in `matrices.matrix_names()`, or a file in NCBI's format.
    """

    matrix: str | UserFile | None = None
    match: float | None = None
    mismatch: float | None = None
    gap_open: float | None = None
    gap_extend: float | None = None
    alphabet: str | None = None
    mode: str = "local"
    strand: str = "both"
    alignments: int | str = 1
    top: int | None = None
    tile: int | None = None
    scheme: str = "exact"
    skip: float | None = None
    terminus: float | None = None
    topology: str = "auto"
    evalue: float | None = None
    genetic_code: int | None = None

    def __post_init__(self) -> None:
        if self.alphabet is not None:
            require_choice("alphabet", self.alphabet, ALPHABETS)
        require_choice("strand", self.strand, STRANDS)
        require_choice("topology", self.topology, TOPOLOGIES)
        genetic_code(self.genetic_code)
        if self.evalue is not None and not (isinstance(self.evalue, Real) and self.evalue > 0):
            raise InputError(f"The E-value limit must be a number above 0, not {self.evalue!r}.")
        if self.matrix is not None and (self.match is not None or self.mismatch is not None):
            raise InputError("Give either a matrix, or match and mismatch scores, but not both.")
        self.for_search()
        require_choice("scheme", self.scheme, SCHEMES)
        if self.scheme == "classic":
            self._require_classic()
        elif self.skip is not None or self.terminus is not None:
            raise InputError(
                "Skip and terminus belong to the classic scheme. Choose it, or leave them out."
            )

    def _require_classic(self) -> None:
        for is_asked, cause, remedy in (
            (self.matrix is not None, "takes no matrix", "Give match and mismatch scores"),
            (
                self.gap_open is not None or self.gap_extend is not None,
                "has no gap open or gap extend",
                "Give skip, the cost of each gap letter",
            ),
            (self.mode != "local", f"has no {self.mode} mode", "Use local mode"),
            (self.topology == "circular", "does not cross an origin", "Leave the topology out"),
        ):
            if is_asked:
                raise InputError(f"The classic scheme {cause}. {remedy}, or choose 'exact'.")

    def for_search(self) -> SearchOptions:
        """Return the engine's share of the options, which checks itself."""
        count = ALL if self.alignments == "all" else self.alignments
        if not (isinstance(count, Integral) and count > 0):
            raise InputError(
                f"'alignments' must be a whole number from 1, or 'all', not {count!r}."
            )
        return SearchOptions(self.mode, int(count), self.top, self.tile)
