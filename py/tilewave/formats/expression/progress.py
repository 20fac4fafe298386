"""How a reader that takes long shows its progress, and lets itself be cancelled."""

import asyncio
from collections.abc import Awaitable, Callable

from tilewave.core.run import Progress

# A reader awaits it with the share that it has read, from 0 to 1, several times a second.
ReportShare = Callable[[float], Awaitable[None]]


def share_reporter(progress: Callable[[Progress], None] | None = None) -> ReportShare:
    async def report(share: float) -> None:
        if progress is not None:
            progress(Progress("Reading", share))
        await asyncio.sleep(0)

    return report
