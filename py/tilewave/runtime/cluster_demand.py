"""Tells an adaptive dask cluster how much work is waiting, so that it starts workers for it."""

from typing import Any
from uuid import uuid4

# No worker has this, so a task that needs it stays on the scheduler.
_UNAVAILABLE = {"tilewave-waiting": 1}


def task_key() -> str:
    """dask expects a task to take as long as those did whose keys start alike."""
    return f"tilewave-{uuid4().hex}"


class Demand:
    """dask scales by the tasks that it holds, but gets a part only once a worker is free for it.

    So each part that waits has a placeholder there: a task that never runs.
    """

    def __init__(self, client: Any) -> None:
        self._client = client
        self._placeholders: list[Any] = []

    def set(self, n_parts: int) -> None:
        while len(self._placeholders) < n_parts:
            placeholder = self._client.submit(int, key=task_key(), resources=_UNAVAILABLE)
            self._placeholders.append(placeholder)
        while len(self._placeholders) > n_parts:
            self._placeholders.pop().release()
