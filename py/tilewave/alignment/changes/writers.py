"""Changes as a table, and as VCF."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.changes.clone import Clone
from tilewave.alignment.changes.records import (
    INVERSION,
    MIXED,
    MOVED,
    UNKNOWN,
    Change,
    outside,
)
from tilewave.alignment.changes.report import NO_RECORD, ChangeReport, Listing
from tilewave.core.errors import InputError
from tilewave.core.sequences import bases_of
from tilewave.core.version import __version__
from tilewave.formats.alignments.tables import tab_line

COLUMNS = ("query", "target", "position", "kind", "ref", "alt", "gene", "protein_change", "effect")
NO_LETTERS = "-"
# A column for each of more queries than this would make the file grow as their square.
MAX_SAMPLES = 1_000

_NOT_BASE = re.compile("[^ACGT]")
_NOT_IN_CONTIG = re.compile(r"[^0-9A-Za-z!#$%&+./:;?@^_|~*=-]|^[*=#]")
_INFO = {
    "QUERIES": '1,Type=Integer,Description="Queries that have this change"',
    "DP": '1,Type=Integer,Description="Queries that were read at this place"',
    "GENE": '.,Type=String,Description="The genes or other features that it lies in"',
    "PROTEIN": '.,Type=String,Description="Protein changes, as in the first such query"',
    "EFFECT": '.,Type=String,Description="The effect on each gene"',
    "END": '1,Type=Integer,Description="The last position of an inversion"',
    "SVTYPE": '1,Type=String,Description="The kind of rearrangement"',
    "FROM": '.,Type=String,Description="Where a moved block lies in the target"',
}


def change_table(report: ChangeReport) -> dict[str, NDArray[Any]]:
    """Return each of `COLUMNS`."""
    return _table(_named_changes(report))


def clone_table(clone: Clone) -> dict[str, NDArray[Any]]:
    """Return a row for each finding, with the `reads` that show it of the `depth` read there."""
    findings, target = clone.findings, clone.target.record.name
    table = _table(
        (",".join(clone.names(f.reads)) or NO_RECORD, target, f.change) for f in findings
    )
    reads = np.array([len(each.reads) for each in findings], np.int64)
    depths = np.array([each.depth for each in findings], np.int64)
    return table | {"reads": reads * (depths > 0), "depth": depths}


def _named_changes(report: ChangeReport) -> Iterator[tuple[str, str, Change]]:
    for listing in report.listings:
        names = report.query_name(listing), report.targets[listing.target].name
        yield from ((*names, change) for change in listing.changes)
    yield from ((report.queries[at].name, NO_RECORD, row) for at, row in report.unplaced.items())


def _table(named: Iterable[tuple[str, str, Change]]) -> dict[str, NDArray[Any]]:
    rows = [
        (
            *(query, target, each.position, each.kind),
            *(each.ref or NO_LETTERS, each.alt or NO_LETTERS),
            *(each.gene, each.protein_change, each.effect),
        )
        for query, target, each in named
    ]
    columns = np.array(rows, object).reshape(-1, len(COLUMNS)).T
    table = dict(zip(COLUMNS, columns, strict=True))
    return table | {"position": table["position"].astype(np.int64)}


class _Site(NamedTuple):
    """A VCF record's POS, REF and ALT, and what tells rearrangements apart."""

    position: int
    ref: str
    alts: tuple[str, ...]
    extent: str = ""


def vcf_chunks(report: ChangeReport) -> Iterator[str]:
    """Return VCF 4.3 with a haploid sample for each query. What is unknown is in the header."""
    by_target = defaultdict(list)
    for listing in report.listings:
        by_target[listing.target].append(listing)
    contigs = {at: _contig(report.targets[at].name) for at in sorted(by_target)}
    if len(set(contigs.values())) < len(contigs):
        raise InputError("Targets share a name, which VCF cannot tell apart. Rename them.")
    samples = list(range(len(report.queries))) if len(report.queries) <= MAX_SAMPLES else []
    records = (_records(report, name, by_target[at], samples) for at, name in contigs.items())
    return chain(_header(report, contigs, samples), *records)


def _header(report: ChangeReport, contigs: dict[int, str], samples: list[int]) -> Iterator[str]:
    yield f"##fileformat=VCFv4.3\n##source=tilewave {__version__}\n"
    for at, name in contigs.items():
        yield f"##contig=<ID={name},length={len(report.targets[at].letters)}>\n"
    yield from (f"##INFO=<ID={key},Number={rest}>\n" for key, rest in _INFO.items())
    yield '##ALT=<ID=INV,Description="Inversion">\n##ALT=<ID=INS,Description="A moved block">\n'
    yield '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype; two alleles where mixed">\n'
    unknown = (
        (query, target if target == NO_RECORD else _contig(target), change)
        for query, target, change in _named_changes(report)
        if change.kind == UNKNOWN and (samples or query == NO_RECORD)
    )
    for number, (query, contig, change) in enumerate(unknown, 1):
        yield (
            f'##unknown=<ID={number},Query="{_escaped(query)}",'
            f'Target="{contig}",Start={change.position},End={change.stop},'
            f'Reason="{change.effect}">\n'
        )
    names = list(_distinct("_".join(report.queries[at].name.split()) or "query" for at in samples))
    fixed = ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO"]
    yield tab_line(fixed + (["FORMAT", *names] if names else []))


def _records(
    report: ChangeReport, contig: str, listings: Sequence[Listing], samples: list[int]
) -> Iterator[str]:
    letters = report.target_side(listings[0].target).letters
    carriers: dict[_Site, dict[int, Change]] = defaultdict(dict)
    # Where each query was read, and where it was also found to be as the target.
    read, unchanged = [], []
    for listing in listings:
        query, _, changes, pair = listing
        if query is None or pair is None:
            continue
        for change in changes:
            if change.kind != UNKNOWN:
                carriers[_site(change, letters)][query] = change
        read += listing.read_spans()
        if samples:
            gaps = pair.uncovered + [each[:2] for each in changes if not each.is_rearrangement]
            unchanged += [(*span, query) for span in outside(gaps, (0, len(letters)))]
    read_starts, read_stops = np.sort(np.array(read, np.int64).reshape(-1, 2), axis=0).T
    starts, stops, owners = np.array(unchanged, np.int64).reshape(-1, 3).T
    for site, found in sorted(carriers.items(), key=lambda item: item[0]):
        change = next(iter(found.values()))
        at = max(change.position - 1, 0)
        depth = read_starts.searchsorted(at, "right") - read_stops.searchsorted(at, "right")
        info = [f"QUERIES={len(found)}", f"DP={max(depth, len(found))}", site.extent]
        notes = {"GENE": change.gene, "PROTEIN": change.protein_change, "EFFECT": change.effect}
        info += [f"{key}={_list(text)}" for key, text in notes.items() if text]
        calls = ["."] * len(samples)
        if len(found) < len(samples):
            for column in owners[(starts <= at) & (at < stops)].tolist():
                calls[column] = "0"
        for query, own in found.items() if samples else ():
            calls[query] = _genotype(own, site)
        fixed = [contig, site.position, ".", site.ref, ",".join(site.alts), ".", "PASS"]
        yield tab_line([*fixed, ";".join(filter(None, info)), *(["GT", *calls] if calls else [])])


def _site(change: Change, letters: str) -> _Site:
    start, stop, _, ref, alt, effect, *_ = change
    before = _NOT_BASE.sub("N", letters[max(start - 1, 0)])
    if effect == INVERSION:
        return _Site(max(start, 1), before, ("<INV>",), f"SVTYPE=INV;END={stop}")
    if effect == MOVED:
        return _Site(max(start, 1), before, ("<INS>",), f"SVTYPE=INS;FROM={alt}")
    if change.is_mixed_base:
        return _Site(start + 1, ref, tuple(base for base in bases_of(alt) if base != ref))
    if not (ref and alt):
        # An allele cannot be empty, so both take the base before, or at the start the base after.
        if start:
            start, ref, alt = start - 1, before + ref, before + alt
        else:
            ref, alt = ref + letters[stop : stop + 1], alt + letters[stop : stop + 1]
    return _Site(start + 1, _NOT_BASE.sub("N", ref), (_NOT_BASE.sub("N", alt) or "*",))


def _genotype(change: Change, site: _Site) -> str:
    if not change.is_mixed_base:
        return "0/1" if change.kind == MIXED else "1"
    return "/".join(sorted(str([site.ref, *site.alts].index(b)) for b in bases_of(change.alt)))


def _contig(name: str) -> str:
    return _NOT_IN_CONTIG.sub("_", name)


def _list(text: str) -> str:
    return ",".join(_escaped(each) or "." for each in text.split(";"))


def _escaped(text: str) -> str:
    return quote(text.replace(" ", "_"), safe="*/()'?|+", errors="replace")


def _distinct(names: Iterable[str]) -> Iterator[str]:
    counts = Counter[str]()
    for name in names:
        candidate = name
        while counts[candidate]:
            counts[name] += 1
            candidate = f"{name}_{counts[name]}"
        counts[candidate] += 1
        yield candidate
