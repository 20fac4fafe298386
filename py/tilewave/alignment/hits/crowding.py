"""Tells the user where a repeat had more alignments than are looked for."""

from collections.abc import Sequence

from tilewave.alignment.exact.records import PairPath
from tilewave.alignment.hits.from_paths import HitMaker
from tilewave.core.errors import list_names


def crowding_warnings(found: Sequence[PairPath], maker: HitMaker) -> list[str]:
    places = []
    for each in found:
        if each.is_crowded:
            target = maker.targets.records[maker.targets.places.item(each.target)]
            span, length = each.path.target_span, len(target.letters)
            places.append(f"{target.name} {span.start + 1:,}-{(span.stop - 1) % length + 1:,}")
    if not places:
        return []
    return [
        f"A repeat aligns in too many ways around {list_names(list(dict.fromkeys(places)))}, so "
        "weaker alignments were not looked for there. To see them, replace the repeat with N."
    ]
