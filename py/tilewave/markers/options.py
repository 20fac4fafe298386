"""What a marker run is asked to do."""

import math
from dataclasses import dataclass, fields, replace
from functools import cached_property
from numbers import Integral, Real
from typing import Any

from tilewave.core.errors import InputError, require_choice
from tilewave.markers.presets import PRESETS, Conventions

REST = "rest"
CORRECTIONS = ("benjamini-hochberg", "bonferroni")
DIRECTIONS = ("up", "down", "both")
SORTS = ("auto", "bitonic", "radix")
MODES = ("auto", "standard", "streaming")


@dataclass(frozen=True)
class MarkerOptions:
    """None means all groups, all genes, no filter, or what the preset does.

    `normalize` is None to normalise counts and nothing else. `genes` are the indices of the genes
    to report and to adjust over. Filters apply before `n_genes`.
    """

    groups: tuple[str, ...] | None = None
    reference: str = REST
    tie_correct: bool | None = None
    corr_method: str | None = None
    n_genes: int | None = None
    sort: str = "auto"
    mode: str = "auto"
    normalize: bool | None = None
    log_base: float | None = None
    keep_unlabelled: bool | None = None
    preset: str | None = None
    max_padj: float | None = None
    min_logfc: float | None = None
    min_pct: float | None = None
    direction: str = "both"
    mean_in_log_space: bool | None = None
    rankby_abs: bool = False
    genes: tuple[int, ...] | None = None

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
        return replace(
            self, n_genes=None, max_padj=None, min_logfc=None, min_pct=None, direction="both"
        )
