"""What the map can show of the cells, and the cells that the user's picks hold.

A *variable* is `{"labels": column}`, `{"numbers": column}` or `{"gene": name, "source": ...}`,
where the source is the form's matrix, gene names and options. A *pick* is an `embedding` with
`outlines`, or a variable with its `values` or with the limits `above` and `up_to`.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.app.markers.choosing.edits import EditedFile
from tilewave.app.markers.choosing.layout import Layout, embedding_label
from tilewave.app.markers.matrices import Matrices, unit_of
from tilewave.core.errors import InputError
from tilewave.core.matrix import Matrix
from tilewave.host.files import naming_file
from tilewave.markers.input.matrix_choice import ChosenMatrix
from tilewave.markers.input.reader import Report
from tilewave.markers.options import MarkerOptions
from tilewave.markers.sums.kept import contents_of

Pick = Mapping[str, Any]
Cells = NDArray[np.bool_]

_GENES_KEPT = 8


class Picker:
    """Keeps the layouts and the last genes, since every change asks for all picks again.

    `likely` gives the genes of a matrix that are worth keeping from a pass over the file.
    """

    def __init__(
        self, data: EditedFile, matrices: Matrices, likely: Callable[[Matrix], Iterable[int]]
    ) -> None:
        self.data, self._matrices, self._likely = data, matrices, likely
        self.layouts: dict[str, Layout] = {}
        self._genes: dict[Hashable, NDArray[np.float32]] = {}

    def layout(self, embedding: str) -> Layout:
        if embedding not in self.layouts:
            self.layouts[embedding] = Layout(self.data.file.embedding(embedding))
        return self.layouts[embedding]

    async def matrix(self, source: Mapping[str, Any]) -> ChosenMatrix:
        names, options = (source["matrix"], source["gene_names"]), source["options"]
        return await self._matrices.choose(self.data.file, *names, MarkerOptions(**options))

    async def levels(self, variable: Pick, report: Report) -> tuple[str, NDArray[Any], str]:
        """Return the name of a gene or of a column of numbers, its values, and their unit."""
        if "numbers" in variable:
            return variable["numbers"], self.data.numbers(variable["numbers"]), variable["numbers"]
        chosen = await self.matrix(variable["source"])
        expression, treatment = chosen.expression, chosen.treatment
        gene = _find_gene(variable["gene"], expression.gene_names)
        key = contents_of(expression.matrix, treatment), gene
        if (values := self._genes.pop(key, None)) is None:
            with naming_file(self.data.file.name):
                likely = self._likely(expression.matrix)
                values = await self._matrices.read(expression, treatment, gene, likely, report)
        self._genes = dict([*self._genes.items(), (key, values)][-_GENES_KEPT:])
        return str(expression.gene_names[gene]), values, unit_of(chosen)

    async def cells(self, picks: Sequence[Pick], report: Report) -> Cells:
        """Mark the cells that all the picks hold."""
        found = np.ones(self.data.file.n_cells, bool)
        for pick in picks:
            if "outlines" in pick:
                layout = self.layout(pick["embedding"])
                found &= np.any([layout.inside(each) for each in pick["outlines"]], axis=0)
            elif "labels" in pick:
                labels, wanted = self.data.labels(pick["labels"]), set(pick["values"])
                found &= np.array([*(name in wanted for name in labels.names), False])[labels.codes]
            else:
                _, values, _ = await self.levels(pick, report)
                found &= pick["above"] is None or values > pick["above"]
                found &= pick["up_to"] is None or values <= pick["up_to"]
        return found


def describe(pick: Pick) -> str:
    if "outlines" in pick:
        return f"lasso on {embedding_label(pick['embedding'])}"
    if "labels" in pick:
        return f"{pick['labels']} is {' or '.join(pick['values'])}"
    limits = {">": pick["above"], "≤": pick["up_to"]}
    words = " and ".join(f"{sign} {limit:g}" for sign, limit in limits.items() if limit is not None)
    return f"{pick.get('gene') or pick['numbers']} {words}"


def _find_gene(name: str, gene_names: Sequence[str]) -> int:
    """Letter case counts only where it tells two genes apart."""
    names = list(gene_names)
    if name not in names:
        name, names = name.strip(), [str(each).casefold() for each in names]
        if name.casefold() not in names:
            raise InputError(f"There is no gene {name!r}. Check its spelling.")
        return names.index(name.casefold())
    return names.index(name)
