import numpy as np
import pandas as pd
import pytest

import tilewave

NAMES = ["CD4+ T", "CD8+", "B", "A", "A+B", "NK"]
LABELS = np.array(NAMES * 10)
VALUES = np.log1p(np.random.default_rng(0).random((60, 5)) * 9)


def markers(labels=LABELS, **options):
    return tilewave.rank_genes_groups(VALUES, labels, backend="cpu", **options)


@pytest.mark.parametrize(
    ("given", "members"),
    [
        ("CD4+ T+CD8+", ["CD4+ T", "CD8+"]),
        ("CD8++B", ["CD8+", "B"]),
        ("A+B", ["A+B"]),
        ("A + B", ["A", "B"]),
        (["A", "B"], ["A", "B"]),
        (["A+B", "B"], ["A+B", "B"]),
    ],
)
def test_a_pool_is_its_groups_under_one_label(given, members):
    merged = np.where(np.isin(LABELS, members), "pool", LABELS)
    for asked, expected in (
        ({"groups": [given]}, {"groups": ["pool"]}),
        ({"groups": [given], "reference": "NK"}, {"groups": ["pool"], "reference": "NK"}),
        ({"reference": given}, {"reference": "pool"}),
    ):
        ours, theirs = markers(**asked).to_pandas(), markers(merged, **expected).to_pandas()
        pd.testing.assert_frame_equal(ours.drop(columns="group"), theirs.drop(columns="group"))


def test_a_pool_never_takes_a_labels_name():
    labels = np.char.replace(LABELS, "A+B", "A + B")
    sizes = markers(labels, groups=[["A", "B"], "A + B"]).group_sizes
    assert sizes == {"A + B (pooled)": 20, "A + B": 10}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups": ["A+B+NK"]}, "could pool"),
        ({"groups": ["A+NK"], "reference": "NK"}, "'NK' is in both"),
        ({"groups": ["A+C"]}, "Unknown group 'A.C'"),
        ({"reference": ["A", "C"]}, "Unknown group 'C'"),
        ({"reference": []}, "names no group"),
    ],
)
def test_a_pool_in_doubt_is_refused(options, message):
    with pytest.raises(tilewave.InputError, match=message):
        markers(**options)
