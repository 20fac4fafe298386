"""A pair's code, cut into lines and matched pieces, as the page and the report both show it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pygments.lexer import Lexer

from tilewave.core.submissions import SourceFile
from tilewave.similarity.reading.languages import PROSE, lexer_for, lexer_named
from tilewave.similarity.result import CompareResult, Span, is_own_past_work
from tilewave.similarity.review.blotting import LEFT_OUT, leave_out, unmask
from tilewave.similarity.review.names import OWN_PAST_WORK, Names, labelled

MAX_LINES = 4000

# Text, and the number of the passage that it belongs to.
Piece = tuple[str, int | None]
# A line's number, and its pieces.
Line = tuple[int, list[Piece]]


@dataclass(frozen=True)
class ListedSubmission:
    """`files` holds each path with its lines. `note` says what was left out, if anything."""

    name: str
    share: str
    files: list[tuple[str, list[Line]]]
    note: str


@dataclass(frozen=True)
class PairListing:
    """Passages are numbered from 1, longest first. `tokens` has the length of each."""

    sides: list[ListedSubmission]
    tokens: list[int]
    facts: list[tuple[str, str]]


async def list_pair(result: CompareResult, pair: int, names: Names) -> PairListing:
    passages = await result.passages(pair)
    share_a, share_b, joint_share = await result.shares(pair)
    members = [int(result.a[pair]), int(result.b[pair])]
    labels = labelled(names, result.n_current)
    if members[1] >= result.n_current and is_own_past_work(result)[pair]:
        labels = labelled(names, result.n_current, OWN_PAST_WORK)
    unnamed = lexer_named(result.options.language or PROSE)

    def side(member: int, other: int, share: float, spans: Sequence[Span]) -> ListedSubmission:
        own = result.submissions[member].files
        lexers = [lexer_for(file, unnamed) for file in own]
        files = []
        for place, (file, lexer) in enumerate(zip(own, lexers, strict=True)):
            marks = [(s.start, s.stop, n) for n, s in enumerate(spans, 1) if s.file == place]
            text = _text_shown(file, lexer, names, [] if any(lexers) else marks)
            files.append((names.path(file.path, place), list(_lines(text, marks))))
        files, cut = _shortened(files)
        left_out = "Comments and prose are" if any(lexers) else "What does not match is"
        note = cut if names.shows_comments else f"{left_out} left out. {cut}".strip()
        words = f"{share:.1%} is found in {labels[other]}"
        return ListedSubmission(labels[member], words, files, note)

    sides = [
        side(members[0], members[1], share_a, [each.a for each in passages]),
        side(members[1], members[0], share_b, [each.b for each in passages]),
    ]
    facts = [
        (
            "Similarity" if result.aligned[pair] else "Estimated similarity",
            f"{result.similarity[pair]:.1%}",
        ),
        ("Joint share", f"{joint_share:.1%}"),
        ("Passages", f"{len(passages):,}"),
        ("Longest", f"{max((each.tokens for each in passages), default=0):,} tokens"),
    ]
    return PairListing(sides, [each.tokens for each in passages], facts)


def _text_shown(
    file: SourceFile, lexer: Lexer | None, names: Names, kept: Sequence[tuple[int, int, int]]
) -> str:
    """Prose goes with the comments, but for the passages `kept`: an essay has nothing else."""
    text = names.source(file.text, lexer)
    if lexer or names.shows_comments:
        return text
    shown = list(leave_out(text))
    for start, stop, _ in kept:
        shown[start:stop] = text[start:stop]
    return "".join(shown) if kept else LEFT_OUT


def _lines(text: str, marks: Sequence[tuple[int, int, int]]) -> Iterator[Line]:
    """Yield the lines of a masked text, less those of which all was left out."""
    for number, pieces in _masked_lines(text, marks):
        shown = [(spelled, owner) for part, owner in pieces if (spelled := unmask(part))]
        is_cut = any(LEFT_OUT in part for part, _ in pieces)
        if not is_cut or any(part.strip() for part, _ in shown):
            yield number, shown


def _masked_lines(text: str, marks: Sequence[tuple[int, int, int]]) -> Iterator[Line]:
    stretches: list[Piece] = []
    done = 0
    for start, stop, passage in sorted(marks):
        stretches += [(text[done:start], None), (text[max(start, done) : stop], passage)]
        done = stop
    stretches.append((text[done:].rstrip("\n"), None))
    number = 1
    pieces: list[Piece] = []
    for stretch, owner in stretches:
        for index, part in enumerate(stretch.split("\n")):
            if index:
                yield number, pieces
                number, pieces = number + 1, []
            if part:
                pieces.append((part, owner))
    yield number, pieces


def _shortened(files: list[tuple[str, list[Line]]]) -> tuple[list[tuple[str, list[Line]]], str]:
    n_lines = sum(len(lines) for _, lines in files)
    if n_lines <= MAX_LINES:
        return files, ""
    room, kept = MAX_LINES, []
    for path, lines in files:
        if matched := [line for line in lines if any(owner for _, owner in line[1])][:room]:
            kept.append((path, matched))
            room -= len(matched)
    return kept, f"Of {n_lines:,} lines, only {MAX_LINES - room:,} with a match are shown."
