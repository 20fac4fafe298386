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
    async def p_values(values, labels, reference):
        from support.marker_cases import run_markers

        result = await run_markers(values, labels, "cpu", groups=["True"], reference=reference)
        return result.table("True")["pvals"]

    values = np.log1p(np.random.default_rng(0).poisson(0.7, (100_000, 1)), dtype=np.float32)
    for size, reference in (10, "rest"), (30_000, "rest"), (70_000, "rest"), (30_000, "False"):
        labels = np.arange(len(values)) < size
        sides = values[labels].astype(float), values[~labels].astype(float)
        expected = stats.mannwhitneyu(*sides, use_continuity=False).pvalue
        found = in_worker(p_values, values=values, labels=labels, reference=reference)
        assert found == pytest.approx(expected, rel=1e-9)
