"""Which groups are tested, and against what."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import InputError, list_names, require_choice
from tilewave.core.labels import UNLABELLED, Labels
from tilewave.core.plurals import counted
from tilewave.gpu.shader import load_shader
from tilewave.markers.options import REST, MarkerOptions

EXCLUDED = load_shader("markers/webgpu/layout").constants["EXCLUDED"]
MIN_GROUP_SIZE = 2


@dataclass(frozen=True)
class Contrast:
    """`groups` have rows of sums from 1 up. `cell_groups` holds each cell's, or 0 or `EXCLUDED`.

    `row_sizes[0]` is the size of the baseline, which is all cells or the named reference.
    `summary` is a sentence on any cells that are kept out of the rest only for having no label.
    """

    groups: dict[str, int]
    reference: str
    cell_groups: NDArray[np.uint32]
    row_sizes: NDArray[np.int64]
    warnings: list[str]
    summary: str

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

    def has_both_sides(self) -> NDArray[np.bool_]:
        """Mark the groups that have cells, and cells to be compared with."""
        n = self.row_sizes[1:]
        found: NDArray[np.bool_] = (n > 0) & (self.row_sizes[0] > n * (self.reference == REST))
        return found

    def among(self, cells: NDArray[np.intp]) -> "Contrast":
        """Return the contrast for a matrix of only these cells. A group may have none of them."""
        return self._with(self.groups, self.cell_groups[cells])

    def restricted_to(self, cells: NDArray[np.intp]) -> "Contrast":
        """Like `among`, but for the whole matrix."""
        cell_groups = np.full_like(self.cell_groups, EXCLUDED)
        cell_groups[cells] = self.cell_groups[cells]
        return self._with(self.groups, cell_groups)

    def keeping(self, groups: Iterable[str]) -> "Contrast":
        """Return the contrast that tests only these of the groups."""
        tested = {name: row for row, name in enumerate(groups, 1)}
        other = 0 if self.reference == REST else EXCLUDED
        # The extra item is where excluded cells point.
        rows = np.array([0, *(tested.get(n, other) for n in self.groups), EXCLUDED], np.uint32)
        return self._with(tested, rows[np.minimum(self.cell_groups, self.n_rows).astype(np.intp)])

    def _with(self, groups: dict[str, int], cell_groups: NDArray[np.uint32]) -> "Contrast":
        rows = cell_groups[cell_groups != EXCLUDED].astype(np.intp)
        sizes = np.bincount(rows, minlength=len(groups) + 1).astype(np.int64)
        if self.reference == REST:
            sizes[0] = len(rows)
        return replace(self, groups=groups, cell_groups=cell_groups, row_sizes=sizes)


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
    groups = [name for name in wanted if sizes[name] >= MIN_GROUP_SIZE]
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
    tested = {name: row for row, name in enumerate(groups, 1)}
    row_of = {reference: 0} | tested
    # The extra item is where the code of an unlabelled cell, -1, points.
    rows = np.array([row_of.get(name, other) for name in labels.names] + [other], np.uint32)
    n_baseline = n_cells if reference == REST else sizes[reference]
    row_sizes = np.array([n_baseline, *(sizes[name] for name in groups)], np.int64)
    cell_groups = rows[labels.codes]
    cell_groups[~included] = EXCLUDED

    warnings = []
    if small := [name for name in wanted if name not in tested]:
        kept = " Such cells still count among the rest." if reference == REST else ""
        warnings.append(
            f"Skipped for having fewer than {MIN_GROUP_SIZE} cells: {list_names(small)}.{kept}"
        )
    if n_unlabelled and options.keep_unlabelled is None and not n_left_out:
        warnings.append(
            f"As in {options.conventions.program}, the rest includes "
            f"{counted(n_unlabelled, 'unlabelled cell')}. Empty droplets among them can make "
            "genes that go down seem to go up. Remove them first."
        )
    summary = f"Left out {counted(n_left_out, 'unlabelled cell')}." if n_left_out else ""
    return Contrast(tested, reference, cell_groups, row_sizes, warnings, summary)


def number_cells(n_cells: int) -> Contrast:
    """Return a contrast under which an entry's group is the number of its cell."""
    cells = np.arange(n_cells, dtype=np.uint32)
    return Contrast({}, REST, cells, np.array([n_cells], np.int64), [], "")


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
