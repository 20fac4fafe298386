"""The marker workloads: from a CSR matrix in memory to every group's finished table.

Each table is made whole (statistics, adjusted p-values, genes in order) and then dropped, since a
screen's 2,000 would not fit in a page together.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.bench.expression import Csr, select_genes, simulate_expression
from tilewave.bench.timing import Trial, Workload
from tilewave.core.expression import Expression
from tilewave.core.labels import Labels
from tilewave.core.matrix import SparseMatrix
from tilewave.core.run import RunOptions
from tilewave.markers.job import find_markers
from tilewave.markers.options import REST, MarkerOptions
from tilewave.markers.result import MarkerResult, all_tables
from tilewave.runtime.session import Session

_CELLS, _GENES, _GROUPS = 100_000, 20_000, 20
_SCREEN_GENES, _SCREEN_GROUPS, _CONTROL_CELLS, _CELLS_PER_GROUP = 8_000, 2_000, 5_000, 100
_CHECKED_GENES, _CHECKED_GROUPS = 200, 20


@dataclass(frozen=True)
class Experiment:
    """`groups` has each cell's group. `reference` is what each group is tested against."""

    csr: Csr
    n_genes: int
    groups: NDArray[np.int64]
    reference: str = REST


def cell_types(scale: float) -> Experiment:
    n_cells = max(round(_CELLS * scale), 10 * _GROUPS)
    csr, groups = simulate_expression(n_cells, _GENES, _GROUPS)
    return Experiment(csr, _GENES, groups)


def perturbations(scale: float) -> Experiment:
    """Return many small groups and a control, group 0. A smaller screen has fewer groups."""
    n_groups = max(round(_SCREEN_GROUPS * scale), 2)
    n_controls = max(round(_CONTROL_CELLS * scale), _CELLS_PER_GROUP)
    n_cells = n_controls + n_groups * _CELLS_PER_GROUP
    csr, groups = simulate_expression(n_cells, _SCREEN_GENES, n_groups)
    groups += 1
    groups[:n_controls] = 0
    return Experiment(csr, _SCREEN_GENES, groups, "0")


def expression(scale: float) -> Workload:
    return _workload(cell_types(scale))


def screen(scale: float) -> Workload:
    return _workload(perturbations(scale))


async def make_every_table(
    data: Expression, labels: Labels, reference: str, options: RunOptions
) -> MarkerResult:
    """Do all that a marker workload times."""
    result = await find_markers(data, labels, MarkerOptions(reference=reference), options)
    session = Session(None, 0, options.progress)
    for _ in all_tables(result):
        await session.report("Making tables", 1)
    return result


def _workload(experiment: Experiment) -> Workload:
    csr, n_genes, groups = experiment.csr, experiment.n_genes, experiment.groups
    names = [str(gene) for gene in range(n_genes)]

    async def agrees_with_numpy(result: MarkerResult) -> bool:
        genes = np.sort(np.random.default_rng(0).choice(n_genes, _CHECKED_GENES, replace=False))
        sample = Expression(select_genes(csr, n_genes, genes), [names[gene] for gene in genes])
        asked = MarkerOptions(reference=experiment.reference, normalize=False)
        check = await find_markers(sample, Labels.of(groups), asked, RunOptions("cpu"))
        return all(
            _scores(check.table(group)).items() <= _scores(result.table(group)).items()
            for group in check.groups[:: max(len(check.groups) // _CHECKED_GROUPS, 1)]
        )

    async def run(options: RunOptions) -> Trial:
        data = Expression(SparseMatrix(*csr, (len(groups), n_genes)), names)
        result = await make_every_table(data, Labels.of(groups), experiment.reference, options)
        return Trial(result.run, lambda: agrees_with_numpy(result))

    n_values, has_control = len(csr[0]), experiment.reference != REST
    size = (
        f"{len(groups):,} cells x {n_genes:,} genes, {n_values:,} non-zeros, "
        f"{len(np.unique(groups)) - has_control:,} groups{' against a control' * has_control}"
    )
    return Workload(size, n_values / 1e6, "M non-zeros/s", run)


def _scores(table: dict[str, NDArray[Any]]) -> dict[str, float]:
    return dict(zip(table["names"], table["scores"].tolist(), strict=True))
