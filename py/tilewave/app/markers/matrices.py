"""What is kept of the open file's matrices, so that a second question costs less than the first."""

from collections.abc import Hashable, Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tilewave.core.expression import Expression
from tilewave.core.matrix import Matrix
from tilewave.formats.expression.file import ExpressionFile, MatrixInfo
from tilewave.markers.input.gene_values import GeneReader
from tilewave.markers.input.matrix_choice import ChosenMatrix, choose_matrix
from tilewave.markers.input.reader import Report
from tilewave.markers.input.treatment import Treatment
from tilewave.markers.options import MarkerOptions
from tilewave.markers.sums.kept import KeptMatrix, contents_of

# A run that takes less than this may start without being asked for.
_QUICK_SECONDS = 1.0
# Any test of so few stored values is quick, on any backend.
_FEW_VALUES = 1_000_000
_UNITS = {"log": "Log-normalised expression", "scaled": "Scaled expression"}


class Matrices:
    """Those of one file. `kept` holds the last one that was ranked, where it fits the budget."""

    def __init__(self) -> None:
        self.kept = KeptMatrix()
        self._chosen: dict[Hashable, ChosenMatrix] = {}
        self._opened: dict[MatrixInfo, Matrix] = {}
        self._readers: dict[Hashable, GeneReader] = {}
        self._seconds: dict[str, float] = {}

    async def choose(
        self, file: ExpressionFile, name: str | None, gene_names: str | None, asked: MarkerOptions
    ) -> ChosenMatrix:
        """Return the named matrix or the best one. Judging it reads the file, so is done once."""
        options = MarkerOptions(
            asked.normalize, asked.log_base, sample=asked.sample, preset=asked.preset
        )
        if (key := (name, gene_names, options)) not in self._chosen:
            named = None if name is None else {info.name: info for info in file.matrices}[name]
            chosen = await choose_matrix(file, options, named, gene_names)
            # What is kept knows its matrix by identity.
            matrix = self._opened.setdefault(chosen.info, chosen.expression.matrix)
            expression = replace(chosen.expression, matrix=matrix)
            self._chosen[key] = replace(chosen, expression=expression)
        return self._chosen[key]

    async def read(
        self,
        expression: Expression,
        treatment: Treatment,
        gene: int,
        likely: Iterable[int],
        report: Report,
    ) -> NDArray[np.float32]:
        """Return a gene's value in every cell. A pass over the file keeps `likely` genes too."""
        values = await self.kept.gene_values(expression.matrix, treatment, gene)
        if values is not None:
            return values
        if (key := contents_of(expression.matrix, treatment)) not in self._readers:
            self._readers = {key: GeneReader(treatment.input_of(expression), treatment.normalizes)}
        return await self._readers[key].read(gene, likely, report)

    def quick_tests(self, info: MatrixInfo, options: MarkerOptions, seconds: float) -> list[str]:
        """Note how long a run took, and return the kinds of test that would now be quick."""
        kind = "samples" if options.sample else "strata" if options.columns else "cells"
        self._seconds[kind] = seconds
        quick = {kind for kind, taken in self._seconds.items() if taken < _QUICK_SECONDS}
        if info.n_stored <= _FEW_VALUES:
            quick |= {"cells", "strata", "samples"}
        is_on_gpu = self.kept.device is not None and not self.kept.device.adapter.is_software
        # Means on linear scale are summed from the file, whatever is kept.
        if is_on_gpu and self.kept.is_whole and options.conventions.mean_in_log_space:
            quick.add("cells")
        return sorted(quick)


def unit_of(chosen: ChosenMatrix) -> str:
    """Name the scale of a cell's values, as they are tested."""
    if chosen.treatment.normalizes:
        return "ln(1 + counts per 10,000)"
    if chosen.scale.is_of_counts:
        return "Log counts"
    return _UNITS.get(chosen.scale.kind, "Expression")
