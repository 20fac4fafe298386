"""What a marker run is asked to do."""

import math
from dataclasses import dataclass, replace
from numbers import Integral, Real

from tilewave.core.errors import InputError, require_choice

REST = "rest"
PRESETS = ("scanpy", "seurat")
CORRECTIONS = ("benjamini-hochberg", "bonferroni")
DIRECTIONS = ("up", "down", "both")
SORTS = ("auto", "bitonic", "radix")
MODES = ("auto", "standard", "streaming")


@dataclass(frozen=True)
class MarkerOptions:
    """None means all groups, all genes, no filter, or what the preset does.

    `normalize` is None to normalise counts and nothing else. `genes` are the indices of the genes
    to report and to adjust over. Filters apply before `n_genes`.

    The scanpy preset drops the tie correction, leaves counts as they are and keeps unlabelled
    cells. The Seurat preset adds a continuity correction, and takes Seurat 5's fold change, its
    filters and Bonferroni.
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
    mean_in_log_space: bool = True
    rankby_abs: bool = False
    genes: tuple[int, ...] | None = None

    def __post_init__(self) -> None:
        if self.preset is not None:
            require_choice("preset", self.preset, PRESETS)
        require_choice("correction", self.correction, CORRECTIONS)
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

    @property
    def follows_scanpy(self) -> bool:
        return self.preset == "scanpy"

    @property
    def follows_seurat(self) -> bool:
        return self.preset == "seurat"

    @property
    def keeps_unlabelled(self) -> bool:
        return self.follows_scanpy if self.keep_unlabelled is None else self.keep_unlabelled

    @property
    def sums_linear_values(self) -> bool:
        """Whether fold changes compare means taken on linear scale."""
        return self.follows_seurat or not self.mean_in_log_space

    @property
    def is_filtered(self) -> bool:
        return replace(self, n_genes=None) != self.unfiltered()

    def unfiltered(self) -> "MarkerOptions":
        """Return the options that keep every gene."""
        return replace(
            self, n_genes=None, max_padj=None, min_logfc=None, min_pct=None, direction="both"
        )

    @property
    def corrects_ties(self) -> bool:
        return not self.follows_scanpy if self.tie_correct is None else self.tie_correct

    @property
    def correction(self) -> str:
        if self.corr_method is not None:
            return self.corr_method
        return "bonferroni" if self.follows_seurat else "benjamini-hochberg"
