"""Each job on two worker processes of this machine, against the same job without them."""

import asyncio
import json
import os
import pickle
import platform
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from scipy import sparse

import tilewave
from support.compare_cases import program
from tilewave.cli.main import main
from tilewave.host.files import from_path
from tilewave.host.hdf5.native import NativeHdf5File
from tilewave.runtime.cluster_worker import pack

pytestmark = pytest.mark.filterwarnings("ignore::tilewave.TilewaveWarning")

RNG = np.random.default_rng(8)
COUNTS = (RNG.poisson(3, (300, 41)) * (RNG.random((300, 41)) < 0.3)).astype(np.float32)
LABELS = RNG.choice(list("abc"), 300)
QUERIES, TARGETS = (
    ["".join(RNG.choice(list("ACGT"), RNG.integers(20, 60))) for _ in range(n)] for n in (12, 5)
)
CLASS = [program(seed, seed // 2) for seed in range(5)]


@pytest.fixture(scope="module")
def two_gpus(tmp_path_factory):
    """Variables under which Mesa's software driver and a copy of it offer an adapter each."""
    drivers = sorted(Path("/usr/share/vulkan/icd.d").glob(f"lvp_icd.{platform.machine()}.json"))
    manifest = json.loads(drivers[0].read_text()) if drivers else None
    if manifest is None or not os.path.isabs(library := manifest["ICD"]["library_path"]):
        return {}
    twin = tmp_path_factory.mktemp("driver") / "twin.json"
    manifest["ICD"]["library_path"] = shutil.copy(library, twin.parent)
    twin.write_text(json.dumps(manifest))
    return {"VK_DRIVER_FILES": f"{drivers[0]}{os.pathsep}{twin}"}


@pytest.fixture(scope="module")
def client(two_gpus):
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=2,
            host="127.0.0.1",
            dashboard_address=None,
            env=two_gpus,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def chunked(values, on_read=lambda: None):
    def genes(start, count):
        on_read()
        return values[:, start : start + count]

    return tilewave.ChunkedMatrix(*values.shape, genes)


LAYOUTS = {
    "rows": np.array,
    "columns": np.asfortranarray,
    "csr": sparse.csr_matrix,
    "csc": sparse.csc_matrix,
    "chunked": chunked,
}


def markers(values=COUNTS, **options):
    return tilewave.rank_genes_groups(values, LABELS, **{"backend": "cpu", **options})


def align(queries=QUERIES, **options):
    return tilewave.align(queries, TARGETS, backend="cpu", **options)


def compare(submissions=CLASS, **options):
    return tilewave.compare(submissions, backend="cpu", **options)


def assert_same(spread, local):
    pd.testing.assert_frame_equal(spread.to_pandas(), local.to_pandas(), check_exact=True)
    assert spread.warnings == local.warnings
    assert (spread.run.backend, spread.run.adapter) == (local.run.backend, local.run.adapter)
    assert spread.run.workers and not local.run.workers


def assert_workers_are_emptied(client):
    def held(dask_worker):
        return [task.state for task in dask_worker.state.tasks.values()]

    deadline = time.monotonic() + 5
    while any((left := client.run(held)).values()):
        assert time.monotonic() < deadline, left
        time.sleep(0.05)


def write_h5ad(path, layout):
    obs = pd.DataFrame({"kind": LABELS}, [f"cell{n}" for n in range(len(LABELS))])
    anndata.AnnData(LAYOUTS[layout](COUNTS), obs).write_h5ad(path)
    return str(path)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("options", [{}, {"normalize": True, "preset": "seurat", "reference": "b"}])
def test_markers_equal_a_local_run(client, layout, options):
    values, heard = LAYOUTS[layout](COUNTS), []
    spread = markers(values, client=client, progress=heard.append, **options)
    assert_same(spread, markers(values, **options))
    assert spread.normalized and not spread.warnings
    assert set(spread.run.workers) == set(client.nthreads())
    fractions = [progress.fraction for progress in heard]
    assert fractions == sorted(fractions) and fractions[-1] == 1


def test_strata_equal_a_local_run(client):
    options = {"within": np.arange(300) % 2, "block": np.arange(300) // 150}
    assert_same(markers(client=client, **options), markers(**options))


def test_workers_on_one_machine_take_a_gpu_each(client, two_gpus):
    if not two_gpus:
        pytest.skip("needs Mesa's software Vulkan driver where Debian keeps it")
    result = tilewave.align(QUERIES, TARGETS, backend="webgpu", client=client)
    first, second = result.run.adapter.split(" + ")
    assert second == f"{first} #2"
    assert list(result) == list(align())


def test_a_worker_uses_its_gpu(client):
    pair = QUERIES[0], QUERIES[0][5:]
    spread = tilewave.align(*pair, backend="webgpu", client=client)
    assert spread.run.backend == "webgpu" and spread.run.peak_gpu_mb > 0
    assert list(spread) == list(tilewave.align(*pair, backend="cpu"))


def test_one_verdict_on_the_values_holds_for_every_range_of_genes(client):
    values = np.asfortranarray(np.log1p(COUNTS))
    values[:, 20:] = np.ceil(values[:, 20:])
    spread = markers(values, client=client)
    assert_same(spread, markers(values))
    assert not spread.normalized


@pytest.mark.parametrize("layout", ["rows", "csr", "csc"])
def test_workers_read_a_file(client, layout, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    command = ["markers", write_h5ad("cells.h5ad", layout), "--groupby", "kind", "--normalize"]
    command += ["--backend", "cpu", "--max-memory-mb", "0.1"]
    assert main(command) == 0
    local = capsys.readouterr()
    assert main([*command, "--scheduler", client.scheduler.address]) == 0
    spread = capsys.readouterr()
    assert spread.out == local.out
    assert "Workers: 2." in spread.err and "Warning" not in spread.err


def test_a_file_that_the_workers_lack_is_named(client, tmp_path):
    adata = anndata.read_h5ad(write_h5ad(tmp_path / "cells.h5ad", "csc"), backed="r")

    def remove(progress):
        (tmp_path / "cells.h5ad").unlink(missing_ok=True)

    with pytest.raises(tilewave.InputError, match=r"cells\.h5ad: A worker finds no such file"):
        markers(adata.X, client=client, progress=remove)
    adata.file.close()


@pytest.mark.parametrize("spoil", [Path.unlink, lambda path: path.write_bytes(b"another")])
@pytest.mark.parametrize(
    "opener", [lambda path: h5py.File(path)["X"], lambda path: NativeHdf5File(from_path(path))]
)
def test_a_file_that_goes_just_as_a_worker_opens_it_is_named(opener, spoil, tmp_path, monkeypatch):
    path = Path(write_h5ad(tmp_path / "cells.h5ad", "rows"))
    packed, open_file = pack(opener(path)), h5py.File

    def open_too_late(*args, **options):
        spoil(path)
        return open_file(*args, **options)

    monkeypatch.setattr(h5py, "File", open_too_late)
    with pytest.raises(tilewave.InputError, match=r"cells\.h5ad: A worker finds no such file"):
        pickle.loads(packed)


def test_a_backed_anndata_is_read_by_path(client, tmp_path):
    path = write_h5ad(tmp_path / "cells.h5ad", "csr")
    adata = anndata.read_h5ad(path, backed="r")
    tilewave.tl.rank_genes_groups(adata, "kind", backend="cpu", key_added="local")
    tilewave.tl.rank_genes_groups(adata, "kind", backend="cpu", key_added="spread", client=client)
    for column in ("names", "scores", "pvals_adj", "logfoldchanges"):
        np.testing.assert_array_equal(adata.uns["spread"][column], adata.uns["local"][column])
    adata.file.close()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"top": 2, "alignments": 2},
        {"alignments": "all"},
        {"queries": QUERIES[:2], "top": 2, "mode": "global"},
    ],
)
def test_align_equals_a_local_run(client, options):
    assert_same(align(client=client, **options), align(**options))


@pytest.mark.parametrize(
    "options",
    [{}, {"submissions": CLASS[:3], "scheme": "classic"}, {"submissions": ["a = 1", "b = 1"]}],
)
def test_compare_equals_a_local_run(client, options):
    assert_same(compare(client=client, **options), compare(**options))


@pytest.mark.parametrize("normalize", [False, True])
def test_an_error_is_the_local_one(client, normalize):
    values = COUNTS.copy()
    values[5, 39] = values[9, 30] = np.nan
    messages = set()
    for where in (None, client):
        with pytest.raises(tilewave.InputError, match="NaN, first for gene '30'") as caught:
            markers(chunked(values), normalize=normalize, client=where)
        messages.add(str(caught.value))
    assert len(messages) == 1


def test_a_callback_runs_on_the_workers_and_its_error_arrives(client):
    def fail():
        raise ConnectionError(os.getpid())

    with pytest.raises(ConnectionError) as caught:
        markers(chunked(COUNTS, fail), client=client)
    assert caught.value.args[0] in client.run(os.getpid).values()


def test_cancelling_stops_the_workers(client):
    slow = chunked(np.tile(COUNTS, 100), lambda: time.sleep(0.2))

    async def cancel_once_begun():
        def cancel(progress):
            if progress.fraction > 0:
                task.cancel()

        options = {"backend": "cpu", "max_memory_mb": 0.2, "progress": cancel, "client": client}
        task = asyncio.create_task(tilewave.aio.rank_genes_groups(slow, LABELS, **options))
        await task

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(cancel_once_begun())
    # Left alone, each part would take over a minute.
    assert_workers_are_emptied(client)


def test_cancelling_while_a_part_is_on_its_way_leaves_nothing_on_the_workers(client):
    def slow_down(dask_worker):
        receive = dask_worker.handlers["update_data"]

        async def receive_slowly(**arguments):
            await asyncio.sleep(1)
            return receive(**arguments)

        dask_worker.handlers["update_data"] = receive_slowly

    def restore(dask_worker):
        dask_worker.handlers["update_data"] = dask_worker.update_data

    async def cancel_at_first_report():
        options = {"backend": "cpu", "progress": lambda _: task.cancel(), "client": client}
        task = asyncio.create_task(tilewave.aio.align(QUERIES, TARGETS, **options))
        await task

    client.run(slow_down)
    try:
        with pytest.raises(asyncio.CancelledError):
            asyncio.run(cancel_at_first_report())
        time.sleep(1.5)
    finally:
        client.run(restore)
    assert_workers_are_emptied(client)


def test_an_adaptive_cluster_starts_from_nothing_grows_and_shrinks_again(monkeypatch):
    local = {"processes": False, "protocol": "tcp", "host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(n_workers=0, threads_per_worker=1, **local) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        with (
            monkeypatch.context() as patch,
            pytest.raises(tilewave.BackendError, match="no worker"),
        ):
            patch.setattr("tilewave.runtime.cluster._PATIENCE_SECONDS", 0.2)
            align(client=client)
        cluster.adapt(maximum=2, interval="50ms", target_duration="100ms")
        spread = markers(chunked(COUNTS, lambda: time.sleep(0.5)), client=client)
        assert_same(spread, markers(chunked(COUNTS)))
        assert len(spread.run.workers) == 2
        deadline = time.monotonic() + 30
        while client.nthreads():
            assert time.monotonic() < deadline
            time.sleep(0.05)
        assert_same(compare(client=cluster.scheduler_address), compare())


def test_what_cannot_be_spread_is_refused(client):
    with pytest.raises(tilewave.InputError, match="classic scheme does not align on a cluster"):
        align(scheme="classic", client=client)
    with pytest.raises(tilewave.InputError, match="cannot be sent to the workers"):
        markers(chunked(COUNTS, threading.Lock().locked), client=client)
    with pytest.raises(tilewave.InputError, match="Client or a scheduler's address"):
        align(client=2)


def test_dask_is_needed_only_for_a_cluster():
    script = (
        "import sys; sys.modules.update(dask=None, distributed=None, cloudpickle=None)\n"
        "import tilewave, tilewave.cli.main\n"
        "print(len(tilewave.align('ACGT', 'ACGT', backend='cpu')))\n"
        "tilewave.align('ACGT', 'ACGT', client='unused')"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "1\n"
    assert "BackendError" in done.stderr and "tilewave[dask]" in done.stderr


@pytest.mark.parametrize("job", [markers, align, compare])
def test_a_worker_killed_mid_run_changes_nothing(client, job):
    client.wait_for_workers(2, timeout=30)
    victim, pid = client.run(os.getpid).popitem()
    alive = [pid]

    def kill(progress):
        # The first such report follows the handing out of parts, of which more are to come.
        if alive and progress.stage.startswith(("Ranking", "Aligning")):
            os.kill(alive.pop(), signal.SIGKILL)

    options = {"values": sparse.csc_matrix(COUNTS)} if job is markers else {}
    spread = job(client=client, progress=kill, **options)
    assert_same(spread, job(**options))
    assert spread.run.lost_workers == (victim,)
