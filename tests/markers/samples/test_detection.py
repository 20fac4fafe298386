"""When the test of samples is the default, on columns as real files name them."""

import numpy as np
import pytest

from tilewave.core.labels import Labels
from tilewave.formats.expression.file import ExpressionFile
from tilewave.markers.options import MarkerOptions
from tilewave.markers.samples.detection import find_replicates
from tilewave.markers.selection import LabelledFile

# Eight libraries, each with cells of four types.
LIBRARY, TYPE = np.divmod(np.arange(960) // 30, 4)
ARM, DONOR = LIBRARY % 2, LIBRARY // 2


def named(names, codes):
    return np.array(names.split(","))[codes]


def numbered(prefix, codes):
    return np.char.add(prefix, codes.astype(str))


def found_in(columns, **options):
    """Group by the first column."""
    file = ExpressionFile("cells", list(map(str, range(960))))
    for name, values in columns.items():
        file.add_labels(name, Labels.of(values))
    groupby = next(iter(columns))
    return find_replicates(
        LabelledFile(file), groupby, file.labels(groupby), MarkerOptions(**options)
    )


STIM = named("ctrl,stim", ARM)


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"g": ARM, "orig.ident": LIBRARY, "seurat_clusters": TYPE}, ("orig.ident", None, False)),
        ({"g": ARM, "batch": LIBRARY}, ("batch", None, False)),
        ({"g": ARM, "x": numbered("GSM10", LIBRARY)}, ("x", None, False)),
        (
            {"g": ARM, "batch": ARM, "sample_type": ARM, "MouseID": LIBRARY},
            ("MouseID", None, False),
        ),
        ({"genotype": ARM, "geo": LIBRARY, "celltype.stim": ARM * 4 + TYPE}, ("geo", None, False)),
        ({"g": ARM, "sample_id (labels.csv)": LIBRARY}, ("sample_id (labels.csv)", None, False)),
        # Two libraries of one donor are not two replicates.
        ({"g": DONOR % 2, "library": LIBRARY, "donor_id": DONOR}, ("donor_id", None, False)),
        ({"g": ARM, "sample": LIBRARY, "replicate": DONOR}, ("sample", None, False)),
        ({"g": ARM, "sample": LIBRARY, "patient": DONOR}, ("sample", "patient", True)),
        ({"g": ARM, "sample": LIBRARY, "donor": DONOR // 2}, ("donor", None, True)),
        # One donor of seven is on both sides.
        ({"g": ARM, "sample": LIBRARY, "donor": np.maximum(LIBRARY, 1)}, ("sample", None, False)),
        ({"disease": ARM, "donor": np.maximum(LIBRARY, 1)}, ("donor", None, False)),
        ({"group": ARM, "donor": DONOR, "cell_type": TYPE}, ("donor", None, True)),
        ({"active.ident": STIM, "donor": DONOR}, ("donor", None, True)),
        ({"Treatment": ARM, "donor": DONOR, "donor_sex": DONOR % 2}, ("donor", None, True)),
        ({"label": STIM, "replicate": numbered("patient_", DONOR)}, ("replicate", None, True)),
        ({"group": named("WT,KO", ARM), "subject": DONOR}, ("subject", None, True)),
        ({"x": named("0h,6h", ARM), "subject": DONOR}, ("subject", None, True)),
        ({"group": named("Tumor,Normal", ARM), "Patient": DONOR}, ("Patient", None, True)),
        # Each condition is one library, in which the donors were pooled.
        ({"stim": STIM, "orig.ident": STIM, "ind": DONOR}, ("ind", None, True)),
    ],
)
def test_groups_that_are_made_of_samples(columns, expected):
    found = found_in(columns)
    assert (found.sample, found.pair, found.is_paired) == expected
    assert found.has_replicates and repr(found.sample) in found.reason


def test_one_sample_a_condition_has_no_replicates():
    assert not found_in({"stim": STIM, "orig.ident": ARM}).has_replicates


STUDY = {"sample": LIBRARY, "donor": DONOR, "condition": STIM, "batch": DONOR // 2}


@pytest.mark.parametrize(
    "columns",
    [
        {"leiden": TYPE} | STUDY,
        {"group": TYPE} | STUDY,
        {"group": TYPE // 2, "leiden": TYPE} | STUDY,
        {"names": named("T cells,B cells,Stimulated T cells,Monocytes", TYPE)} | STUDY,
        {"names": named("pre-B,pro-B,HSC,Normal epithelium", TYPE)} | STUDY,
        {"tissue_celltype": TYPE} | STUDY,
        {"compartment": TYPE // 2, "fine": TYPE} | STUDY,
        {"cell_type": TYPE // 2, "leiden_0.5": TYPE, "fine": TYPE} | STUDY,
        # One cluster is a single patient's tumour.
        {"x": np.where(DONOR == 0, 9, TYPE)} | STUDY,
        {"cell_type": LIBRARY, "sample": LIBRARY},
        {"sample": numbered("ctrl", LIBRARY), "orig.ident": LIBRARY, "donor": DONOR},
        {"condition": STIM, "cell_type": TYPE, "batch": DONOR},
        {"condition": STIM, "orig.ident": np.zeros(960, int)},
    ],
    ids=lambda columns: next(iter(columns)),
)
def test_groups_that_are_not(columns):
    assert found_in(columns) is None


@pytest.mark.parametrize(
    "options", [{"per_cell": True}, {"preset": "seurat"}, {"sample": "donor"}, {"block": "donor"}]
)
def test_a_test_that_was_chosen_stands(options):
    assert found_in({"stim": STIM} | STUDY, **options) is None


TYPE_AND_STIM = {"celltype.stim": np.char.add(named("B ,T ,NK ,DC ", TYPE), STIM)} | STUDY
BY_SAMPLE = {"sample": numbered("s", LIBRARY), "cell_type": TYPE}


@pytest.mark.parametrize(
    ("columns", "groups", "reference", "sample"),
    [
        (TYPE_AND_STIM, ["B stim"], "B ctrl", "sample"),
        (TYPE_AND_STIM, None, "B ctrl", "sample"),
        (TYPE_AND_STIM, ["B stim+T stim"], "B ctrl+T ctrl", "sample"),
        (TYPE_AND_STIM, ["T ctrl"], "B ctrl", None),
        (TYPE_AND_STIM, None, "rest", None),
        (BY_SAMPLE, ["s0+s1+s2"], "s3+s4", "sample"),
        (BY_SAMPLE, ["s0+s1+s2"], "rest", "sample"),
        (BY_SAMPLE, ["s0"], "s3", None),
        (BY_SAMPLE, None, "s3", None),
        ({"leiden": TYPE} | STUDY, ["0"], "1", None),
        ({"leiden": TYPE} | STUDY, ["0"], "rest", None),
        ({"leiden": TYPE} | STUDY, ["unknown"], "1", None),
    ],
)
def test_sides_that_are_conditions_whatever_their_column(columns, groups, reference, sample):
    found = found_in(columns, groups=groups and tuple(groups), reference=reference)
    assert (found and found.sample) == sample
