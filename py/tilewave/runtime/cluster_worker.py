"""How a part travels to a dask worker, and what the worker does with it. Importing needs dask."""

import io
import pickle
import threading
import time
from concurrent.futures import CancelledError
from dataclasses import replace
from typing import Any

import cloudpickle
from distributed import get_worker

from tilewave.core.errors import BackendError, InputError
from tilewave.core.run import Progress, RunOptions
from tilewave.core.version import __version__
from tilewave.gpu.pool import take_place
from tilewave.host.hdf5.native import reduce_to_path
from tilewave.runtime.blocking import wait

TOPIC = "tilewave-progress"
_REPORT_SECONDS = 0.2
# Jobs that share a worker take turns on its GPU.
_gpu = threading.Lock()
# Workers that share a process share its GPU too, and the first of them chooses it.
_first_worker = ""


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        return reduce_to_path(value) or super().reducer_override(value)


def pack(value: object) -> bytes:
    """Return a value as bytes, in which an open HDF5 file is only its path."""
    stream = io.BytesIO()
    try:
        _Pickler(stream).dump(value)
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(
            f"The input cannot be sent to the workers: {error}. "
            "Let get_gene_chunk open its files and connections itself."
        ) from error
    return stream.getvalue()


def do_part(version: str, key: str, work: bytes, part: bytes, run: RunOptions, place: int) -> bytes:
    """Run a part, telling the client how far it is. It stops once nobody waits for it.

    `place` tells this worker from the others on its machine.
    """
    global _first_worker
    worker = get_worker()
    if version != __version__:
        raise BackendError(
            f"Worker {worker.address} has Tilewave {__version__}, not {version}. "
            "Install the same version everywhere."
        )
    task, due = worker.state.tasks[worker.get_current_task()], 0.0

    def report(progress: Progress) -> None:
        nonlocal due
        # dask cannot interrupt a thread: it only marks the task.
        if task.state == "cancelled":
            raise CancelledError
        if time.perf_counter() >= due:
            worker.log_event(TOPIC, (key, progress.fraction))
            due = time.perf_counter() + _REPORT_SECONDS

    with _gpu:
        _first_worker = _first_worker or worker.address
        if worker.address == _first_worker:
            take_place(place)
        working = pickle.loads(work)(pickle.loads(part), replace(run, progress=report))
        return pickle.dumps(wait(working))
