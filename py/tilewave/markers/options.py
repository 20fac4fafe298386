"""What a marker run is asked to do.

An option is declared once, here. The command makes a flag of it, and the library's keyword and the
page's request reach it by its name.
"""

import math
from argparse import BooleanOptionalAction
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from numbers import Integral, Real
from typing import Any

from tilewave.core.errors import InputError, require_choice
from tilewave.core.labels import Labels
from tilewave.markers.pooling import Pool, pooled
from tilewave.markers.presets import PRESETS, Conventions

REST = "rest"
CORRECTIONS = ("benjamini-hochberg", "bonferroni")
DIRECTIONS = ("up", "down", "both")
# The options that name a column of labels.
COLUMN_OPTIONS = ("sample", "pair", "within", "block")
SORTS = ("auto", "bitonic", "radix")
MODES = ("auto", "standard", "streaming")

# The headings of the command's help.
READING, COMPARING, CHOOSING = "what to read", "what to compare", "which cells to use"
TESTING, KEEPING = "the test", "which genes to keep"


def _flag(section: str, help: str, default: object = None, **parsing: object) -> Any:
    """Declare an option that the command offers. `parsing` is argparse's, or a `flag` name."""
    return field(default=default, metadata={"section": section, "help": help, **parsing})


def _side(given: object) -> str:
    return Pool.of(given) if isinstance(given, list) else str(given)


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
        COMPARING,
        "test only these groups; A+B pools two as one (default: all)",
        nargs="+",
        metavar="GROUP",
    )
    reference: str = _flag(
        COMPARING,
        "compare each group with this one, or with the pool A+B (default: with all other cells)",
        REST,
        metavar="GROUP",
    )
    within: str | None = _flag(
        COMPARING,
        "repeat the comparison in each value of this column, such as each cell type",
        metavar="COLUMN",
    )
    keep_unlabelled: bool | None = _flag(
        CHOOSING,
        "count cells with no label among the rest (default: leave them out)",
        action="store_true",
    )

    sample: str | None = _flag(
        TESTING,
        "sum the counts of each sample or donor in this column, and test the samples with voom",
        metavar="COLUMN",
    )
    pair: str | None = _flag(
        TESTING,
        "with --sample, compare within each donor or batch of this column",
        metavar="COLUMN",
    )
    per_cell: bool = _flag(
        TESTING,
        "test the cells, even if the groups are made of samples",
        False,
        action="store_true",
    )
    block: str | None = _flag(
        TESTING,
        "rank cells within each batch of this column, for markers that hold across batches",
        metavar="COLUMN",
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
        if groups is None or str(groups) == "all":
            own["groups"] = None
        else:
            is_many = isinstance(groups, Iterable) and not isinstance(groups, str)
            own["groups"] = tuple(map(_side, groups if is_many else [groups]))
        own["reference"] = _side(own.get("reference", REST))
        return cls(**own)

    def __post_init__(self) -> None:
        if self.preset is not None:
            require_choice("preset", self.preset, PRESETS)
        require_choice("correction", self.conventions.corr_method, CORRECTIONS)
        require_choice("sort", self.sort, SORTS)
        require_choice("mode", self.mode, MODES)
        require_choice("direction", self.direction, DIRECTIONS)
        self._require_one_test()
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

    def _require_one_test(self) -> None:
        if self.sample is None:
            if self.pair is not None:
                raise InputError(
                    "Pairing is for the test of samples, so name their column too (--sample). "
                    "To test cells within each batch, use --block."
                )
            return
        for is_given, why in (
            (self.per_cell, "the test of cells (--per-cell). Choose one"),
            (self.block is not None, "--block, which is for cells. Give the batches as --pair"),
            (
                self.preset is not None,
                "a preset, which gives a program's test of cells. Choose one",
            ),
        ):
            if is_given:
                raise InputError(f"The test of samples (--sample) cannot go with {why}.")

    @property
    def columns(self) -> dict[str, str]:
        """The columns of labels that the run needs beside the groups, by their option."""
        named = {option: getattr(self, option) for option in COLUMN_OPTIONS}
        return {option: name for option, name in named.items() if name is not None}

    def pooling(self, labels: Labels) -> tuple[Labels, "MarkerOptions"]:
        """Return labels in which each pool is one group, and the options that name those."""
        has_reference = self.reference != REST or isinstance(self.reference, Pool)
        labels, names = pooled(labels, [*(self.groups or ()), *[self.reference] * has_reference])
        reference = names.pop() if has_reference else REST
        groups = None if self.groups is None else tuple(names)
        return labels, replace(self, groups=groups, reference=reference)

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
