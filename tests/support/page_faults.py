"""Puts faults into the browser's own GPU calls, and counts what is held. For use in a worker."""

import asyncio
import gc
from contextlib import contextmanager

import pyodide_js
from pyodide.code import run_js

from support.tiny_jobs import run

# Replaces a method with `change(original)`, and returns what puts it back.
WRAP = """(owner, name, change) => {
  const original = owner.prototype[name];
  owner.prototype[name] = change(original);
  return () => { owner.prototype[name] = original; };
}"""
# Each is a method, and what its next call does.
FAULTS = {
    "webgpu": {
        "lost": ("GPUDevice", "createCommandEncoder", "this.destroy(); return real()"),
        "full": (
            "GPUDevice",
            "popErrorScope",
            "return real().then(() => new GPUOutOfMemoryError('full'))",
        ),
    },
    "webgl2": {
        "lost": (
            "WebGL2RenderingContext",
            "drawArrays",
            "this.getExtension('WEBGL_lose_context').loseContext(); return real()",
        ),
        "full": ("WebGL2RenderingContext", "getError", "real(); return this.OUT_OF_MEMORY"),
    },
}
COUNT_GPU_OBJECTS = f"""(() => {{
  const [wrap, alive, GL] = [{WRAP}, new Set(), WebGL2RenderingContext];
  const count = {{ made: 0, alive }};
  const making = (real) => function (...args) {{
    const made = real.apply(this, args);
    count.made++;
    alive.add(made);
    return made;
  }};
  const freeing = (real) => function (...args) {{
    alive.delete(args[0] ?? this);
    return real.apply(this, args);
  }};
  const undo = [
    wrap(GPUDevice, "createBuffer", making),
    wrap(GPUBuffer, "destroy", freeing),
    ...["Texture", "Framebuffer"].flatMap((kind) =>
      [wrap(GL, `create${{kind}}`, making), wrap(GL, `delete${{kind}}`, freeing)]),
  ];
  count.stop = () => undo.forEach((each) => each());
  return count;
}})()"""


async def run_through(fault, job, backend):
    """Run `job` with `fault` striking once, after as many calls as half a clean run makes."""
    owner, name, effect = fault
    # The first run also tries the GPU on a known answer.
    await run(job, backend)
    watch = run_js(f"""(() => {{
      const watch = {{ calls: 0, strikeAt: -1 }};
      watch.stop = ({WRAP})({owner}, "{name}", (original) => function (...args) {{
        const real = () => original.apply(this, args);
        if (watch.calls++ !== watch.strikeAt) return real();
        {effect};
      }});
      return watch;
    }})()""")
    try:
        await run(job, backend)
        # Error scopes are popped in threes, and the first is that for memory.
        watch.strikeAt = watch.calls + watch.calls // 6 * 3
        return await run(job, backend)
    finally:
        watch.stop()


@contextmanager
def counting_holdings():
    """Yield an async function that says what the worker holds, counted from now where it must."""
    gpu, module = run_js(COUNT_GPU_OBJECTS), pyodide_js._module

    async def holdings():
        await asyncio.sleep(0.05)
        gc.collect()
        objects = gc.get_objects()
        return {
            "gpu_made": gpu.made,
            "gpu_alive": gpu.alive.size,
            "python_proxies": module.pyproxy_alloc_map.size,
            "js_proxies": module._hiwire_num_refs(),
            "objects": len(objects),
            "heap_bytes": module.HEAP8.length,
        }

    module.enable_pyproxy_allocation_tracing()
    try:
        yield holdings
    finally:
        module.disable_pyproxy_allocation_tracing()
        gpu.stop()
