"""A few genes on which a GPU must agree with NumPy."""

from dataclasses import replace
from itertools import product

import numpy as np

from tilewave.core.expression import Expression
from tilewave.core.labels import Labels
from tilewave.core.matrix import SparseMatrix
from tilewave.gpu.device import Device
from tilewave.markers.input.reader import MatrixReader
from tilewave.markers.options import MarkerOptions
from tilewave.markers.sums.contrast import make_contrast
from tilewave.markers.sums.group_sums import GroupSums
from tilewave.markers.sums.summing import SummingJob
from tilewave.runtime.session import Session


async def ranks_genes(session: Session) -> bool:
    """Try each sort that the session's GPU has."""
    cells = np.arange(2500)[:, None]
    values = (cells**2 % [7, 997] * (cells % [1, 9] == 0) / 4 - [0.5, 0]).astype(np.float32)
    pointers = np.append(0, np.count_nonzero(values, axis=1).cumsum())
    matrix = SparseMatrix(values[values != 0], values.nonzero()[1], pointers, (len(cells), 2))
    expression, labels = Expression(matrix, ["", ""]), Labels.of(cells[:, 0] % 3)
    answers = set()
    sorts = ["bitonic", "radix"] if isinstance(session.device, Device) else ["auto"]
    for sort, each in [("auto", replace(session, device=None)), *product(sorts, [session])]:
        options = MarkerOptions(sort=sort)
        sums = GroupSums.empty(make_contrast(labels, options), 2, options.conventions)
        job = SummingJob(MatrixReader(expression, False), sums, options, None)
        await job.resume(each)
        answers.add(sums.records.tobytes())
    return len(answers) == 1
