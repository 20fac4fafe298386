"""The HTML report of chosen pairs: one file, with no scripts and nothing to fetch."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from html import escape
from importlib.resources import files
from string import Template

from tilewave.alignment.scoring.scores import CLASSIC_LABEL
from tilewave.core.version import __version__
from tilewave.similarity.options import GAP, MATCH, MIN_SCORE, MISMATCH
from tilewave.similarity.result import CompareResult, method_of
from tilewave.similarity.review.marks import CHANGED, MARKS, Verdict
from tilewave.similarity.review.names import InputTitles, Names
from tilewave.similarity.review.side_by_side import Line, ListedSubmission, PairListing, list_pair

_N_COLOURS = 6
_NOT_SHOWN = "<h3>Left out</h3>"


async def report_chunks(
    result: CompareResult,
    pairs: Iterable[int],
    names: Names,
    titles: InputTitles,
    verdicts: Mapping[int, Verdict],
    selection: str,
) -> list[str]:
    """Return the report on these rows of `result`, in pieces.

    `verdicts` is keyed by row too. `selection` is a sentence on how the pairs were chosen.
    """
    titles = names.titles(titles)
    rows, sections = [], []
    for number, pair in enumerate(map(int, pairs), 1):
        listing = await list_pair(result, pair, names)
        verdict = verdicts.get(pair, Verdict())
        a, b = (escape(side.name) for side in listing.sides)
        shares = (result.similarity[pair], result.share_a[pair], result.share_b[pair])
        cells = [f'<a href="#pair-{number}">{number}</a>', a, b, *(f"{x:.1%}" for x in shares)]
        rows.append(_row([*cells, verdict.label]))
        remark = ": ".join(filter(None, [MARKS[verdict.mark], names.note(verdict.note)]))
        remark = "\n".join(filter(None, [remark, CHANGED * verdict.is_changed]))
        sections.append(
            f'<section id="pair-{number}"><h2>{number}. {a} and {b}</h2>'
            f"{''.join(_pair(listing, remark))}</section>\n"
        )
    template = files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    opening, closing = template.split("$sections")
    is_short = method_of(result).is_short
    filled = Template(opening).substitute(
        title=escape(": ".join(filter(None, ["Similarity report", titles.submissions]))),
        origin=_facts(_inputs(result, titles, names)),
        selection=escape(f"{len(rows):,} of {len(result):,} pairs. {selection}"),
        rows="".join(rows) or '<tr><td colspan="7">No pair was chosen.</td></tr>',
        settings=_facts(_settings(result)),
        warnings="".join(f"<p>{escape(names.prose(each))}</p>" for each in result.warnings),
        names="but a library's members " if is_short else "",
        similarity="the larger share" + ", averaged with that of the vocabulary" * is_short,
    )
    return [filled, *sections, closing]


def _inputs(result: CompareResult, titles: InputTitles, names: Names) -> list[tuple[str, str]]:
    facts = [
        ("Starter code", titles.starter or "none"),
        ("Past years", titles.archive or "none"),
        ("Preset", result.options.preset),
    ]
    if names.hidden:
        rest = "shown" if names.shows_comments else "left out"
        facts += [("Names", "hidden"), ("Comments and notes", rest)]
    return facts


def _settings(result: CompareResult) -> list[tuple[str, str]]:
    options, n_past = result.options, len(result.names) - result.n_current
    past = f", and {n_past:,} from past years" if n_past else ""
    return [
        ("Submissions", f"{result.n_current:,}{past}"),
        ("Alignment", CLASSIC_LABEL if options.scheme == "classic" else "exact Smith-Waterman"),
        ("Scores", f"match +{MATCH}, mismatch −{-MISMATCH}, gap −{GAP}"),
        ("Least score of a passage", str(MIN_SCORE)),
        ("Suggested threshold", f"{result.threshold:.0%}"),
        ("Median similarity", f"{result.similarity[len(result) // 2]:.1%}"),
        *([("Language", options.language)] if options.language else []),
        ("Made", f"{date.today()}, by Tilewave {__version__}"),
    ]


def _pair(listing: PairListing, remark: str) -> Iterator[str]:
    yield _facts(listing.facts)
    if remark:
        yield f'<p class="remark">{escape(remark)}</p>'
    titles = "".join(
        f"<th>{escape(side.name)}<small>{escape(side.share)}. {side.note}</small></th>"
        for side in listing.sides
    )
    table = f'<table class="code"><thead><tr>{titles}</tr></thead>'
    yield table
    excerpts = [_excerpts(side) for side in listing.sides]
    for number, tokens in enumerate(listing.tokens, 1):
        yield f'<tbody><tr><th colspan="2">Passage {number}: {tokens:,} tokens</th></tr>'
        yield _row(_code(each[number].items()) or _NOT_SHOWN for each in excerpts) + "</tbody>"
    yield f"</table><details><summary>Both submissions in full</summary>{table}"
    yield _row(_code(side.files) for side in listing.sides) + "</table></details>"


def _excerpts(side: ListedSubmission) -> dict[int, dict[str, list[Line]]]:
    """Return each passage's lines by path, with only that passage marked."""
    found: dict[int, dict[str, list[Line]]] = defaultdict(lambda: defaultdict(list))
    for path, lines in side.files:
        for number, pieces in lines:
            for passage in {owner for _, owner in pieces if owner}:
                alone = [(text, owner if owner == passage else None) for text, owner in pieces]
                found[passage][path].append((number, alone))
    return found


def _code(listed: Iterable[tuple[str, list[Line]]]) -> str:
    return "".join(f"<h3>{escape(path)}</h3>{''.join(map(_line, lines))}" for path, lines in listed)


def _line(line: Line) -> str:
    number, pieces = line
    text = "".join(
        f'<mark class="c{(owner - 1) % _N_COLOURS}">{escape(part)}</mark>'
        if owner
        else escape(part)
        for part, owner in pieces
    )
    return f"<div><i>{number}</i>{text}</div>"


def _row(cells: Iterable[str]) -> str:
    return f"<tr>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>\n"


def _facts(facts: Iterable[tuple[str, str]]) -> str:
    items = (f"<div><dt>{term}</dt><dd>{escape(value)}</dd></div>" for term, value in facts)
    return f"<dl>{''.join(items)}</dl>"
