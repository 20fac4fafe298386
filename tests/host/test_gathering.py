import numpy as np
import pytest

from tilewave.host.gathering import gather_runs


@pytest.mark.parametrize("index_type", ["i4", "i8", "u4", "u2", ">i4"])
@pytest.mark.parametrize("value_type", ["f4", "f8", "f2", "i8", "u1", "?", ">f4"])
@pytest.mark.parametrize("step", [1, 2])
def test_runs_of_any_arrays_are_their_slices(value_type, index_type, step):
    rng = np.random.default_rng(0)
    wholes = (rng.integers(0, 200, 9000).astype(dtype) for dtype in (value_type, index_type))
    arrays = [whole[100:1100:step] for whole in wholes]
    starts, stops = np.sort(rng.integers(0, 501, 400)).reshape(-1, 2).T
    for array, found in zip(arrays, gather_runs(*arrays, starts, stops - starts), strict=True):
        expected = np.concatenate([array[a:b] for a, b in zip(starts, stops, strict=True)])
        assert found.tolist() == expected.tolist()
        assert not np.shares_memory(found, array)


def test_only_empty_runs():
    found = gather_runs(np.ones(5, "f4"), np.ones(5, "i4"), np.array([0, 5]), np.zeros(2, int))
    assert [len(each) for each in found] == [0, 0]
