"""What a marker run is asked to do.

An option is declared once, here. The command makes a flag of it, and the library's keyword and the
page's request reach it by its name.
"""

import math
from argparse import BooleanOptionalAction
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from numbers import Integral, Real
from typing import Any

from tilewave.core.errors import InputError, require_choice
from tilewave.core.labels import spell_names
from tilewave.markers.presets import PRESETS, Conventions

REST = "rest"
CORRECTIONS = ("benjamini-hochberg", "bonferroni")
DIRECTIONS = ("up", "down", "both")
SORTS = ("auto", "bitonic", "radix")
MODES = ("auto", "standard", "streaming")

# The headings of the command's help.
READING, COMPARING, CHOOSING = "what to read", "what to compare", "which cells to use"
TESTING, KEEPING = "the test", "which genes to keep"


def _flag(section: str, help: str, default: object = None, **parsing: object) -> Any:
    """Declare an option that the command offers. `parsing` is argparse's, or a `flag` name."""
    return field(default=default, metadata={"section": section, "help": help, **parsing})


@dataclass(frozen=True)
class MarkerOptions:
    """None means all groups, all genes, no filter, or what the preset does."""

    normalize: bool | None = _flag(
        READING,
        "take the file's counts, scale them to 10,000 per cell, then log1p; or keep the values as "
        "they are (default: normalise if they are counts)",
        action=BooleanOptionalAction,
    )
    log_base: float | None = _flag(
        READING,
        "the base of log-normalised values (default: what the file or its values tell)",
        type=float,
        metavar="B",
    )

    groups: tuple[str, ...] | None = _flag(
        COMPARING, "test only these groups (default: all)", nargs="+", metavar="GROUP"
    )
    reference: str = _flag(
        COMPARING,
        "compare each group with this one (default: with all other cells)",
        REST,
        metavar="GROUP",
    )
    keep_unlabelled: bool | None = _flag(
        CHOOSING,
        "count cells with no label among the rest (default: leave them out)",
        action="store_true",
    )

    preset: str | None = _flag(
        TESTING, "give the numbers that this package gives by default", choices=PRESETS
    )
    tie_correct: bool | None = _flag(
        TESTING,
        "leave out the tie correction, as scanpy does by default",
        flag="no-tie-correct",
        action="store_false",
    )
    corr_method: str | None = _flag(
        TESTING,
        "how to adjust p-values (default: benjamini-hochberg, or the preset's)",
        choices=CORRECTIONS,
    )
    sort: str = _flag(
        TESTING,
        "the GPU's sorting method; never changes the result (default: auto)",
        "auto",
        choices=SORTS,
    )
    mode: str = _flag(
        TESTING,
        "all genes at once, or in chunks; never changes the result (default: auto)",
        "auto",
        choices=MODES,
    )

    max_padj: float | None = _flag(
        KEEPING, "those with an adjusted p-value of at most P", type=float, metavar="P"
    )
    min_logfc: float | None = _flag(
        KEEPING, "those with a log2 fold change of at least X, up or down", type=float, metavar="X"
    )
    direction: str = _flag(
        KEEPING,
        "those that are higher in the group, or lower (default: both)",
        "both",
        choices=DIRECTIONS,
    )
    min_pct: float | None = _flag(
        KEEPING,
        "those detected in at least this share of cells, from 0 to 1",
        type=float,
        metavar="X",
    )
    n_genes: int | None = _flag(
        KEEPING, "then each group's top N (default: all)", type=int, metavar="N"
    )

    # Only `tl` has these. `genes` are the indices of the genes to report and to adjust over.
    mean_in_log_space: bool | None = None
    rankby_abs: bool = False
    genes: tuple[int, ...] | None = None

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> "MarkerOptions":
        """Take the options from among a caller's arguments, with groups' names as text."""
        own = {each.name: arguments[each.name] for each in fields(cls) if each.name in arguments}
        groups = own.get("groups")
        own["groups"] = None if groups is None or str(groups) == "all" else spell_names(groups)
        own["reference"] = str(own.get("reference", REST))
        return cls(**own)

    def __post_init__(self) -> None:
        if self.preset is not None:
            require_choice("preset", self.preset, PRESETS)
        require_choice("correction", self.conventions.corr_method, CORRECTIONS)
        require_choice("sort", self.sort, SORTS)
        require_choice("mode", self.mode, MODES)
        require_choice("direction", self.direction, DIRECTIONS)
        base = self.log_base
        if base is not None and not (isinstance(base, Real) and 1 < float(base) < math.inf):
            raise InputError(f"The base of the logarithm must be above 1, not {base!r}.")
        top = self.n_genes
        if top is not None and not (isinstance(top, Integral) and top > 0):
            raise InputError(f"The number of genes to keep must be 1 or more, not {top!r}.")
        for what, share in (("adjusted p-value", self.max_padj), ("share of cells", self.min_pct)):
            if share is not None and not (isinstance(share, Real) and 0 <= float(share) <= 1):
                raise InputError(f"The limit on the {what} must be from 0 to 1, not {share!r}.")
        fold = self.min_logfc
        if fold is not None and not (isinstance(fold, Real) and fold == fold):
            raise InputError(f"The limit on the log2 fold change must be a number, not {fold!r}.")
        if fold is not None and fold < 0:
            raise InputError(
                f"The limit on the log2 fold change is a size, so it cannot be {fold!r}. "
                f"For genes that go down, give {-fold!r} and the direction 'down'."
            )

    @cached_property
    def conventions(self) -> Conventions:
        """What the preset does, but where an option of the same name is given."""
        given = {each.name: getattr(self, each.name, None) for each in fields(Conventions)}
        changes: dict[str, Any] = {name: own for name, own in given.items() if own is not None}
        return replace(Conventions() if self.preset is None else PRESETS[self.preset], **changes)

    @cached_property
    def is_filtered(self) -> bool:
        return replace(self, n_genes=None) != self.unfiltered()

    def unfiltered(self) -> "MarkerOptions":
        """Return the options that keep every gene."""
        filters = (each for each in fields(self) if each.metadata.get("section") == KEEPING)
        defaults: dict[str, Any] = {each.name: each.default for each in filters}
        return replace(self, **defaults)
