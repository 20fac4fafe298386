"""What must be said beside a hit's identity, so that it is not taken for more than it is."""

from collections.abc import Sequence

from tilewave.core.hits import Hit, crosses_origin, records_of, translated_side
from tilewave.core.plurals import counted


def percent(count: int, total: int) -> str:
    """Only all reads 100.0%: two genomes with three differences are not identical."""
    return f"{100 if count == total > 0 else min(100 * (count / max(total, 1)), 99.9):.1f}%"


def summary(hits: Sequence[Hit], n_queries: int) -> str:
    """Return a sentence on one query's best alignment, or on how several queries fared."""
    best: dict[int, Hit] = {}
    for hit in hits:
        if not hit.by_chance:
            best.setdefault(hit.query_index, hit.whole)
    if not best:
        return "No significant alignment was found: chance could explain every hit."
    if n_queries > 1:
        n_partial = sum(hit.query_coverage < 1 for hit in best.values())
        partial = f" For {n_partial:,}, the best leaves part of the query out." if n_partial else ""
        return f"Queries with a hit beyond chance: {len(best):,} of {n_queries:,}.{partial}"
    [hit] = best.values()
    identity = (
        f"{percent(hit.matches, hit.length - hit.unread)} identity "
        f"(mismatches {hit.mismatches:,}, gap columns {hit.gaps:,})"
    )
    if side := translated_side(hit):
        identity += f" in frame {hit.frame:+d} of the {side}"
    crossing = ["crosses the origin, so it is written in parts"] if crosses_origin(hit) else []
    return f"Best alignment: {'; '.join([identity, *caveats(hit), *crossing])}."


def caveats(hit: Hit) -> list[str]:
    """Return a phrase each for chance, the letters left out, and unread columns."""
    whole, phrases = hit.whole, []
    if hit.by_chance:
        evalue = "" if hit.evalue is None else f" (E-value {hit.evalue:.2g})"
        phrases.append(f"not significant, may be chance{evalue}")
    if hit.parts > 1:
        phrases.append(
            f"part {hit.part} of {hit.parts} across the origin, in all "
            f"{percent(whole.matches, whole.length - whole.unread)} identical"
        )
    covered = whole.query_end - whole.query_start + 1
    if covered < hit.query_length:
        phrases.append(
            f"covers {percent(covered, hit.query_length)} of the query, leaving out "
            f"{counted(hit.query_length - covered, 'letter')}"
        )
    # A circle has no ends, so what lies beyond the alignment is missing from the query.
    missing = hit.target_length - (whole.target_end - whole.target_start + 1)
    is_circle = records_of(hit)[0].is_circular or whole.query_end > hit.query_length
    if missing and is_circle and not hit.by_chance:
        phrases.append(f"leaves out {counted(missing, 'letter')} of the target")
    if hit.unread:
        phrases.append(f"{hit.unread:,} unread, not counted")
    return phrases
