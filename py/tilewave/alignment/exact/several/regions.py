"""Decides which parts of a pair's matrices must be filled in again, and keeps what they give.

The result is Waterman and Eggert's: take the best path, forbid the diagonal move into its cells,
and repeat. But the whole matrix is filled in only once, for the highest H in each of its squares.
Forbidding a move never raises a cell, so these peaks stay upper bounds.

A region is a box around squares that reach the threshold. It is filled in again, with a margin
above and to the left. What would enter from beyond the margin is not known, so a bound on it is fed
in along the cut. If the path from the box's best cell stops short of the cut, it is the true one.
Otherwise the margin doubles. The new peaks then give the region's children, which may not pair that
path's cells.

Regions know only of their ancestors' paths, so thousands can be filled in together. That is exact
as long as no two paths share a cell: blocking one then leaves the other as it is, and only lowers
its competitors. Where two do share a cell, the weaker one's region is done again, with the stronger
one blocked.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from math import ceil, log2

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.records import ALL, MAX_SCORE, PairPath, Path, SearchOptions
from tilewave.alignment.exact.search.inputs import SearchInput
from tilewave.alignment.exact.search.pairs import PairMatrix
from tilewave.alignment.exact.several import cells
from tilewave.alignment.exact.several.boxes import Box, boxes_around
from tilewave.alignment.exact.windows import padded

# A repeat aligns with itself at every shift, and each such alignment costs a fill of the repeat.
# So a region ends at a path that overlaps this many others on both sequences, or the fewer if their
# rectangles hold so many cells.
MAX_OVERLAPS, MAX_LARGE_OVERLAPS, LARGE_OVERLAP_CELLS = 200, 20, 100_000_000
# It also ends once it and its ancestors have cost this many fills of the matrix, or so many cells
# if that is more. No fill counts as less than a thousandth of those.
MAX_FILLS, MAX_FILLED_CELLS = 50, 1 << 34
# Up to this many alignments are found whatever they cost.
ALWAYS_FOUND = 100

# Minus the score, the variant, and the end's column and row: the order of a pair's alignments.
Rank = tuple[int, ...]
Grid = NDArray[np.int32]


@dataclass(eq=False, slots=True)
class Taken:
    """An alignment that has been found, and the column that it pairs with each of its rows."""

    rank: Rank
    path: Path
    paired: cells.Cells
    is_crowded: bool = False


@dataclass(eq=False, slots=True)
class Region:
    """No alignment in `box` comes before `rank`. It has `children` once it has been filled in."""

    matrix: PairMatrix
    box: Box
    parent: "Region | None"
    rank: Rank
    margin: int = 1
    # The cells filled in for it and its ancestors.
    cost: int = 0
    # Paths of other regions that took cells from its first answer.
    rivals: list[Taken] = field(default_factory=list)
    # Upper bounds for the squares of `window`, from its own fill.
    peaks: Grid | None = None
    taken: Taken | None = None
    children: "list[Region] | None" = None

    @property
    def window(self) -> Box:
        return self.box.with_margin(self.margin)

    def ancestors(self) -> Iterator["Region"]:
        region = self
        while region.parent is not None:
            yield (region := region.parent)

    def inherited(self, box: Box) -> Grid | None:
        """Return the latest bounds on a box that ends inside this region, if it has a parent."""
        for ancestor in self.ancestors():
            window = ancestor.window
            if window.top <= box.top and window.left <= box.left and ancestor.peaks is not None:
                return ancestor.peaks[box.within(window)]
        return None


@dataclass(frozen=True, slots=True)
class Fill:
    """A region's window in cells, and what is blocked in it. The margins are part of it."""

    rows: range
    columns: range
    margins: tuple[int, int]
    cut_score: int
    blocked: list[cells.Cells]


class PairRegions:
    """One pair's regions. A fill's outcome is entered in one step, so a job can resume from here.

    For a number of alignments the threshold is not known. It starts above what chance gives, and
    is lowered in stages until there are enough.
    """

    def __init__(
        self, inputs: SearchInput, options: SearchOptions, query: int, target: int
    ) -> None:
        assert options.square is not None
        self._options, self._costs, self._square = options, inputs.costs, options.square
        n_columns = padded(inputs.target_lengths.item(target))
        self._sizes = [(padded(each.lengths.item(query)), n_columns) for each in inputs.queries]
        self._roots = []
        for variant, size in enumerate(self._sizes):
            whole = Box(0, 0, ceil(size[0] / self._square[0]), ceil(size[1] / self._square[1]))
            self._roots.append(Region(PairMatrix(query, variant, target), whole, None, (-ALL,)))
        self._pending = list(self._roots)
        self._threshold = self._least_score = inputs.thresholds.item(query)
        if options.alignments != ALL:
            above_chance = int(inputs.costs.highest * log2(self._sizes[0][0] * n_columns))
            self._threshold = max(above_chance, self._threshold)
        # This stage's regions with a path; and the paths of earlier stages, with their spans.
        self._with_paths: list[Region] = []
        self._settled: list[Taken] = []
        self._settled_spans = np.zeros((5, 0), np.int64)
        self._is_finished = False

    def found(self) -> list[PairPath]:
        query, _, target = self._roots[0].matrix
        best = sorted(self._all_taken(), key=lambda each: each.rank)[: self._options.alignments]
        return [PairPath(query, each.rank[1], target, each.path, each.is_crowded) for each in best]

    def due(self) -> list[Region]:
        """Return the regions to fill in next, or none if the pair is finished."""
        while not self._is_finished:
            due = self._pending = [each for each in self._pending if each.children is None]
            ranks = [each.rank for each in due] + [each.rank for each in self._all_taken()]
            if len(ranks) > self._options.alignments:
                last = sorted(ranks)[self._options.alignments - 1]
                due = [region for region in due if region.rank <= last]
            if due:
                return due
            self._is_finished = not (self._reopen_conflicts() or self._lower_threshold())
        return []

    def n_cells(self, region: Region) -> int:
        rows, columns = self._spans(region)
        return len(rows) * len(columns)

    def plan(self, region: Region) -> Fill:
        height, width = self._square
        while True:
            window, (rows, columns), cut_score = region.window, self._spans(region), 0
            if (window.top or window.left) and (bounds := region.inherited(window)) is not None:
                edges = bounds[0].max() * (window.top > 0), bounds[:, 0].max() * (window.left > 0)
                # A cell just outside, even at the corner, is within two gaps of one inside.
                cut_score = int(max(edges)) + 2 * self._costs.gap_open
            gain = self._costs.highest * min(len(rows), len(columns))
            if not cut_score or cut_score + gain + self._costs.gap_open <= MAX_SCORE:
                break
            region.margin *= 2
        margins = (region.box.top - window.top) * height, (region.box.left - window.left) * width
        earlier = [(each.path, each.paired) for each in self._earlier(region, rows, columns)]
        return Fill(rows, columns, margins, cut_score, cells.blocked_lists(earlier, rows, columns))

    def divide(self, region: Region, peaks: Grid) -> tuple[list[Box], bool]:
        """Enter a fill's peaks. Return the children's boxes, and whether to trace the best cell.

        If the children are small, it is quicker to leave that to one of them.
        """
        window = region.window
        bounds = region.inherited(window)
        region.peaks = peaks if bounds is None else np.minimum(peaks, bounds)
        boxes = boxes_around(region.peaks[region.box.within(window)] >= self._threshold, region.box)
        is_slight = 2 * sum(box.with_margin(region.margin).area for box in boxes) < window.area
        return boxes, not is_slight

    def conclude(self, region: Region, fill: Fill, boxes: list[Box], path: Path | None) -> None:
        """Give a region its path and its children. If the path reaches a cut, it is due again."""
        region.cost += max(self.n_cells(region), MAX_FILLED_CELLS // 1000)
        after: Rank = region.rank
        if path is not None:
            if reaches_cut(path, fill):
                region.margin, region.peaks = 2 * region.margin, None
                return
            rank = -path.score, region.matrix.variant, path.target_span.stop, path.query_span.stop
            is_crowded = self._is_crowded(region, path)
            region.taken = Taken(rank, path, cells.paired_columns(path), is_crowded)
            self._with_paths.append(region)
            after, boxes = (*rank, 1), [] if is_crowded else boxes
        self._branch(region, boxes, after)

    def _spans(self, region: Region) -> tuple[range, range]:
        (n_rows, n_columns), (height, width) = self._sizes[region.matrix.variant], self._square
        top, left, bottom, right = region.window
        rows = range(top * height, min(bottom * height, n_rows))
        return rows, range(left * width, min(right * width, n_columns))

    def _branch(self, region: Region, boxes: list[Box], after: Rank) -> None:
        assert region.peaks is not None
        region.children, window = [], region.window
        for box in boxes:
            rank = max((-int(region.peaks[box.within(window)].max()), region.matrix.variant), after)
            margin = region.margin if box == region.box else 1
            region.children.append(Region(region.matrix, box, region, rank, margin, region.cost))
        self._pending += region.children

    def _all_taken(self) -> list[Taken]:
        return self._settled + [each.taken for each in self._with_paths if each.taken]

    def _earlier(self, region: Region, rows: range, columns: range) -> list[Taken]:
        """Return the paths that a region must avoid. Some may lie outside these cells."""
        earlier = list(region.rivals)
        for ancestor in region.ancestors():
            earlier += [*ancestor.rivals, ancestor.taken] if ancestor.taken else ancestor.rivals
        if self._settled:
            variant, top, bottom, left, right = self._settled_spans
            is_near = (variant == region.matrix.variant) & (top < rows.stop) & (bottom > rows.start)
            is_near &= (left < columns.stop) & (right > columns.start)
            earlier += [self._settled[index] for index in np.flatnonzero(is_near).tolist()]
        return earlier

    def _is_crowded(self, region: Region, path: Path) -> bool:
        if self._options.alignments <= ALWAYS_FOUND:
            return False
        rows, columns = path.query_span, path.target_span
        spans = [
            (x.path.query_span, x.path.target_span) for x in self._earlier(region, rows, columns)
        ]
        areas = [
            len(cells.common(rows, down)) * len(cells.common(columns, across))
            for down, across in spans
        ]
        n_overlaps = sum(map(bool, areas))
        n_rows, n_columns = self._sizes[region.matrix.variant]
        return (
            n_overlaps >= MAX_OVERLAPS
            or (n_overlaps >= MAX_LARGE_OVERLAPS and sum(areas) >= LARGE_OVERLAP_CELLS)
            or region.cost >= max(MAX_FILLS * n_rows * n_columns, MAX_FILLED_CELLS)
        )

    def _regions(self) -> list[Region]:
        """Return all regions, parents first."""
        regions = list(self._roots)
        for region in regions:
            regions += region.children or ()
        return regions

    def _reopen_conflicts(self) -> bool:
        """Undo any regions whose paths share a cell with a better one, and say whether it did."""
        if len(self._with_paths) < 2:
            return False
        regions = self._regions()
        # Only paths from different branches can meet.
        if all(len(region.children or ()) < 2 for region in regions):
            return False
        losers = [loser for variant in range(len(self._roots)) for loser in self._losers(variant)]
        if not losers:
            return False
        while losers:
            for region in losers:
                region.taken = region.peaks = region.children = None
            regions = self._regions()
            standing = {region.taken for region in regions}
            # A rival that has been undone itself must block nothing.
            losers = [region for region in regions if not standing.issuperset(region.rivals)]
            for region in losers:
                region.rivals = [rival for rival in region.rivals if rival in standing]
        self._with_paths = [region for region in regions if region.taken]
        self._pending = [region for region in regions if region.children is None]
        return True

    def _losers(self, variant: int) -> Iterator[Region]:
        """Yield the regions whose paths a better one takes a cell from, which becomes a rival."""
        own = [(x.taken, x) for x in self._with_paths if x.taken and x.matrix.variant == variant]
        if len(own) < 2:
            return
        own.sort(key=lambda each: each[0].rank)
        winners: list[Taken] = []
        for index in cells.sharing_cells([taken.path for taken, _ in own]):
            taken, region = own[index]
            ours = taken.path, taken.paired
            if rivals := [x for x in winners if cells.share_a_cell(ours, (x.path, x.paired))]:
                region.rivals += rivals
                yield region
            else:
                winners.append(taken)

    def _lower_threshold(self) -> bool:
        """Begin another stage if more alignments are wanted, from the lowest bounds known."""
        least, taken = self._least_score, self._all_taken()
        n_missing = self._options.alignments - len(taken)
        if n_missing <= 0 or self._threshold <= least or any(each.is_crowded for each in taken):
            return False
        grids = [np.empty(root.box[2:], np.int32) for root in self._roots]
        for region in self._regions():
            assert region.peaks is not None
            own = region.peaks[region.box.within(region.window)]
            grids[region.matrix.variant][region.box.within(Box(0, 0, 0, 0))] = own
        peaks = np.concatenate(grids, axis=None)
        place = len(peaks) - 2 * n_missing
        self._threshold = max(int(np.partition(peaks, place)[place]), least) if place > 0 else least
        self._settled, self._with_paths = taken, []
        spans = [(each.rank[1], each.path.query_span, each.path.target_span) for each in taken]
        corners = [(v, a.start, a.stop, b.start, b.stop) for v, a, b in spans]
        self._settled_spans = np.array(corners, np.int64).reshape(-1, 5).T
        for root, grid in zip(self._roots, grids, strict=True):
            root.peaks, root.taken = grid, None
            self._branch(root, boxes_around(grid >= self._threshold, root.box), root.rank)
        return True


def reaches_cut(path: Path, fill: Fill) -> bool:
    top, left = fill.rows.start, fill.columns.start
    return 0 < top == path.query_span.start or 0 < left == path.target_span.start
