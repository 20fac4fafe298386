"""Runs Markers on an AnnData object for the page's actions, and calls those natively."""

import asyncio
import io
import json
from itertools import count

import numpy as np
import pandas as pd
from scipy import sparse

from tilewave.app.markers.figures import actions as figures
from tilewave.app.markers.finding import Finding, MarkerOrigin
from tilewave.app.markers.state import state
from tilewave.app.worker import Call
from tilewave.core.labels import Labels
from tilewave.core.run import RunOptions
from tilewave.formats.expression.file import ExpressionFile
from tilewave.formats.expression.gene_list import GeneList
from tilewave.markers.input.arrays import as_matrix
from tilewave.markers.job import find_markers
from tilewave.markers.options import MarkerOptions

# Far from the numbers that the page's own runs take.
_numbers = count(1_000_000)


def find(adata, column, subset=None, **options):
    """Return the number of the result, which is `state.findings[number]`."""
    file = ExpressionFile("cells.h5ad", list(adata.obs_names))
    values = adata.X if sparse.issparse(adata.X) else sparse.csr_matrix(adata.X)
    file.add_sparse(as_matrix(values), GeneList({"index": list(adata.var_names)}))
    for name in adata.obs:
        file.add_labels(name, Labels.of(adata.obs[name]))
    state.adopt(file)
    labels, asked = MarkerOptions.of(options).pooling(state.labels(column, subset))
    columns = {option: file.labels(name) for option, name in asked.columns.items()}
    expression, number = file.expression(file.matrices[0]), next(_numbers)
    how, matrices = RunOptions("cpu"), state.matrices
    result = asyncio.run(find_markers(expression, labels, asked, how, None, columns, matrices.kept))
    origin = MarkerOrigin(file.name, "X", column, subset, asked.reference)
    finding = Finding(
        file,
        expression,
        column,
        labels,
        asked,
        result,
        origin,
        matrices,
        within=columns.get("within"),
    )
    state.findings[number] = finding
    return number


def ask(action, **request):
    return asyncio.run(action(Call([], lambda _: None), **request))


def drawn(result, group, kind, **request):
    """Return a figure as it reaches the page."""
    figure = ask(figures.figure, result=result, group=group, kind=kind, **request)
    return json.loads(json.dumps(figure, allow_nan=False))


def saved(result, group, kind, **request):
    """Return a figure's CSV."""
    file = ask(figures.download_csv, result=result, group=group, kind=kind, **request)
    return pd.read_csv(io.StringIO("".join(file.chunks)), dtype={"group": str})


def simulated_cells():
    """Counts of four kinds of cells, in which the dose raises g8 in kind a."""
    import anndata

    random, cells = np.random.default_rng(0), np.arange(1600)
    obs = pd.DataFrame(
        {
            "kind": random.choice(list("abcd"), len(cells)),
            "dose": np.array(["none", "high"])[cells % 2],
            "donor": [f"d{cell // 400}" for cell in cells],
        },
        map(str, cells),
    )
    means = np.tile(random.uniform(0.3, 1, 40), (len(cells), 1))
    means[:, :8] += obs[["kind"]].to_numpy() == list("abcdabcd")
    means[(obs.kind == "a") & (obs.dose == "high"), 8] *= 6
    counts = sparse.csr_matrix(random.poisson(means).astype(np.float32))
    genes = pd.DataFrame(index=[f"g{gene}" for gene in range(40)])
    return anndata.AnnData(counts, obs.astype("category"), genes)
