"""Spreads a job's independent parts over a dask.distributed cluster, one at a time on a worker."""

import asyncio
import pickle
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from concurrent.futures import CancelledError
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from itertools import count
from math import ceil
from typing import Any, TypeVar

from numpy.typing import NDArray

from tilewave.core.errors import BackendError, InputError
from tilewave.core.run import AWAITING_WORKER, RunInfo, RunOptions
from tilewave.core.version import __version__
from tilewave.runtime.batches import split
from tilewave.runtime.cluster_demand import Demand, task_key
from tilewave.runtime.session import Session

Part = TypeVar("Part")
Result = TypeVar("Result")

# More parts than workers even out their speeds, and make a lost one cheap.
PARTS_PER_WORKER = 4
_MAX_LOSSES = 3
_POLL_SECONDS = 0.1
_PATIENCE_SECONDS = 60
_LANDING_SECONDS = 10


def cut(costs: NDArray[Any], n_parts: int) -> list[range]:
    """Return about `n_parts` runs of items that cost alike. No items make one empty run."""
    return split(range(len(costs)), [(costs, ceil(costs.sum() / n_parts))]) or [range(0)]


@asynccontextmanager
async def open_cluster(run: RunOptions) -> AsyncIterator["Cluster"]:
    """Connect to `run.client`'s scheduler. Leaving cancels whatever is still running there."""
    try:
        from distributed import Client
    except ImportError as error:
        raise BackendError(
            "Running on a cluster needs dask, which is not installed, and never is in the page. "
            "Install Tilewave with its dask extra, tilewave[dask], or run on this machine."
        ) from error
    address, security = run.client, None
    if isinstance(address, Client) and address.scheduler is not None:
        address, security = address.scheduler.address, address.security
    if not isinstance(address, str) or not address:
        raise InputError(
            f"A cluster is an open dask.distributed Client or a scheduler's address, such as "
            f"'tcp://host:8786', not {address!r}."
        )
    # A connection of the job's own lives on this event loop, and takes its futures with it.
    try:
        client = await Client(address, security=security, asynchronous=True, set_as_default=False)
    except (OSError, ValueError) as error:
        raise BackendError(
            f"No dask scheduler answers at {address!r}. Check the address, and that it is running."
        ) from error
    cluster = Cluster(client, run)
    try:
        await cluster.find_workers()
        yield cluster
    finally:
        await cluster.close()


class Cluster:
    """Hands out parts itself: dask would give a worker one for each thread, not for its one GPU."""

    def __init__(self, client: Any, run: RunOptions) -> None:
        from tilewave.runtime.cluster_worker import TOPIC

        self._client, self._run, self._started = client, run, time.perf_counter()
        self._session = Session(None, 0, run.progress)
        self.workers: list[str] = []
        self._lost: list[str] = []
        self._seats: dict[str, tuple[str, int]] = {}
        self._runs: list[tuple[str, RunInfo]] = []
        self._shares: dict[str, float] = {}
        self._fraction = 0.0
        self._sending = asyncio.Lock()
        self._in_flight: set[asyncio.Future[Any]] = set()
        self._demand = Demand(client)
        client.subscribe_topic(TOPIC, self._hear)

    async def find_workers(self, n_waiting: int = 0) -> None:
        """Bring `workers` up to date, and ask for some for `n_waiting` parts. Wait for one."""
        deadline = time.perf_counter() + _PATIENCE_SECONDS
        while True:
            try:
                present = await self._client.nthreads()
            except (OSError, AttributeError) as error:
                # A client drops its `scheduler` attribute's value along with the connection.
                raise BackendError("The dask scheduler went away. Start it again.") from error
            self.workers = [worker for worker in present if worker not in self._lost]
            self._seat_workers()
            self._demand.set(n_waiting if self.workers else max(n_waiting, 1))
            if self.workers:
                return
            # A batch queue may take any time over the workers that a cluster has asked it for.
            manager = getattr(self._run.client, "cluster", None)
            if not getattr(manager, "plan", None) and time.perf_counter() > deadline:
                raise BackendError(
                    f"The cluster had no worker for {_PATIENCE_SECONDS} s. Start one and run again."
                )
            await self._session.report(AWAITING_WORKER, self._fraction)
            await asyncio.sleep(_POLL_SECONDS)

    async def map(
        self,
        stage: str,
        work: Callable[[Any, RunOptions], Awaitable[tuple[Result, RunInfo | None]]],
        parts: Sequence[Part],
        take: Callable[[Part, Result], None],
        *,
        load: Callable[[Part], Awaitable[Any]] | None = None,
        until: float = 1,
    ) -> None:
        """Await `work(part, run)` on the workers, and `take` the results in order.

        `work`, with all that it holds, travels once to each worker. `load` makes what travels in
        a part's place. Of several errors the earliest part's is raised, as on one machine.
        """
        from tilewave.runtime.cluster_worker import pack

        packed, copies = pack(work), dict[str, Any]()
        keys = [task_key() for _ in parts]
        self._shares, start = dict.fromkeys(keys, 0.0), self._fraction

        # Those that the scheduler does not hold yet. A large one may be on its way for a while.
        unsent = set(range(len(parts)))

        async def attempt(worker: str, index: int) -> Any:
            async with self._sending:
                part = pack(parts[index] if load is None else await load(parts[index]))
                if worker not in copies:
                    copies[worker] = await self._send(packed, worker)
                sent = await self._send(part, worker)
                del part
            unsent.discard(index)
            return await self._submit(keys[index], worker, copies[worker], sent)

        waiting, n_taken, losses = list(range(len(parts))), 0, Counter[int]()
        running: dict[str, tuple[int, asyncio.Task[Any]]] = {}
        finished: dict[int, tuple[str, asyncio.Task[Any]]] = {}
        try:
            # An adaptive cluster may have let its workers go since the last stage.
            await self.find_workers(len(unsent))
            while n_taken < len(parts):
                for worker in self.workers:
                    if waiting and worker not in running:
                        index = waiting.pop(0)
                        running[worker] = index, asyncio.create_task(attempt(worker, index))
                tasks = [task for _, task in running.values()]
                await asyncio.wait(tasks, timeout=_POLL_SECONDS, return_when="FIRST_COMPLETED")
                for worker, (index, task) in list(running.items()):
                    if task.done() and not isinstance(task.exception(), _WorkerLostError):
                        finished[index] = worker, running.pop(worker)[1]
                        self._shares[keys[index]] = 1
                    elif task.done() or worker not in self.workers:
                        running.pop(worker)[1].cancel()
                        losses[index] += 1
                        self._lose(worker, losses[index])
                        waiting = sorted([index, *waiting])
                        unsent.add(index)
                while n_taken in finished:
                    worker, task = finished.pop(n_taken)
                    result, info = task.result()
                    self._runs += [(worker, info)] if info else []
                    take(parts[n_taken], result)
                    n_taken += 1
                self._fraction = start + (until - start) * sum(self._shares.values()) / len(parts)
                await self._session.report(stage, self._fraction)
                if n_taken < len(parts):
                    await self.find_workers(len(unsent))
        finally:
            self._demand.set(0)
            left = [task for _, task in (*running.values(), *finished.values())]
            for task in left:
                task.cancel()
            await asyncio.gather(*left, return_exceptions=True)

    async def finish(self) -> RunInfo:
        """Return what ran the parts. Where workers differ, each kind is named."""
        await self._session.report("Finished", 1)
        workers, runs = zip(*self._runs, strict=True)
        return RunInfo(
            _each_once(run.backend for run in runs),
            _each_once(run.adapter for run in runs),
            _each_once(run.reason for run in runs),
            max(run.max_memory_mb for run in runs),
            time.perf_counter() - self._started,
            tuple(dict.fromkeys(recovery for run in runs for recovery in run.recoveries)),
            max(run.peak_gpu_mb for run in runs),
            tuple(sorted(set(workers))),
            tuple(self._lost),
        )

    async def close(self) -> None:
        """Disconnect once what is on its way has landed: dask never frees what lands later."""
        landed = asyncio.gather(*self._in_flight, return_exceptions=True)
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(landed, _LANDING_SECONDS)
        finally:
            await self._client.close()

    def _seat_workers(self) -> None:
        """Give each new worker the first free place on its machine, by which it picks a GPU."""
        from distributed.comm import get_address_host

        seats = {worker: seat for worker, seat in self._seats.items() if worker in self.workers}
        for worker in sorted(set(self.workers) - seats.keys()):
            host, taken = get_address_host(worker), set(seats.values())
            seats[worker] = next((host, place) for place in count() if (host, place) not in taken)
        self._seats = seats

    async def _send(self, data: bytes, worker: str) -> Any:
        sending = asyncio.ensure_future(self._client.scatter(data, workers=[worker], hash=False))
        self._in_flight.add(sending)
        sending.add_done_callback(self._in_flight.discard)
        try:
            return await asyncio.shield(sending)
        except (OSError, KeyError) as error:
            raise _WorkerLostError from error

    async def _submit(self, key: str, worker: str, work: Any, part: Any) -> Any:
        from distributed import KilledWorker

        from tilewave.runtime.cluster_worker import do_part

        if worker not in self._seats:
            raise _WorkerLostError
        run, (_, place) = replace(self._run, progress=None, client=None), self._seats[worker]
        future = self._client.submit(
            do_part, __version__, key, work, part, run, place, workers=[worker], key=task_key()
        )
        try:
            return pickle.loads(await future)
        except (KilledWorker, CancelledError) as error:
            raise _WorkerLostError from error
        finally:
            future.release()

    def _lose(self, worker: str, n_losses: int) -> None:
        self._lost.append(worker)
        if n_losses == _MAX_LOSSES:
            raise BackendError(
                f"{n_losses} workers died on the same part of the job. See their logs: if they "
                "ran out of memory, give them more or lower the memory budget."
            )

    def _hear(self, event: tuple[float, tuple[str, float]]) -> None:
        _, (key, share) = event
        if key in self._shares:
            self._shares[key] = max(self._shares[key], share)


def _each_once(texts: Iterable[str]) -> str:
    return " + ".join(sorted(set(texts) - {""}))


class _WorkerLostError(Exception):
    """The part was not at fault, as far as anyone knows, so another worker gets it."""
