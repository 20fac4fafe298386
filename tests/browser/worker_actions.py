"""Actions for tests. Only the tests' copy of the site has them, as tilewave.app.testing."""

import inspect
import linecache
import traceback

from support import wire
from support.dirty_buffers import take_dirty
from tilewave.app.worker import action
from tilewave.gpu.buffer_cache import BufferCache

BufferCache.take = take_dirty


def _define(source):
    """Return the last function that `source` defines."""
    linecache.cache["<test>"] = (len(source), None, source.splitlines(keepends=True), "<test>")
    namespace = {}
    exec(compile(source, "<test>", "exec"), namespace)
    return [value for value in namespace.values() if inspect.iscoroutinefunction(value)][-1]


@action
async def run(call, source, args):
    """Run a test's function, and return its value or its traceback."""
    try:
        files = {"files": call.files} if call.files else {}
        return wire.dumps({"value": await _define(source)(**files, **wire.loads(args))})
    except Exception:
        return wire.dumps({"traceback": traceback.format_exc()})


@action
async def act(call, source, **args):
    """Run a test's function as if it were an action itself."""
    return await _define(source)(call, **args)
