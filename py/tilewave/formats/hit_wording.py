"""What must be said beside a hit's identity, so that it is not taken for more than it is."""

from tilewave.core.hits import Hit
from tilewave.core.plurals import counted


def percent(count: int, total: int) -> str:
    """Only all reads 100.0%: two genomes with three differences are not identical."""
    share = count / max(total, 1)
    return f"{share if share == 1 else min(share, 0.999):.1%}"


def caveats(hit: Hit) -> list[str]:
    """Return a phrase each for chance, the query's letters left out, and unread columns."""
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
    if hit.unread:
        phrases.append(f"{hit.unread:,} unread, not counted")
    return phrases
