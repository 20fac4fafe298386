"""What the page asks for whichever tab is shown."""

import asyncio
import importlib

from tilewave.app.wording import choices
from tilewave.app.worker import Call, action
from tilewave.core.run import BACKENDS

# Slow to import, and first needed by a click. The other tabs call Python as soon as they are shown.
_NEEDED_SOON = ["tilewave.app.markers.actions", "numpy.random"]


@action
async def backends(call: Call) -> list[dict[str, str]]:
    return choices(BACKENDS)


@action
async def warm_up(call: Call) -> None:
    """Use the time before the user's first click. A call that is waiting goes first."""
    for module in _NEEDED_SOON:
        await asyncio.sleep(0)
        importlib.import_module(module)
