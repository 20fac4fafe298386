"""Which groups are tested, and against what."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import InputError, list_names, require_choice
from tilewave.core.labels import UNLABELLED, Labels
from tilewave.core.plurals import counted
from tilewave.gpu.shader import load_shader
from tilewave.markers.options import REST, MarkerOptions

EXCLUDED = load_shader("markers/layout").constants["EXCLUDED"]
MIN_GROUP_SIZE = 2


@dataclass(frozen=True)
class Contrast:
    """`cell_groups` holds each cell's row of sums: 1 and up for `groups`, else 0 or `EXCLUDED`.

    `row_sizes[0]` is the size of the baseline, which is all cells or the named reference.
    `n_left_out` counts the cells that are kept out of the rest only for having no label.
    """

    groups: tuple[str, ...]
    reference: str
    cell_groups: NDArray[np.uint32]
    row_sizes: NDArray[np.int64]
    warnings: tuple[str, ...]
    n_left_out: int = 0

    @property
    def summary(self) -> str:
        """A sentence on the cells that were left out, if any were."""
        return f"Left out {counted(self.n_left_out, 'unlabelled cell')}." if self.n_left_out else ""

    @property
    def n_rows(self) -> int:
        return len(self.row_sizes)

    @property
    def sides(self) -> int:
        """The segments of each gene: a named reference is kept apart from the tested groups.

        A value then finds its place in the reference by binary search. So all groups share one
        sort, yet a group's ranks and ties cover only itself and the reference.
        """
        return 1 if self.reference == REST else 2

    @property
    def group_bits(self) -> int:
        return len(self.groups).bit_length()


def make_contrast(labels: Labels, options: MarkerOptions) -> Contrast:
    sizes = dict(zip(labels.names, labels.sizes().tolist(), strict=True))
    reference = options.reference
    if reference != REST:
        require_choice("reference group", reference, sizes)
        if sizes[reference] < MIN_GROUP_SIZE:
            raise InputError(
                f"The reference group {reference!r} has fewer than {MIN_GROUP_SIZE} cells. "
                "Choose a larger one."
            )
    wanted = [name for name in sizes if sizes[name]] if options.groups is None else options.groups
    for name in wanted:
        require_choice("group", name, sizes)
    wanted = [name for name in dict.fromkeys(wanted) if reference == REST or name != reference]
    groups = tuple(name for name in wanted if sizes[name] >= MIN_GROUP_SIZE)
    if not groups:
        raise InputError(
            f"There is no group to test: a group needs at least {MIN_GROUP_SIZE} cells, and cannot "
            "be its own reference. Choose other groups or other labels."
        )
    included = np.ones(len(labels.codes), bool) if labels.included is None else labels.included
    unlabelled = included & (labels.codes == UNLABELLED)
    n_unlabelled = int(unlabelled.sum()) if reference == REST else 0
    n_left_out = 0 if options.conventions.keep_unlabelled else n_unlabelled
    if n_left_out:
        included = included & ~unlabelled
    n_cells = int(included.sum())
    if reference == REST and sizes[groups[0]] == n_cells:
        raise _only_one_group(groups[0], n_left_out)

    other = 0 if reference == REST else EXCLUDED
    row_of = {reference: 0} | {name: row for row, name in enumerate(groups, 1)}
    # The extra item is where the code of an unlabelled cell, -1, points.
    rows = np.array([row_of.get(name, other) for name in labels.names] + [other], np.uint32)
    n_baseline = n_cells if reference == REST else sizes[reference]
    row_sizes = np.array([n_baseline, *(sizes[name] for name in groups)], np.int64)
    skipped = [name for name in wanted if sizes[name] < MIN_GROUP_SIZE]
    cell_groups = rows[labels.codes]
    cell_groups[~included] = EXCLUDED
    warnings = _warn_of(skipped, reference)
    if n_unlabelled and options.keep_unlabelled is None and not n_left_out:
        warnings += (
            f"As in {options.conventions.program}, the rest includes "
            f"{counted(n_unlabelled, 'unlabelled cell')}. Empty droplets among them can make "
            "genes that go down seem to go up. Remove them first.",
        )
    return Contrast(groups, reference, cell_groups, row_sizes, warnings, n_left_out)


def _only_one_group(group: str, n_left_out: int) -> InputError:
    if n_left_out:
        return InputError(
            f"Every cell with a label is labelled {group!r}. To compare it with the "
            f"{counted(n_left_out, 'unlabelled cell')}, keep unlabelled cells (--keep-unlabelled)."
        )
    return InputError(
        f"Every cell is labelled {group!r}, so there is nothing to compare it with. "
        "Choose labels with at least two groups."
    )


def _warn_of(skipped: list[str], reference: str) -> tuple[str, ...]:
    if not skipped:
        return ()
    kept = " Such cells still count among the rest." if reference == REST else ""
    return (f"Skipped for having fewer than {MIN_GROUP_SIZE} cells: {list_names(skipped)}.{kept}",)
