"""The names that the Console offers for what the other tabs hold."""

import asyncio
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.app.align import actions as align
from tilewave.app.compare import actions as compare
from tilewave.app.markers import actions as markers
from tilewave.app.markers.state import state
from tilewave.core.errors import InputError, list_names
from tilewave.core.expression import Expression
from tilewave.core.plurals import counted
from tilewave.markers.input.gene_values import GeneReader


@dataclass(frozen=True)
class Name:
    value: object
    about: str


def offered_names() -> dict[str, Name]:
    """Return a name for each thing that is loaded or computed now."""
    return dict([*_of_markers(), *_of_align(), *_of_compare()])


def _of_markers() -> Iterator[tuple[str, Name]]:
    source, result = markers.loaded()
    if source is not None:
        info = state.matrix or source.matrices[0]
        expression = source.expression(info)
        size = f"{counted(source.n_cells, 'cell')} × {counted(info.n_genes, 'gene')}"
        yield "X", Name(expression.matrix, f"Matrix {info.name} of {source.name}: {size}")
        yield "gene_names", Name(expression.gene_names, "The genes of X")
        yield "obs", Name(_Columns(), "obs[column] is each cell's label")
        reader = partial(_read_genes, expression)
        yield "read_genes", Name(reader, "await read_genes(name, …) is an array, cells × genes")
    if result is not None:
        yield "markers", Name(result, "The last result of Markers")


def _of_align() -> Iterator[tuple[str, Name]]:
    sides, result = align.loaded()
    for name, records in zip(("queries", "targets"), sides, strict=False):
        if records:
            letters = {record.name: record.letters for record in records}
            yield name, Name(letters, f"Letters by name: {counted(len(letters), 'sequence')}")
    if result is not None:
        yield "hits", Name(result, "The last result of Align")


def _of_compare() -> Iterator[tuple[str, Name]]:
    submissions, result = compare.loaded()
    if submissions:
        texts = {each.name: {file.path: file.text for file in each.files} for each in submissions}
        yield "submissions", Name(texts, f"Files by name: {counted(len(texts), 'submission')}")
    if result is not None:
        yield "pairs", Name(result, "The last result of Compare")


class _Columns(Mapping[str, NDArray[Any]]):
    """The label columns that Markers offers, read when they are asked for. None means no label."""

    def __getitem__(self, column: str) -> NDArray[Any]:
        if column not in list(self):
            raise KeyError(f"{column} is not among {list_names(self)}")
        labels = state.labels(column)
        return np.array([*labels.names, None], object)[labels.codes]

    def __iter__(self) -> Iterator[str]:
        return (column.name for column in state.opened().columns())

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return f"<label columns: {list_names(self, len(self))}>"


async def _read_genes(expression: Expression, first: str, *others: str) -> NDArray[np.float32]:
    names, known = (first, *others), list(expression.gene_names)
    if unknown := [str(name) for name in names if name not in known]:
        raise InputError(f"There is no gene {list_names(unknown)}. Choose from gene_names.")
    genes, reader = [known.index(name) for name in names], GeneReader(expression, normalize=False)
    columns = [
        await reader.read(gene, genes[place:], lambda _: asyncio.sleep(0))
        for place, gene in enumerate(genes)
    ]
    return np.column_stack(columns)
