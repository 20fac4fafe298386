"""scanpy's `tl.rank_genes_groups`, on Tilewave's kernels."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tilewave.core.errors import InputError, require_choice
from tilewave.core.expression import Expression
from tilewave.core.labels import Labels
from tilewave.core.run import Progress, RunOptions
from tilewave.markers.input.arrays import as_mask, as_matrix
from tilewave.markers.job import find_markers
from tilewave.markers.options import REST, MarkerOptions
from tilewave.markers.result import MarkerResult, all_tables
from tilewave.runtime.blocking import require_blocking, wait, warn_caller

__all__ = ["rank_genes_groups"]

_DTYPES = {"names": "O", "scores": "f4", "pvals": "f8", "pvals_adj": "f8", "logfoldchanges": "f4"}


def __dir__() -> list[str]:
    return __all__


def rank_genes_groups(
    adata: Any,
    groupby: Any,
    *,
    mask: Any = None,
    mask_var: Any = None,
    use_raw: bool | None = None,
    groups: Iterable[object] = "all",
    reference: str = REST,
    n_genes: int | None = None,
    rankby_abs: bool = False,
    pts: bool = False,
    key_added: str | None = None,
    copy: bool = False,
    method: str | None = None,
    corr_method: str = "benjamini-hochberg",
    tie_correct: bool = False,
    use: Any = None,
    mean_in_log_space: bool = True,
    out: bool = False,
    layer: str | None = None,
    backend: str = "auto",
    max_memory_mb: float | None = None,
    progress: Callable[[Progress], None] | None = None,
    client: Any = None,
) -> Any:
    """Run the Wilcoxon rank-sum test, and store its results in `adata.uns` as scanpy does.

    The arguments and choices are those of scanpy 1.13: values are never normalised, and unlabelled
    cells count among the rest. A warning says when either makes the result misleading.

    Args:
        adata: An AnnData object with log1p-transformed values. A backed one is read in slices.
        groupby: The column of `adata.obs` that holds the groups, or its accessor.
        mask: True for each gene to test, or such a column: "var.name" or `A.var["name"]`.
        mask_var: The older form of `mask`, which takes a column's plain name.
        use_raw: Whether to test `adata.raw`. By default it is, if present and no layer is named.
        groups: The groups to test, or "all".
        reference: "rest" for all other cells, or the group to compare with.
        n_genes: How many top genes to keep in each group. The default is all of them.
        rankby_abs: Whether to order genes by the size of their scores, whatever the sign.
        pts: Whether to store the share of cells that express each gene too.
        key_added: The key in `adata.uns`. The default is "rank_genes_groups".
        copy: Whether to leave `adata` alone, and return a copy in memory that has the results.
        method: None or "wilcoxon", which mean the same.
        corr_method: "benjamini-hochberg" or "bonferroni".
        tie_correct: Whether to correct the variance for ties.
        use: The matrix to test: "X" or "layers.name", or `A.X` or `A.layers["name"]`.
        mean_in_log_space: Whether fold changes compare means of the logarithms, and not means on
            linear scale.
        out: Whether to return the results as a dict, and store nothing.
        layer: The older form of `use`, which takes a layer's plain name.
        backend: "auto", "webgpu" or "cpu".
        max_memory_mb: The budget for working memory. The default follows from the device.
        progress: Called with a `stage` and a `fraction` after each small step.
        client: A dask.distributed `Client`, or a scheduler's address, whose workers do the work.

    Raises:
        InputError: For bad data or options. Earlier results are then kept.
        BackendError: If the named backend is missing or fails.
    """
    require_blocking("rank_genes_groups")
    if method not in (None, "wilcoxon"):
        raise InputError(
            f"Tilewave runs only the Wilcoxon test, not {method!r}. "
            "Pass method='wilcoxon', or use scanpy for this one."
        )
    for clash, names in (
        (mask is not None and mask_var is not None, "mask and mask_var"),
        (use is not None and layer is not None, "use and layer"),
        (use is not None and use_raw, "use and use_raw=True"),
        (out and copy, "out=True and copy=True"),
    ):
        if clash:
            raise InputError(f"{names} cannot go together. Give only one.")
    adata = _to_annotate(adata, copy)
    groupby = _column_of("obs", groupby)
    require_choice("column of adata.obs", groupby, adata.obs.columns)
    if use_raw is None:
        use_raw = adata.raw is not None and layer is None and use is None
    if use is not None:
        layer = _layer_of(use)
    if mask is not None:
        mask_var = mask.removeprefix("var.") if isinstance(mask, str) else mask
    values, var_names = _choose_values(adata, use_raw, layer)
    genes = _choose_genes(adata, _column_of("var", mask_var), len(var_names))
    options = MarkerOptions.of(locals() | {"preset": "scanpy", "genes": genes})
    # This is what puts text labels in natural order, and what scanpy's plots expect.
    adata.strings_to_categoricals()
    labels = Labels.of(adata.obs[groupby])
    log_base = adata.uns.get("log1p", {}).get("base")
    expression = Expression(as_matrix(values), var_names, adata.obs_names, log_base)
    run = RunOptions(backend, max_memory_mb, progress, client)
    # The shares cover every gene, however few are ranked.
    asked = replace(options, n_genes=None) if pts else options
    result = wait(find_markers(expression, labels, asked, run))
    warn_caller(result.warnings)
    params = {
        "groupby": groupby,
        "reference": options.reference,
        "method": "wilcoxon",
        "use_raw": use_raw,
        "layer": layer,
        "corr_method": corr_method,
    }
    tables = _lay_out(result, options, var_names, options.groups or labels.names, pts)
    stored = {"params": params} | tables
    if out:
        return stored
    adata.uns["rank_genes_groups" if key_added is None else key_added] = stored
    return adata if copy else None


def _column_of(table: str, given: Any) -> Any:
    """Return the name that an accessor such as `A.obs["name"]` holds, or else `given`."""
    if not hasattr(given, "acc"):
        return given
    if getattr(given.acc, "dim", None) != table or not isinstance(given.idx, str):
        raise InputError(f"Expected a column of adata.{table}, not {given!r}.")
    return given.idx


def _layer_of(use: Any) -> str | None:
    """Return the layer that `use` names, or None for X."""
    if isinstance(use, str) and (use == "X" or use.startswith("layers.")):
        return None if use == "X" else use.removeprefix("layers.")
    if type(use).__name__ != "LayerAcc":
        raise InputError(f"use must be 'X', 'layers.name' or such an accessor, not {use!r}.")
    layer: str | None = use.k
    return layer


def _to_annotate(adata: Any, copy: bool) -> Any:
    if not hasattr(adata, "isbacked"):
        raise InputError(
            f"Expected an AnnData object, not {type(adata).__name__}. "
            "For a matrix and labels, call tilewave.rank_genes_groups."
        )
    if copy:
        return adata.to_memory(copy=True) if adata.isbacked else adata.copy()
    if adata.isbacked and adata.is_view:
        raise InputError(
            "A view of a backed AnnData cannot store results. Pass copy=True to load its cells, "
            "or call tilewave.rank_genes_groups with subset= on the whole matrix."
        )
    return adata


def _choose_values(adata: Any, use_raw: bool, layer: str | None) -> tuple[Any, Any]:
    """Return the matrix to test and the index of its genes."""
    if layer is not None:
        if use_raw:
            raise InputError("A layer and use_raw=True name two matrices. Give only one.")
        # Since anndata 0.13, X is listed as the layer None.
        layers = [name for name in adata.layers if name is not None]
        if not layers:
            raise InputError(f"There is no layer {layer!r}: adata has none. Leave layer out.")
        require_choice("layer", layer, layers)
        return adata.layers[layer], adata.var_names
    holder = adata.raw if use_raw else adata
    if holder is None:
        raise InputError("use_raw is True, but adata.raw is empty. Leave use_raw out.")
    values = holder.X
    if values is None:
        raise InputError("adata.X is empty. Name a layer.")
    return values, holder.var_names


def _choose_genes(adata: Any, mask_var: Any, n_genes: int) -> tuple[int, ...] | None:
    if mask_var is None:
        return None
    if isinstance(mask_var, str):
        require_choice("column of adata.var", mask_var, adata.var.columns)
        mask_var = adata.var[mask_var]
    if np.shape(mask_var) == (adata.n_vars,) != (n_genes,):
        raise InputError(
            f"The mask covers the {adata.n_vars:,} genes of adata, but adata.raw has {n_genes:,}. "
            "Pass use_raw=False, or a mask of raw's genes."
        )
    return tuple(np.flatnonzero(as_mask(mask_var, "The mask", n_genes, "gene")).tolist())


def _lay_out(
    result: MarkerResult, options: MarkerOptions, var_names: Any, order: Sequence[str], pts: bool
) -> dict[str, Any]:
    """Return a record array for each statistic, with a field for each group, and the shares."""
    import pandas as pd

    tested = np.arange(len(var_names)) if options.genes is None else np.array(options.genes)
    n_top = min(options.n_genes or len(tested), len(tested))
    stored: dict[str, Any] = {
        column: np.recarray(n_top, [(group, dtype) for group in result.groups])
        for column, dtype in _DTYPES.items()
    }
    shares: dict[str, Any] = {}
    other_shares: dict[str, Any] = {}
    for tables, flat in all_tables(result):
        fields = slice(tables.rows.start - 1, tables.rows.stop - 1)
        groups = result.groups[fields]
        block = {column: values.reshape(len(groups), -1) for column, values in flat.items()}
        for column, dtype in _DTYPES.items():
            records, top = np.asarray(stored[column]), block[column][:, :n_top]
            if dtype == "O":
                for group, names in zip(groups, top, strict=True):
                    records[group] = names
            else:
                # A record's fields lie side by side, so a block fills many at each visit.
                records.view(dtype).reshape(n_top, len(result.groups))[:, fields] = top.T
        if pts:
            in_place = np.argsort(tables.genes.reshape(len(groups), -1))
            for found, column in (shares, "pct_nz_group"), (other_shares, "pct_nz_reference"):
                by_gene = np.take_along_axis(block[column], in_place, 1)
                found.update(zip(groups, by_gene, strict=True))
    if pts:
        if result.reference == REST:
            stored["pts_rest"] = pd.DataFrame(other_shares, var_names[tested])
        else:
            shares[result.reference] = other_shares[result.groups[0]]
        columns = {name: shares[name] for name in (*order, result.reference) if name in shares}
        stored["pts"] = pd.DataFrame(columns, var_names[tested])
    return stored
