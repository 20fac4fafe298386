"""All that Tilewave reads from a file, as JSON. The browser tests run this module in the worker."""

import hashlib

import numpy as np

from tilewave.core.errors import InputError
from tilewave.formats.expression.opening import open_expression


def digest(dense):
    values = np.ascontiguousarray(dense, np.float32) + np.float32(0)
    return hashlib.sha256(np.where(np.isnan(values), np.float32("nan"), values)).hexdigest()


async def densify(matrix):
    dense = np.zeros((matrix.n_cells, matrix.n_genes), np.float32)
    step = matrix.n_lines // 3 + 1
    for start in range(0, matrix.n_lines, step):
        block = await matrix.read(range(start, min(start + step, matrix.n_lines)))
        cells, genes, values = block.nonzeros()
        dense[cells, genes] = values
    return dense


async def snapshot(user_file):
    with await open_expression([user_file]) as file:
        matrices = {}
        for info in file.matrices:
            expression = file.expression(info)
            matrices[info.name] = {
                "storage": info.storage,
                "n_stored": info.n_stored,
                "genes": list(expression.gene_names),
                "values": digest(await densify(expression.matrix)),
            }
        columns = {}
        for column in file.label_columns:
            labels = file.labels(column.name)
            columns[column.name] = {
                "n_groups": column.n_groups,
                "names": list(labels.names),
                "codes": labels.codes.tolist(),
            }
        return {
            "default": file.matrices[0].name,
            "cells": list(expression.cell_names),
            "last_cell": expression.cell_names[file.n_cells - 1],
            "log_base": expression.log_base,
            "matrices": matrices,
            "columns": columns,
        }


async def snapshot_or_refusal(user_file):
    try:
        return await snapshot(user_file)
    except InputError as error:
        return str(error)
