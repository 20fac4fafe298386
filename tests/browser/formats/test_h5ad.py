"""The .h5ad reader on h5wasm, against anndata."""

import anndata
import numpy as np
import pytest

from support import h5ad_samples as samples


@pytest.fixture
def path(tmp_path):
    return tmp_path / "cells.h5ad"


async def read(files):
    from support.h5ad_snapshot import snapshot_or_refusal

    return [await snapshot_or_refusal(file) for file in files]


@pytest.mark.parametrize("name", samples.PUBLIC)
def test_public_files_read_as_in_anndata(in_worker, shared_data, name):
    public = shared_data(name)
    assert in_worker(read, files=[public]) == [samples.read_with_anndata(public)]


@pytest.mark.parametrize("layout", samples.SOUND)
def test_every_layout_reads_as_in_anndata(in_worker, path, layout):
    samples.SOUND[layout](path)
    assert in_worker(read, files=[path]) == [samples.read_with_anndata(path)]


def test_broken_files_are_refused_and_the_next_one_still_opens(in_worker, tmp_path, path):
    broken = {tmp_path / f"{name}.h5ad": case for name, case in samples.BROKEN.items()}
    for broken_path, (write, _) in broken.items():
        write(broken_path)
    samples.write_current(path, "lzf")
    *refusals, last = in_worker(read, files=[*broken, path])
    for refusal, (broken_path, (_, cause)) in zip(refusals, broken.items(), strict=True):
        assert refusal.startswith(f"{broken_path.name}: ")
        assert cause in refusal
    assert last == samples.read_with_anndata(path)


def test_two_files_are_open_at_once(in_worker, tmp_path):
    async def read_together(files):
        import asyncio

        from support.h5ad_snapshot import densify
        from tilewave.formats.expression.opening import open_expression

        first, second = await asyncio.gather(*(open_expression([file]) for file in files))
        with first, second:
            return [await densify(f.expression(f.matrices[0]).matrix) for f in (first, second)]

    paths = [tmp_path / "0.h5ad", tmp_path / "1.h5ad"]
    for seed, path in enumerate(paths):
        anndata.AnnData(samples.counts(seed=seed)).write_h5ad(path)
    for seed, dense in enumerate(in_worker(read_together, files=paths)):
        np.testing.assert_array_equal(dense, samples.counts(seed=seed))
