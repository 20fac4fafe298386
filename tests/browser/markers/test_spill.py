"""Scratch storage in the page."""

LIST_SCRATCH = """async () => {
  const root = await navigator.storage.getDirectory();
  const folder = await root.getDirectoryHandle("tilewave-scratch", { create: true });
  return (await Array.fromAsync(folder.keys())).length;
}"""
LEAVE_A_FILE = """async () => {
  const root = await navigator.storage.getDirectory();
  const folder = await root.getDirectoryHandle("tilewave-scratch", { create: true });
  await folder.getFileHandle("left-behind", { create: true });
}"""


def test_a_file_beyond_the_budget_is_read_once_and_leaves_nothing(in_worker, harness):
    async def spilled():
        import numpy as np

        import tilewave
        from support import marker_cases as cases
        from tilewave.markers.input.value_sample import sample_lines

        rng = np.random.default_rng(0)
        dense = (rng.random((1000, 100)) * (rng.random((1000, 100)) < 0.5)).astype(np.float32)
        labels, (matrix, values) = np.arange(1000) % 3, cases.in_file(dense)
        await sample_lines(matrix)
        n_sampled, values.n_read = values.n_read, 0
        result = await tilewave.aio.rank_genes_groups(matrix, labels, max_memory_mb=0.4)
        expected = await cases.run_markers(dense, labels, "cpu")
        cases.assert_same_sums(cases.sums_of(result), cases.sums_of(expected))
        return (values.n_read - n_sampled) / values.shape[0]

    assert in_worker(spilled) == 1
    assert harness.evaluate(LIST_SCRATCH) == 0


def test_the_next_start_deletes_what_a_closed_tab_left(new_page, app_url):
    page = new_page()
    page.goto(app_url + "boot.json")
    page.evaluate(LEAVE_A_FILE)
    assert page.evaluate(LIST_SCRATCH) == 1
    page.goto(app_url)
    page.get_by_text("Ready").first.wait_for()
    page.wait_for_timeout(500)
    assert page.evaluate(LIST_SCRATCH) == 0
