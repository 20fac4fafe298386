"""The check that every path gets, on paths that are wrong in each way."""

from dataclasses import replace

import numpy as np
import pytest

from tilewave.alignment.exact.records import Costs, Path
from tilewave.alignment.exact.traceback.rescore import require_rescoring
from tilewave.core.errors import WrongAnswerError

COSTS = Costs(7, 2, np.eye(5, dtype=np.int32) * 5 - 3)
QUERY, TARGET = bytes([1, 2, 3, 4, 4]), bytes([1, 2, 1])


def path(score, moves):
    return Path(score, range(5), range(3), np.array(["?MDI".index(m) for m in moves], np.uint8))


# The first ends in a gap and the second begins with one, which must not be taken for its extension.
RIGHT = [path(2 + 2 - 3 - 9, "MMMII"), path(-9 - 9, "IIMMM")]


@pytest.mark.parametrize(
    "wrong",
    [
        replace(RIGHT[1], score=-17),
        replace(RIGHT[1], query_span=range(4)),
        replace(RIGHT[1], target_span=range(1, 4)),
        path(-18, ""),
    ],
)
def test_one_wrong_path_among_right_ones_is_noticed(wrong):
    require_rescoring(RIGHT, [QUERY] * 2, [TARGET] * 2, COSTS)
    with pytest.raises(WrongAnswerError):
        require_rescoring([*RIGHT, wrong], [QUERY] * 3, [TARGET] * 3, COSTS)
