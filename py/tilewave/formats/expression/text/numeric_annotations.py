"""Finds labels and measures of cells that a table holds among its genes, as numbers."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from tilewave.core.matrix import SparseMatrix
from tilewave.formats.expression.non_genes import is_label_heading

# Words, as in "nuclear size" or "Cell_Radius". A symbol has a digit, or is capitals, or is short.
_WORDS = re.compile(r"[A-Z]?[a-z]+([_. ]\(?[^\W\d]+\)?)+|[a-z]{4,}|[A-Z][a-z]{6,}")


async def find_numeric_annotations(
    matrix: SparseMatrix, genes: Sequence[str], label_names: Collection[str]
) -> tuple[dict[str, list[str]], list[str]]:
    """Return the labels by name, and the names of the measures.

    A measure, such as an area, has fractions where nearly all the genes have whole counts.
    """
    labels = [at for at, name in enumerate(genes) if name in label_names or is_label_heading(name)]
    words = [at for at, name in enumerate(genes) if _WORDS.fullmatch(name)]
    # Where many names are words, that is how this species' genes are spelled.
    if 2 * len(words) > len(genes):
        words = []
    if not labels and not words:
        return {}, []
    cell_of, gene_of, stored = (await matrix.read(range(matrix.n_lines))).nonzeros()
    as_text = {}
    for gene in labels:
        values = np.zeros(matrix.n_cells, np.float32)
        values[cell_of[gene_of == gene]] = stored[gene_of == gene]
        as_text[genes[gene]] = list(map(str, values))
    with_fractions = set(np.unique(gene_of[stored != np.rint(stored)]).tolist())
    # Estimated counts have fractions in symbols too.
    return as_text, [genes[at] for at in with_fractions] if with_fractions <= set(words) else []
