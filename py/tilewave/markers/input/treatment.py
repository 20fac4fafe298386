"""What a run does with a matrix's values, given their scale and the options, and how it says so."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import InputError
from tilewave.core.expression import Expression
from tilewave.core.matrix import Block, Matrix, as_float32
from tilewave.markers.input.scale import LOG2_MILLION, Scale
from tilewave.markers.options import MarkerOptions

_AS_COUNTS = (
    "The values look like counts, and were not normalised{why}. Scores then follow each cell's "
    "depth as well as its genes, and can have the wrong sign, and fold changes are meaningless. "
    "{how}"
)
_AS_LOGGED_COUNTS = (
    "The values are logarithms of counts that were not normalised, so scores follow each cell's "
    "depth as well as its genes. Use --normalize (normalize=True)."
)
_NORMALISED = "were normalised to 10,000 per cell and log1p-transformed."
_SCALED = "The values are scaled or negative, not log-normalised, so "
_GET_UNSCALED = "Use counts or log-normalised values to get them."


@dataclass(frozen=True)
class Treatment:
    """`log_base` is that of the values as tested, or None for the natural logarithm.

    Without `has_effects`, shares of cells and fold changes are empty. `summary` is one sentence.
    `undone` is the scale of logarithms that are turned back into counts, to be normalised.
    """

    summary: str
    normalizes: bool = False
    log_base: float | None = None
    has_effects: bool = True
    warnings: tuple[str, ...] = ()
    undone: Scale | None = None

    def input_of(self, expression: Expression) -> Expression:
        """Return what is read, and then normalised if `normalizes`."""
        if self.undone is None:
            return expression
        return replace(expression, matrix=_UnloggedMatrix(expression.matrix, self.undone))


class _UnloggedMatrix(Matrix):
    """Turns logarithms of whole numbers back into those numbers."""

    def __init__(self, logged: Matrix, scale: Scale) -> None:
        self._logged, self._scale = logged, scale
        self.n_cells, self.n_genes, self.by_gene = logged.n_cells, logged.n_genes, logged.by_gene
        self.is_in_file, self.is_chunked = logged.is_in_file, logged.is_chunked

    def line_starts(self) -> NDArray[np.int64]:
        return self._logged.line_starts()

    async def read(self, lines: range) -> Block:
        block = (await self._logged.read(lines)).summed()
        with np.errstate(over="ignore"):
            counts = np.rint(self._scale.undo(block.values.astype(np.float64)))
        return replace(block, values=as_float32(counts))


def treat(expression: Expression, scale: Scale, options: MarkerOptions) -> Treatment:
    """Decide whether to normalise, and on what scale to take fold changes."""
    if options.sample is not None:
        return _for_samples(scale, options)
    may_be_rounded_logs = (
        scale.kind == "counts" and scale.largest <= LOG2_MILLION and not options.normalize
    )
    if options.log_base is not None and (may_be_rounded_logs or not scale.is_proven):
        scale = Scale("log", is_proven=False)
    if scale.kind == "scaled":
        return _of_scaled(expression, options)
    if scale.kind == "empty":
        return Treatment("The matrix holds only zeros.")
    if scale.is_linear:
        return _of_counts(expression, scale, options)
    is_unnormalised = scale.has_uneven_depth and options.conventions.normalizes_logged_counts
    if scale.is_of_counts and (is_unnormalised if options.normalize is None else options.normalize):
        summary = f"Logarithms were turned back into counts, which {_NORMALISED}"
        return Treatment(summary, normalizes=True, undone=scale)
    if options.normalize and not scale.is_proven:
        doubt = (
            "The values were normalised as asked, but they do not look like counts. If they were "
            "on log scale already, run again without normalising."
        )
        return Treatment(f"The values {_NORMALISED}", normalizes=True, warnings=(doubt,))
    return _of_logarithms(expression, scale, options)


def holds_counts(scale: Scale) -> bool:
    """Whether the values are counts, whole or corrected, or can be turned back into them."""
    return scale.kind == "counts" or scale.is_of_counts or scale.is_near_whole


def _for_samples(scale: Scale, options: MarkerOptions) -> Treatment:
    """The test sums the counts as they are. It is figures that show them normalised."""
    if not holds_counts(scale):
        what = {"log": "log-normalised", "linear": "normalised", "scaled": "scaled"}
        raise InputError(
            f"The test of samples needs raw counts, and the values are "
            f"{what.get(scale.kind, 'all zero')}. How much a sample's sum can be trusted follows "
            "from its counts, which these no longer tell. Use a file or a layer that has them."
        )
    counts = "Counts" if scale.is_linear else "Logarithms were turned back into counts, which"
    summary = f"{counts} were summed by {options.sample!r} and tested with voom."
    return Treatment(summary, normalizes=True, undone=None if scale.is_linear else scale)


def _of_counts(expression: Expression, scale: Scale, options: MarkerOptions) -> Treatment:
    what = "Counts" if scale.kind == "counts" else "Values on linear scale"
    if options.normalize is False:
        why, how = "", "Leave out --no-normalize (normalize=False)."
    elif options.normalize is None and not options.conventions.normalizes_counts:
        why = f", as {options.conventions.program} does not"
        how = "Normalise them and take log1p first."
    elif options.normalize is None and expression.matrix.n_genes == 1:
        why, how = ", as one gene does not tell a cell's depth", "Give all genes."
    elif scale.negative_gene is not None:
        raise InputError(
            f"The matrix holds counts, but {str(expression.gene_names[scale.negative_gene])!r} has "
            "negative values, so it cannot be normalised. Remove that column if it is no gene, "
            "or correct its values."
        )
    else:
        unused = "The base of the logarithm was not used: the values are counts, not logarithms."
        warnings = () if options.log_base is None else (unused,)
        return Treatment(f"{what} {_NORMALISED}", normalizes=True, warnings=warnings)
    return Treatment(
        f"{what} were tested as they are.",
        log_base=options.log_base or expression.log_base,
        warnings=(_AS_COUNTS.format(why=why, how=how),),
    )


def _of_logarithms(expression: Expression, scale: Scale, options: MarkerOptions) -> Treatment:
    warnings = ["The values are on log scale already, so they were not normalised again."]
    warnings *= bool(options.normalize)
    if scale.has_uneven_depth:
        warnings.append(_AS_LOGGED_COUNTS)
    if options.log_base is not None:
        base, origin = options.log_base, ", as given"
    elif expression.log_base is not None:
        base, origin = expression.log_base, ", as the file records"
    elif scale.log_base is not None and options.conventions.infers_log_base:
        base, origin = scale.log_base, ", judging by the values"
    else:
        base, origin = math.e, ""
        if scale.log_base is not None:
            warnings.append(
                f"The values look like logarithms to base {scale.log_base:g}, but "
                f"{options.conventions.program} takes them for natural ones, so the fold changes "
                "are wrong. Give the base (--log-base, or uns['log1p']['base'])."
            )
    is_natural = math.isclose(base, math.e)
    name = "natural log" if is_natural else f"base {base:g}"
    what = "Logarithms of whole numbers" if scale.is_of_counts else "Log-normalised values"
    return Treatment(
        f"{what} ({name}{origin}) were tested as they are.",
        log_base=None if is_natural else base,
        warnings=tuple(warnings),
    )


def _of_scaled(expression: Expression, options: MarkerOptions) -> Treatment:
    if options.normalize:
        raise InputError(
            "The matrix is scaled or has negative values, so it does not hold counts and cannot "
            "be normalised. Choose the layer of counts, or run without normalising."
        )
    # A share of 0 is no limit.
    if options.min_logfc is not None or options.min_pct:
        raise InputError(
            f"{_SCALED}there are no shares of cells or fold changes to filter by. "
            "Leave out those filters, or use counts or log-normalised values."
        )
    is_blank = options.conventions.blanks_scaled_effects
    effects = "empty" if is_blank else f"meaningless, as {options.conventions.program}'s are"
    return Treatment(
        "Scaled values were tested as they are.",
        log_base=options.log_base or expression.log_base,
        has_effects=not is_blank,
        warnings=(f"{_SCALED}shares of cells and fold changes are {effects}. {_GET_UNSCALED}",),
    )
