"""Which of a file's columns names the genes."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from tilewave.core.errors import InputError, list_names

ENSEMBL_ID = re.compile(r"ENS[A-Z]*[GT]\d{6,}|FBgn\d{7}|WBGene\d{8}")
SYMBOL_COLUMN = re.compile(
    r".*symbols?|(gene|feature|external.gene|gene.short)?.?names?|genes?|hgnc|hugo", re.IGNORECASE
)
_SAMPLE = 200

# Each column's text, a value for each gene. The first column is the file's own index.
GeneColumns = Mapping[str, Sequence[str]]


def mostly(pattern: re.Pattern[str], names: Sequence[str]) -> bool:
    """Return whether the pattern is in more than half of an even sample of the names."""
    sample = names[:: len(names) // _SAMPLE + 1]
    return 2 * sum(bool(pattern.search(name)) for name in sample) > len(sample)


def are_mostly_distinct(values: Sequence[str]) -> bool:
    given = [value for value in values if value]
    return 2 * len(set(given)) > len(given)


def default_first(columns: GeneColumns) -> tuple[str, ...]:
    """Return the columns' names, led by the index, or by symbols if it holds Ensembl IDs."""
    default, *others = columns
    if mostly(ENSEMBL_ID, columns[default]):
        symbols = [name for name in others if SYMBOL_COLUMN.fullmatch(name)]
        symbols.sort(key=lambda name: "symbol" not in name.lower())
        default = next((name for name in symbols if not mostly(ENSEMBL_ID, columns[name])), default)
    return tuple(dict.fromkeys([default, *columns]))


def name_genes(columns: GeneColumns, column: str | None) -> list[str]:
    """Return a distinct name for each gene. One that the column leaves out keeps its index."""
    if column is None:
        column = default_first(columns)[0]
    elif column not in columns:
        raise InputError(
            f"There is no column of gene names {column!r}. Choose from {list_names(columns)}."
        )
    index = next(iter(columns.values()))
    return _made_unique([name or own for name, own in zip(columns[column], index, strict=True)])


def _made_unique(names: list[str]) -> list[str]:
    """Number the repeats as anndata does: TBCE, TBCE-1."""
    taken, seen, repeats = set(names), set[str](), Counter[str]()
    for gene, name in enumerate(names):
        if name in seen:
            while names[gene] in taken:
                repeats[name] += 1
                names[gene] = f"{name}-{repeats[name]}"
            taken.add(names[gene])
        seen.add(name)
    return names
