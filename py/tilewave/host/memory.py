"""How much memory this program has needed."""

import sys

_WHOLE_SIZE = """(bytes) => {
  const view = bytes.getBuffer();
  const { byteLength } = view.data.buffer;
  view.release();
  return byteLength;
}"""


def peak_memory_bytes() -> int | None:
    """Return the process's high-water mark, or the page's Python heap. Windows does not say."""
    if sys.platform == "emscripten":
        from pyodide.code import run_js

        # Any Python buffer is a view of the whole WebAssembly memory, which only grows.
        return int(run_js(_WHOLE_SIZE)(bytearray(1)))
    if sys.platform == "win32":
        return None
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
