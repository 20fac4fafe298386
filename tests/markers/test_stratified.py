"""`block` against a naive van Elteren test, and `within` against a run on each subset."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata

import tilewave
from support import marker_cases as cases
from support.condition_cases import blocked_scores, study, uneven_batches
from tilewave.host.scratch import NoScratchError
from tilewave.markers import stratified
from tilewave.markers.input import strata
from tilewave.markers.input.scale import Scale
from tilewave.runtime.blocking import wait

pytestmark = pytest.mark.filterwarnings("ignore::tilewave.TilewaveWarning")


def markers(values, labels, **options):
    return tilewave.rank_genes_groups(values, labels, backend="cpu", **options)


def van_elteren(values, is_own, is_other, batches):
    """Return Z, from the mean and the variance of a sum of scores drawn without replacement."""
    excess = variance = 0
    for batch in set(batches):
        own, other = (values[side & (batches == batch)] for side in (is_own, is_other))
        if len(own) and len(other):
            scores = rankdata(np.r_[own, other]) / (len(own) + len(other) + 1)
            excess += scores[: len(own)].sum() - len(own) / 2
            variance += len(own) * len(other) / len(scores) * scores.var(ddof=1)
    return excess / variance**0.5 if variance else 0


@pytest.mark.parametrize("reference", ["rest", "0"])
def test_block_is_van_elterens_test_on_every_backend(backend, reference):
    values, groups, batches = uneven_batches()
    found = wait(blocked_scores(backend, reference))
    assert found == wait(blocked_scores("cpu", reference, "rows"))
    assert len(found) == 4 - (reference != "rest")
    for group, scores in found.items():
        own = groups == int(group)
        other = ~own if reference == "rest" else groups == 0
        expected = [van_elteren(gene, own, other, batches) for gene in values.T]
        np.testing.assert_allclose(scores, expected, atol=1e-12)


@pytest.mark.parametrize("layout", [*cases.LAYOUTS, "file"])
def test_no_layout_or_place_for_the_strata_changes_a_score(layout, monkeypatch):
    def no_scratch(*_):
        raise NoScratchError("there is none")

    expected = wait(blocked_scores("cpu", "rest", "rows"))
    monkeypatch.setattr(strata, "_MOST_VALUES_PER_STEP", 300)
    assert wait(blocked_scores("cpu", "rest", layout)) == expected
    monkeypatch.setattr(stratified, "_SHARE_IN_MEMORY", 0)
    assert wait(blocked_scores("cpu", "rest", layout)) == expected
    monkeypatch.setattr(stratified, "open_scratch", no_scratch)
    assert wait(blocked_scores("cpu", "rest", layout)) == expected


def test_one_batch_gives_the_plain_table_and_one_group_its_own_rows():
    counts, columns = study()
    plain = markers(counts, columns["donor"]).to_pandas().sort_values(["group", "names"])
    one = markers(counts, columns["donor"], block=np.zeros(len(counts))).to_pandas()
    pd.testing.assert_frame_equal(
        one.sort_values(["group", "names"], ignore_index=True), plain.reset_index(drop=True)
    )
    values, groups, batches = uneven_batches()
    for reference in "rest", 0:
        options = {"block": batches, "reference": reference, "log_base": 2}
        full, only = (markers(np.abs(values), groups, groups=g, **options) for g in (None, [3]))
        pd.testing.assert_frame_equal(only.to_pandas(), full.to_pandas(3))


def test_a_batch_effect_shows_in_no_column():
    batch = np.arange(400) < 200
    group = np.where(batch == (np.arange(400) % 10 > 0), "a", "b")
    values = np.c_[batch * 2.5, np.full(400, 1.5)]
    assert markers(values, group, log_base=2).table("a")["scores"][0] > 10
    table = markers(values, group, block=batch, log_base=2).table("a")
    np.testing.assert_allclose([table["scores"], table["logfoldchanges"]], 0, atol=1e-12)
    np.testing.assert_allclose(table["pct_nz_group"], table["pct_nz_reference"])
    with pytest.raises(tilewave.InputError, match="cannot be told from the batches"):
        markers(values, batch, block=batch)


@pytest.mark.parametrize("test", [{}, {"preset": "seurat"}, "block", "sample"])
def test_within_is_a_run_on_each_subset(test):
    counts, columns = study(paired=True, effect=2)
    kind = columns["cell_type"]
    options = {"reference": "ctrl"} | ({test: columns["donor"]} if isinstance(test, str) else test)
    heard = []
    result = markers(counts, columns["condition"], within=kind, progress=heard.append, **options)
    table, overview = result.to_pandas(), result.overview()
    for row, value in enumerate("BT"):
        alone = markers(counts, columns["condition"], subset=kind == value, **options).to_pandas()
        own = table[table["within"] == value].reset_index(drop=True)
        pd.testing.assert_frame_equal(own, alone.assign(within=value))
        pd.testing.assert_frame_equal(result.within[value].to_pandas(), alone)
        moved = alone["scores"][alone["pvals_adj"] <= 0.05]
        counted = [overview[name][row] for name in ("within", "tested", "up", "down")]
        assert counted == [value, len(alone), (moved > 0).sum(), (moved < 0).sum()]
    pd.testing.assert_frame_equal(result.to_pandas("stim"), table)
    fractions = [each.fraction for each in heard]
    assert fractions == sorted(fractions) and fractions[-1] == 1


@pytest.mark.parametrize("option", ["within", "block", "sample"])
def test_a_file_is_read_once(option):
    counts, columns = study(paired=True)
    matrix, values = cases.in_file(counts)
    expression = cases.Expression(matrix, list(map(str, range(counts.shape[1]))))
    asked, labels = cases.MarkerOptions(**{option: "donor"}), cases.Labels.of(columns["condition"])
    run, donors = cases.RunOptions("cpu"), {option: cases.Labels.of(columns["donor"])}
    wait(cases.find_markers(expression, labels, asked, run, Scale("counts"), donors))
    assert values.n_read == values.shape[0]


def test_a_value_that_cannot_be_tested_is_skipped_and_named():
    counts, columns = study()
    kind = np.where(columns["donor"] == "d1", "rare", columns["cell_type"]).astype(object)
    kind[:3] = None
    result = markers(counts, columns["condition"], within=kind, reference="ctrl")
    assert list(result.within) == ["B", "T"]
    assert result.warnings[0] == "Left out 3 cells with no 'within'."
    assert result.warnings[1].startswith("Skipped 'rare'. The reference group 'ctrl' has fewer")
    with pytest.raises(tilewave.InputError, match="Nothing can be tested"):
        markers(counts, columns["condition"], within=columns["condition"])
    counts[5, 7] = np.nan
    with pytest.raises(tilewave.InputError, match="gene '7' in cell at index 5"):
        markers(counts, columns["condition"], within=columns["cell_type"])


@pytest.mark.parametrize("layout", ["csr", "csc"])
@pytest.mark.parametrize("option", ["within", "block"])
def test_duplicates_add_up_before_they_are_normalised(option, layout):
    rng = np.random.default_rng(0)
    counts, (groups, sets) = rng.poisson(2.0, (80, 9)), rng.integers(0, 2, (2, 80))
    ours, expected = (
        markers(values, groups, normalize=True, **{option: sets}).to_pandas()
        for values in (cases.stored_in_halves(counts, layout), counts)
    )
    pd.testing.assert_frame_equal(ours, expected)
