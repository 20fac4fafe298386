"""The parts of a run: one for each value of `within`, or else the only one, whose value is None."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from tilewave.core.errors import InputError, list_names
from tilewave.core.labels import UNLABELLED, Labels
from tilewave.core.plurals import counted
from tilewave.markers.options import MarkerOptions
from tilewave.markers.sums.contrast import Contrast, make_contrast

# Each value of `within` or `block` costs a small run of its own.
MOST_VALUES = 1000


class Parts:
    """Each part's contrast. What cannot be tested is skipped with a warning, unless that is all.

    `columns` are by their option's name. `summary` tells of cells that have no group.
    """

    def __init__(
        self, labels: Labels, columns: Mapping[str, Labels], options: MarkerOptions
    ) -> None:
        self.warnings: list[str] = []
        for option, column in columns.items():
            is_known = column.codes != UNLABELLED
            if n_unknown := int((~is_known & (labels.codes != UNLABELLED)).sum()):
                name = options.columns[option]
                self.warn(None, f"Left out {counted(n_unknown, 'cell')} with no {name!r}.")
            if not is_known.all():
                labels = labels.restricted_to(is_known)
        for option in columns.keys() & {"within", "block"}:
            if (n_values := np.count_nonzero(columns[option].sizes())) > MOST_VALUES:
                raise InputError(
                    f"{options.columns[option]!r} has {n_values:,} values, and {option} takes at "
                    f"most {MOST_VALUES:,}. Choose a column of cell types or batches."
                )
        whole = make_contrast(labels, options)
        self.summary = whole.summary
        self.warnings += whole.warnings
        self.contrasts: dict[str | None, Contrast] = {}
        # By the reason: what was skipped for it.
        self._skipped: dict[str, dict[str, None]] = {}
        if (within := columns.get("within")) is None:
            self.contrasts[None] = whole
            return
        for code in np.unique(within.codes[labels.codes != UNLABELLED]):
            value, own = within.names[code], labels.restricted_to(within.codes == code)
            with self.skipping(value):
                contrast = make_contrast(own, replace(options, groups=tuple(whole.groups)))
                self.contrasts[value] = contrast
                if small := [group for group in whole.groups if group not in contrast.groups]:
                    self.warn(value, f"Skipped for having too few cells: {list_names(small)}.")
        self.require_any(self.contrasts)

    def warn(self, value: str | None, warning: str) -> None:
        self.warnings.append(warning if value is None else f"In {value!r}: {warning}")

    @contextmanager
    def skipping(self, value: str | None, group: str | None = None) -> Iterator[None]:
        """Take an `InputError` as the reason why this part, or this group in it, is not tested."""
        try:
            yield
        except InputError as error:
            what = " in ".join(repr(name) for name in (group, value) if name is not None)
            self._skipped.setdefault(str(error), {})[what] = None

    def skipped(self) -> list[str]:
        """Return a warning for each reason."""
        return [f"Skipped {', '.join(what)}. {why}" for why, what in self._skipped.items()]

    def require_any(self, left: Collection[object]) -> None:
        if not left:
            why, what = next(iter(self._skipped.items()))
            is_only = None in self.contrasts and len(self._skipped) == 1
            raise InputError(
                why if is_only else f"Nothing can be tested. For {next(iter(what))}: {why}"
            )
