"""A simulated single-cell experiment with planted markers, for trying the page."""

import numpy as np

from tilewave.core.labels import Labels
from tilewave.core.matrix import SparseMatrix
from tilewave.formats.expression.file import ExpressionFile
from tilewave.formats.expression.gene_list import GeneList

_TYPE_SIZES = {"Amber": 720, "Birch": 540, "Coral": 420, "Dune": 330, "Ember": 240, "Fern": 150}
_N_GENES = 240
_MARKERS_PER_TYPE = 12
_CENTRES = np.array([[-4.2, 2.6], [-0.4, 4.6], [5.4, 2.2], [3.6, -3.4], [-1.4, -2.8], [-6, -3.6]])
_SEED = 0


class Example(ExpressionFile):
    """The markers planted in "Amber cells" are AMBER-1 to AMBER-12."""

    def __init__(self) -> None:
        numbers = range(1, sum(_TYPE_SIZES.values()) + 1)
        super().__init__("Simulated example", [f"cell-{number}" for number in numbers])
        random = np.random.default_rng(_SEED)
        types = np.repeat(np.arange(len(_TYPE_SIZES), dtype=np.int32), list(_TYPE_SIZES.values()))
        random.shuffle(types)
        batches = random.integers(2, size=self.n_cells, dtype=np.int32)
        self.add_labels("cell_type", Labels(types, tuple(f"{name} cells" for name in _TYPE_SIZES)))
        self.add_labels("batch", Labels(batches, ("Batch 1", "Batch 2")))

        means = np.tile(random.lognormal(-2.4, 0.9, _N_GENES), (len(_TYPE_SIZES), 1))
        gene_names = [f"SIM-{number}" for number in range(1, _N_GENES + 1)]
        for code, name in enumerate(_TYPE_SIZES):
            for number in range(_MARKERS_PER_TYPE):
                gene = code * _MARKERS_PER_TYPE + number
                means[code, gene] += 3 * 0.75**number
                gene_names[gene] = f"{name.upper()}-{number + 1}"
        depths = random.lognormal(0, 0.25, (self.n_cells, 1))
        counts = random.poisson(means[types] * depths)

        cells, genes = np.nonzero(counts)
        values = np.log1p(counts[cells, genes] / depths[cells, 0]).astype(np.float32)
        pointers = np.searchsorted(cells, np.arange(self.n_cells + 1))
        matrix = SparseMatrix(values, genes.astype(np.int32), pointers, (self.n_cells, _N_GENES))
        self.add_sparse(matrix, GeneList({"index": gene_names}))

        # Each type is a bent, turned cloud, as clusters look in a UMAP.
        along, across = random.uniform(-1, 1, self.n_cells), random.normal(0, 0.3, self.n_cells)
        along += random.normal(0, 0.2, self.n_cells)
        radii = np.sqrt(np.bincount(types))[types] / 14
        offsets = (along + 1j * (across + 0.4 * along**2)) * radii * np.exp(2.2j * types)
        places = _CENTRES[types] + np.column_stack([offsets.real, offsets.imag])
        self.add_embedding("X_umap", lambda: places.astype(np.float32))
