"""How many genes moved in each group."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.markers.options import MarkerOptions
from tilewave.markers.statistics import Statistics


def padj_limit(options: MarkerOptions) -> float:
    return 0.05 if options.max_padj is None else options.max_padj


def count_moved(statistics: Statistics) -> dict[str, NDArray[Any]]:
    """Return a row for each group. Of the run's filters, only those on p and fold change count."""
    options, contrast = statistics.options, statistics.sums.contrast
    every_gene = replace(statistics, options=options.unfiltered())
    counts = []
    for group in contrast.groups:
        genes, columns = every_gene.of_group(group)
        moved = columns["pvals_adj"] <= padj_limit(options)
        if options.min_logfc is not None:
            moved &= np.abs(columns["logfoldchanges"]) >= options.min_logfc
        scores = columns["scores"][moved]
        counts.append((len(genes), (scores > 0).sum(), (scores < 0).sum()))
    tested, up, down = np.array(counts, np.int64).T
    groups = np.array(list(contrast.groups), object)
    return {
        "group": groups,
        "cells": contrast.row_sizes[1:],
        "tested": tested,
        "up": up,
        "down": down,
    }
