"""A simulated single-cell experiment with planted effects, for trying the page."""

import numpy as np
from numpy.typing import NDArray

from tilewave.core.labels import Labels
from tilewave.core.matrix import Floats, SparseMatrix
from tilewave.formats.expression.file import ExpressionFile
from tilewave.formats.expression.gene_list import GeneList

_ABOUT = "Invented counts of six cell types, from six donors with and without a treatment."
_TYPE_SIZES = {"Amber": 720, "Birch": 540, "Coral": 420, "Dune": 330, "Ember": 240, "Fern": 150}
# How strongly each cell type responds to the treatment.
_RESPONSES = np.array([1, 0, 0.45, 0, 0, 0])
_TYPE_WITH_TIP = 1
_N_GENES, _N_DONORS = 240, 6
_FAMILY_SIZES = {name.upper(): 12 for name in _TYPE_SIZES} | {"RISE": 20, "FALL": 12, "TIP": 6}
_CENTRES = np.array([[-4.2, 2.6], [0.6, 5.4], [5.4, 2.2], [3.6, -3.4], [-1.4, -2.8], [-6, -3.6]])
_SEED = 0


class Example(ExpressionFile):
    """A gene's name tells what was planted in it.

    AMBER-1 to AMBER-12 mark "Amber cells". The treatment moves RISE-n and FALL-n, in Amber cells
    and less in Coral cells. TIP-n mark one end of the Birch cells, which has no label of its own.
    """

    def __init__(self) -> None:
        numbers = range(1, sum(_TYPE_SIZES.values()) + 1)
        super().__init__("Simulated example", [f"cell-{number}" for number in numbers], [_ABOUT])
        random = np.random.default_rng(_SEED)
        order = random.permutation(self.n_cells).astype(np.int32)
        types = np.repeat(np.arange(len(_TYPE_SIZES), dtype=np.int32), list(_TYPE_SIZES.values()))
        # Dealt out in turn, so that every sample has enough cells of the rarest type.
        types, (donors, treated) = types[order], np.divmod(order % (2 * _N_DONORS), 2)
        self.add_labels("cell_type", Labels(types, tuple(f"{name} cells" for name in _TYPE_SIZES)))
        self.add_labels("condition", Labels(treated, ("control", "treated")))
        self.add_labels("donor", Labels(donors, tuple(f"Donor {n + 1}" for n in range(_N_DONORS))))
        self.add_labels("batch", Labels(donors % 2, ("Batch 1", "Batch 2")))

        # A cell's place along its cloud on the map.
        along = random.uniform(-1, 1, self.n_cells) + random.normal(0, 0.2, self.n_cells)
        response = _RESPONSES[types] * treated
        names, means = _planted(random, types, response, (types == _TYPE_WITH_TIP) & (along > 0.6))
        means *= random.lognormal(0, 0.25, (_N_DONORS, _N_GENES))[donors]
        means *= random.lognormal(0, 0.08, (_N_DONORS, 2, _N_GENES))[donors, treated]
        counts = random.poisson(means * random.lognormal(0, 0.25, (self.n_cells, 1)))

        cells, genes = np.nonzero(counts)
        values = counts[cells, genes].astype(np.float32)
        pointers = np.searchsorted(cells, np.arange(self.n_cells + 1))
        matrix = SparseMatrix(values, genes.astype(np.int32), pointers, (self.n_cells, _N_GENES))
        self.add_sparse(matrix, GeneList({"index": names}))
        places = _map(types, along, random.normal(-0.3 * response, 0.27))
        self.add_embedding("X_umap", lambda: places)


def _planted(
    random: np.random.Generator, types: NDArray[np.int32], response: Floats, tip: NDArray[np.bool_]
) -> tuple[list[str], Floats]:
    """Return the genes' names, and their mean counts as cells x genes."""
    sizes = _FAMILY_SIZES | {"SIM": _N_GENES - sum(_FAMILY_SIZES.values())}
    names = [f"{family}-{number + 1}" for family, size in sizes.items() for number in range(size)]
    means = {
        family: np.tile(random.lognormal(-2.4, 0.5, size), (len(types), 1))
        for family, size in sizes.items()
    }
    marked = {name.upper(): types == code for code, name in enumerate(_TYPE_SIZES)} | {"TIP": tip}
    for family, cells in marked.items():
        means[family][cells] += 4 * 0.75 ** np.arange(sizes[family])
    for family, level, log2_change in ("RISE", 4, 2.2), ("FALL", 9, -2):
        changes = log2_change * 0.92 ** np.arange(sizes[family])
        means[family] *= level * 2 ** np.outer(response, changes)
    means["SIM"] *= random.lognormal(1.7, 1, sizes["SIM"])
    return names, np.hstack(list(means.values()))


def _map(types: NDArray[np.int32], along: Floats, across: Floats) -> NDArray[np.float32]:
    """Make each type a bent, turned cloud, as clusters look in a UMAP."""
    radii = np.sqrt(np.bincount(types))[types] / 14
    offsets = (along + 1j * (across + 0.4 * along**2)) * radii * np.exp(2.2j * types)
    places: Floats = _CENTRES[types] + np.column_stack([offsets.real, offsets.imag])
    return places.astype(np.float32)
