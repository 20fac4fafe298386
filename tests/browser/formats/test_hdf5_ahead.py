"""Reads large enough to go through the helper workers, against the arrays that were written."""

import zlib

import h5py
import numpy as np
import pytest

from support import tour

# Three pieces of a helper's work, the last one short.
VALUES = np.arange(4_500_000, dtype=np.float32)
LAYOUTS = {
    "contiguous": (VALUES, {}),
    "as anndata writes": (VALUES, {"maxshape": (None,)}),
    "gzip": (VALUES, {"compression": "gzip", "compression_opts": 1, "shuffle": True}),
    "large lzf chunks": (VALUES // 9, {"compression": "lzf", "chunks": (1_700_000,)}),
    "big-endian": (VALUES[:1_500_000].astype(">i8"), {}),
    "float16": ((VALUES % 2039).astype(np.float16), {}),
    "dense": (VALUES.reshape(1500, -1), {}),
    "dense tiles": (VALUES.reshape(1500, -1), {"chunks": (64, 64)}),
}
# As shares of the rows: a pass, its start again, a jump ahead, and a jump back.
SHARES = [(0, 0.3), (0.3, 0.42), (0.42, 1), (0, 0.3), (0.8, 1), (0.1, 0.99)]


def write(path, **layouts):
    with h5py.File(path, "w") as file:
        for name, (values, options) in layouts.items():
            file.create_dataset(name, data=values, **options)
    return path


def test_every_layout_reads_the_same_in_any_order_and_all_at_once(in_worker, tmp_path):
    async def checksums(files, spans):
        import asyncio
        import zlib
        from contextlib import closing

        from tilewave.host.hdf5 import open_hdf5

        async def checksum(name, span):
            rows = await file.dataset(name).fetch(slice(*span))
            return [list(rows.shape), rows.dtype.str, zlib.crc32(rows)]

        found = {}
        with closing(await open_hdf5(files[0])) as file:
            for name, each in spans.items():
                found[name] = [await checksum(name, span) for span in each]
                found[name] += await asyncio.gather(*(checksum(name, span) for span in each))
        return found

    spans, expected = {}, {}
    for name, (values, _) in LAYOUTS.items():
        spans[name] = (np.array(SHARES) * len(values)).astype(int).tolist()
        native = values.astype(values.dtype.newbyteorder("="))
        parts = [native[start:stop] for start, stop in spans[name]]
        expected[name] = [[list(p.shape), p.dtype.str, zlib.crc32(p)] for p in parts] * 2
    path = write(tmp_path / "layouts.h5", **LAYOUTS)
    assert in_worker(checksums, files=[path], spans=spans) == expected


def test_a_cancelled_read_spoils_no_other_and_closing_ends_a_waiting_one(in_worker, tmp_path):
    async def interrupt(files):
        import asyncio
        import zlib

        from tilewave.host.hdf5 import open_hdf5

        async def begun(span):
            task = asyncio.ensure_future(file.dataset("x").fetch(span))
            await asyncio.sleep(0)
            return task

        file = await open_hdf5(files[0])
        cancelled = await begun(slice(1_000_000))
        cancelled.cancel()
        checksum = zlib.crc32(await file.dataset("x").fetch(slice(1_000_000, None)))
        waiting = await begun(slice(None))
        file.close()
        ends = await asyncio.gather(cancelled, waiting, return_exceptions=True)
        return [checksum, *(type(end).__name__ for end in ends)]

    path = write(tmp_path / "x.h5", x=LAYOUTS["contiguous"])
    expected = [zlib.crc32(VALUES[1_000_000:]), "CancelledError", "InputError"]
    assert in_worker(interrupt, files=[path]) == expected


def test_fifty_runs_share_the_files_helpers_and_closing_it_ends_them(in_worker, tmp_path):
    async def count_helpers(files):
        from pyodide.code import run_js

        import tilewave
        from tilewave.formats.expression.opening import open_expression

        watch = run_js("""(() => {
          const [Real, watch] = [Worker, { started: 0, ended: 0 }];
          Worker = class extends Real {
            constructor(...args) { super(...args); watch.started++; }
            terminate() { super.terminate(); watch.ended++; }
          };
          return Object.assign(watch, { stop: () => { Worker = Real; } });
        })()""")
        try:
            with await open_expression(files) as source:
                matrix = source.expression(source.matrices[0]).matrix
                for _ in range(50):
                    await tilewave.aio.rank_genes_groups(matrix, [0, 1] * 500, backend="cpu")
            return watch.started, watch.ended
        finally:
            watch.stop()

    # Zeros are ranked quickly.
    tour.write_cells(path := tmp_path / "cells.h5ad", np.zeros((1000, 300), np.float32))
    started, ended = in_worker(count_helpers, files=[path])
    assert 0 < started == ended <= 6


async def keep_open(files):
    import js

    from tilewave.host.hdf5 import open_hdf5

    js.keptDataset = (await open_hdf5(files[0])).dataset("x")


async def refusal_of_kept():
    from contextlib import closing

    import js

    from tilewave.core.errors import InputError

    with closing(js.keptDataset.file):
        try:
            await js.keptDataset.fetch(slice(None))
        except InputError as error:
            return str(error)


def test_a_helper_that_cannot_start_is_reported(in_worker, tmp_path):
    async def failure(files):
        import js

        from tilewave.core.errors import TilewaveError
        from tilewave.host.hdf5 import open_hdf5
        from tilewave.host.page import import_module

        file = await open_hdf5(files[0])
        binaries = await (await import_module("js/bridge/hdf5.js")).load()
        sound, binaries.module = binaries.module, js.Object.new()
        try:
            await file.dataset("x").fetch(slice(None))
        except TilewaveError as error:
            return str(error)
        finally:
            binaries.module = sound
            file.close()

    path = write(tmp_path / "x.h5", x=LAYOUTS["contiguous"])
    assert in_worker(failure, files=[path]).startswith("The HDF5 reader did not load")


def test_a_damaged_chunk_is_reported(in_worker, tmp_path):
    path = write(tmp_path / "x.h5", x=LAYOUTS["gzip"])
    with h5py.File(path, "r+") as file:
        file["x"].id.write_direct_chunk((file["x"].chunks[0] * 200,), b"not gzip")
    in_worker(keep_open, files=[path])
    assert in_worker(refusal_of_kept).startswith("x.h5: The file is damaged or incomplete ('x' ")


@pytest.mark.parametrize("change", [lambda path: path.unlink(), lambda path: write(path)])
def test_a_file_that_changes_on_disk_is_reported(in_worker, tmp_path, change):
    path = write(tmp_path / "x.h5", x=LAYOUTS["contiguous"])
    in_worker(keep_open, files=[path])
    change(path)
    assert "moved or changed since it was chosen" in in_worker(refusal_of_kept)
