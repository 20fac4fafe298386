"""Warns of records that have no letters, or that share a name."""

from collections import Counter

import numpy as np

from tilewave.core.errors import list_names
from tilewave.core.records import Records

# Reading keeps ahead of the search, so that nothing is left for its end.
_LEAD = 1.25


class Doubts:
    """A database's names take a while to read, so they are read while a GPU searches it."""

    def __init__(self, role: str, records: Records) -> None:
        self._role, self._records = role, records
        self._names: set[str] = set()
        self._n_read, self._has_repeats = 0, False

    def keep_up(self, fraction: float) -> None:
        """Read the names that are due when the search has come so far."""
        n_records = len(self._records)
        if (n_due := min(int(_LEAD * fraction * n_records), n_records)) > self._n_read:
            self._names.update(self._records.names(slice(self._n_read, n_due)))
            self._n_read, self._has_repeats = n_due, len(self._names) < n_due
            if n_due == n_records:
                self._names.clear()

    def warnings(self) -> list[str]:
        self.keep_up(1)
        role, records, warnings = self._role, self._records, []
        if empty := [records[at].name for at in np.flatnonzero(records.lengths == 0).tolist()]:
            warnings.append(f"Skipped {role} records with no letters: {list_names(empty)}.")
        if self._has_repeats:
            counts = Counter(records.names(slice(None)))
            repeated = list_names([name for name, count in counts.items() if count > 1])
            warnings.append(f"Several {role} records share a name: {repeated}. All were aligned.")
        return warnings
