"""The names that the Console offers for what the other tabs hold."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from tilewave.app.align import actions as align
from tilewave.app.compare import actions as compare
from tilewave.app.console.sliced_matrix import SlicedMatrix
from tilewave.app.markers import actions as markers
from tilewave.app.markers.state import state
from tilewave.core.errors import list_names
from tilewave.core.plurals import counted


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
        matrix = SlicedMatrix(expression)
        size = f"{counted(source.n_cells, 'cell')} × {counted(info.n_genes, 'gene')}"
        yield "X", Name(matrix, f"Matrix {info.name} of {source.name}: {size}")
        yield "gene_names", Name(expression.gene_names, "The genes of X")
        yield "obs", Name(_Columns(), "obs[column] is each cell's label or number")
        yield "read_genes", Name(matrix.read_genes, "await read_genes(names) is cells × genes")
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
    """The columns about cells, read when they are asked for. None means no label."""

    def __getitem__(self, column: str) -> NDArray[Any]:
        if column not in list(self):
            raise KeyError(f"{column} is not among {list_names(self)}")
        if column in (data := state.opened()).number_columns():
            return data.numbers(column)
        return data.labels(column).texts(None)

    def __iter__(self) -> Iterator[str]:
        data = state.opened()
        return iter(
            dict.fromkeys([*(each.name for each in data.columns()), *data.number_columns()])
        )

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return f"<columns: {list_names(self, len(self))}>"
