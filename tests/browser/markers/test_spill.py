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


def n_left(page):
    """A run's files are deleted just after it."""
    for _ in range(100):
        if not (count := page.evaluate(LIST_SCRATCH)):
            break
        page.wait_for_timeout(50)
    return count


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
        n_reads = (values.n_read - n_sampled) / values.shape[0]
        # Strata go through scratch storage too, and each is then spilled in its turn.
        options = {"block": np.arange(1000) % 2, "layout": "file"}
        small, large = [
            await cases.run_markers(dense, labels, "cpu", max_memory_mb=budget, **options)
            for budget in (0.3, None)
        ]
        assert small.warnings == large.warnings
        assert small.table("1")["scores"].tolist() == large.table("1")["scores"].tolist()
        return n_reads

    assert in_worker(spilled) == 1
    assert n_left(harness) == 0


def test_a_wide_unsorted_file_can_be_stopped_at_any_stage_and_run_again(in_worker, harness):
    async def stopped_stages():
        import numpy as np

        import tilewave
        from support import marker_cases as cases
        from tilewave.core.matrix import SparseMatrix

        rng, shape = np.random.default_rng(0), (60, 70_000)
        genes = np.concatenate([rng.choice(shape[1], 2000, False) for _ in range(60)])
        arrays = rng.random(len(genes), np.float32), genes.astype(np.int64), np.arange(61) * 2000
        matrix, stopped = SparseMatrix(*arrays, shape), []
        matrix.is_in_file = True

        def stop_at_a_new_stage(progress):
            if progress.stage not in stopped:
                stopped.append(progress.stage)
                raise InterruptedError

        def run(**options):
            return tilewave.aio.rank_genes_groups(
                matrix, np.arange(60) % 2, backend="cpu", **options
            )

        result = None
        while result is None:
            try:
                result = await run(max_memory_mb=2, progress=stop_at_a_new_stage)
            except InterruptedError:
                continue
        cases.assert_same_sums(cases.sums_of(result), cases.sums_of(await run()))
        return stopped

    assert {"Reading the file into scratch storage", "Ranking genes"} <= {
        *in_worker(stopped_stages)
    }
    assert n_left(harness) == 0


def test_parts_that_grew_side_by_side_are_read_back_whole(in_worker):
    async def round_trip():
        import numpy as np

        from tilewave.host.scratch import open_scratch

        # More than one of the pieces that are read ahead, and appends that add nothing.
        arrays = [np.arange(n, dtype=np.int32) * 3 for n in (0, 1_500_000, 7, 0, 1_000_001)]
        async with open_scratch(1 << 20, 1 << 20) as files:
            for file, bits in zip(files, (None, 9), strict=True):
                for array in arrays:
                    cut, rest = len(array) // 3, len(array) - len(array) // 3
                    runs = np.array([[cut], [0], [0]]), np.array([[rest], [0], [cut]])
                    await file.append(array, *runs, bits)
                await file.finish()
                halves = [np.split(array, [len(array) // 3]) for array in arrays]
                for part, half in (0, 1), (2, 0), (0, 1):
                    expected = np.concatenate([each[half] for each in halves])
                    expected &= 511 if bits else -1
                    for items in range(5), range(5, len(expected)):
                        assert (
                            await file.read(part, items) == expected[items.start : items.stop]
                        ).all()
        return True

    assert in_worker(round_trip)


def test_the_page_finds_the_runs_that_numpy_finds(in_worker):
    async def compare():
        import numpy as np

        from tilewave.core.runs import runs_by_high_bits
        from tilewave.host.scratch import open_scratch

        rng, n_with_runs = np.random.default_rng(0), 0
        async with open_scratch(0) as [file]:
            for _ in range(300):
                sizes = rng.integers(0, 9, rng.integers(1, 6))
                lines = [np.sort(rng.integers(0, 40, n))[:: rng.choice([1, -1])] for n in sizes]
                items = np.concatenate(lines).astype(np.int32)
                if len(items) and rng.random() < 0.5:
                    items[rng.integers(len(items))] = rng.choice(
                        [-1, 0, 39, 40, -(2**31), 2**31 - 1]
                    )
                given = items, np.append(0, sizes.cumsum()), 3, 5
                found, expected = file.find_runs(*given), runs_by_high_bits(*given)
                assert np.array_equal(found, expected)
                n_with_runs += found is not None
        return n_with_runs

    assert 150 < in_worker(compare) < 250


def test_the_next_start_deletes_what_a_closed_tab_left(new_page, app_url):
    page = new_page()
    page.goto(app_url + "boot.json")
    page.evaluate(LEAVE_A_FILE)
    assert page.evaluate(LIST_SCRATCH) == 1
    page.goto(app_url)
    page.get_by_text("Ready").first.wait_for()
    page.wait_for_timeout(500)
    assert page.evaluate(LIST_SCRATCH) == 0
