"""Tells the user where a repeat had more alignments than are looked for."""

from collections.abc import Iterator, Sequence

from tilewave.core.errors import list_names
from tilewave.core.hits import Hit


def crowding_warnings(crowded: Sequence[Hit]) -> Iterator[str]:
    places = (f"{hit.target} {hit.target_start:,}-{hit.target_end:,}" for hit in crowded)
    if crowded:
        yield (
            f"A repeat aligns in too many ways around {list_names(list(dict.fromkeys(places)))}, "
            "so weaker alignments were not looked for there. To see them, replace the repeat with "
            "N, or in a protein with X."
        )
