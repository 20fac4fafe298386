"""What Tilewave reads from files of any format, as JSON. The browser tests run this too."""

from support.h5ad_snapshot import densify, digest
from tilewave.core.errors import InputError
from tilewave.formats.expression.opening import open_expression


async def read_or_refusal(files):
    try:
        with await open_expression(files) as file:
            return {
                "cells": list(file.cell_names),
                "matrices": [await _matrix(file.expression(info)) for info in file.matrices],
                "labels": {c.name: spelled(file.labels(c.name)) for c in file.label_columns},
                "embeddings": {name: digest(file.embedding(name)) for name in file.embeddings},
            }
    except InputError as error:
        return str(error)


async def _matrix(expression):
    return [list(expression.gene_names), digest(await densify(expression.matrix))]


def spelled(labels):
    return [labels.names[code] if code >= 0 else None for code in labels.codes]
