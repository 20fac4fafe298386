"""A marker workload, saved as one .h5ad for every tool, with SciPy's answers for a sample of it."""

import h5py
import numpy as np
from outcomes import WrongAnswerError
from scipy import sparse, stats

from tilewave.bench.markers import cell_types, perturbations
from tilewave.markers.options import REST

EXPERIMENTS = {"expression": cell_types, "screen": perturbations}
ARRAYS = ("data", "indices", "indptr")
N_CHECKED_GENES, N_CHECKED_GROUPS = 40, 5
# Some peers report Z in single precision.
TOLERANCE = 1e-4


class MarkerData:
    """A tool reports Z for each of `groups` and `genes`. Both are named by their numbers."""

    def __init__(self, workload, scale, folder):
        experiment = EXPERIMENTS[workload](scale)
        codes = experiment.groups
        self.reference, self.shape = experiment.reference, (len(codes), experiment.n_genes)
        matrix = sparse.csr_matrix(experiment.csr, self.shape)
        self.n_bytes = matrix.data.nbytes + matrix.indices.nbytes
        self.path = folder / f"{workload}-{scale:g}.h5ad"
        self._write(matrix, codes)

        rng = np.random.default_rng(0)
        genes = rng.choice(self.shape[1], N_CHECKED_GENES, replace=False)
        tested = [code for code in np.unique(codes) if str(code) != self.reference]
        groups = rng.permutation(tested)[:N_CHECKED_GROUPS]
        self.genes, self.groups = list(map(str, genes)), list(map(str, groups))
        columns = matrix[:, genes].toarray().T
        self._expected = np.array([self._z_scores(columns, codes, group) for group in groups])

    def load(self):
        """Return the matrix and each cell's group, in memory."""
        with h5py.File(self.path) as file:
            csr = tuple(file["X"][name][:] for name in ARRAYS)
            return sparse.csr_matrix(csr, self.shape), file["obs/group"][:]

    def require_right(self, who, scores):
        is_defined = np.isfinite(self._expected)
        found, expected = np.array(scores, float)[is_defined], self._expected[is_defined]
        if not np.allclose(found, expected, TOLERANCE, TOLERANCE):
            worst = np.abs(found - expected).max()
            raise WrongAnswerError(f"{who} gave a wrong answer: Z is off by {worst:.2g}")

    def _write(self, matrix, codes):
        with h5py.File(self.path, "w") as file:
            _mark(file, "anndata", "0.1.0")
            stored = _mark(file.create_group("X"), "csr_matrix", "0.1.0", shape=self.shape)
            for name in ARRAYS:
                stored[name] = getattr(matrix, name)
            for name, size in zip(("obs", "var"), self.shape, strict=True):
                frame = _mark(file.create_group(name), "dataframe", "0.2.0", _index="_index")
                frame.attrs["column-order"] = np.array(["group"] * (name == "obs"), "S")
                frame["_index"] = np.arange(size).astype("S").astype(h5py.string_dtype())
            file["obs/group"] = codes

    def _z_scores(self, columns, codes, group):
        if self.reference != REST:
            is_compared = np.isin(codes, [group, int(self.reference)])
            columns, codes = columns[:, is_compared], codes[is_compared]
        ranks = stats.rankdata(columns.astype(float), axis=1)
        is_member = codes == group
        n, total = is_member.sum(), len(codes)
        variance = n * (total - n) / (total - 1) * ranks.var(axis=1)
        with np.errstate(invalid="ignore"):
            return (ranks[:, is_member].sum(axis=1) - n * (total + 1) / 2) / np.sqrt(variance)


def _mark(group, encoding, version, **attributes):
    group.attrs.update({"encoding-type": encoding, "encoding-version": version, **attributes})
    return group
