import numpy as np
import pytest
from scipy import stats


@pytest.mark.parametrize("name", ["webgpu", "webgl2"])
def test_later_questions_read_nothing_and_get_numpys_integers(in_worker, name):
    async def questions(name):
        from support.kept_cases import check_questions

        await check_questions(name, "file")

    in_worker(questions, name=name)


def test_one_group_among_very_many_cells_passes_the_check_of_its_sums(in_worker):
    # NumPy's default integer has 32 bits in the page, which the square of 46,341 cells overflows.
    async def scores(values, labels):
        from support.marker_cases import run_markers

        return (await run_markers(values, labels, "cpu", groups=["True"])).table("True")["auc"]

    values = np.random.default_rng(0).random((100_000, 1), np.float32)
    for size in 10, 30_000, 70_000:
        labels = np.arange(len(values)) < size
        u = stats.mannwhitneyu(values[labels, 0].astype(float), values[~labels, 0]).statistic
        found = in_worker(scores, values=values, labels=labels)
        assert found == pytest.approx(u / size / (len(values) - size), rel=1e-12)
