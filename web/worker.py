"""What PyScript runs in the worker: install the site's wheels, then answer the page's calls.

All traffic goes over a channel of our own, apart from PyScript's. js/python.js is the other end.
"""

import importlib
import site
import sys
from glob import glob

import js
import pyodide_js
from polyscript import config
from pyodide.code import run_js
from pyodide.ffi import to_js

channel = js.MessageChannel.new()
js.postMessage(to_js({"pythonPort": channel.port2}), to_js([channel.port2]))


def tell(**message):
    channel.port1.postMessage(to_js(message))


try:
    tell(type="boot", step="installing")
    import_modules = run_js("(...urls) => Promise.all(urls.map((url) => import(url)))")
    bridge = f"{config.site}js/bridge"
    installer, crash_watch = await import_modules(
        f"{bridge}/install.js", f"{bridge}/crash-watch.js"
    )
    lock = crash_watch.watchForCrash(pyodide_js._api, channel.port1)
    packages = site.getsitepackages()[0]
    # micropip would take about as long as starting Python, so only the Console uses it.
    await installer.install(channel.port1, pyodide_js.FS, packages)
    sys.path += glob(f"{packages}/wheels/*.whl")
    importlib.invalidate_caches()
    tell(type="boot", step="importing")
    import numpy  # noqa: F401 (every job needs it, so "ready" waits for it)

    from tilewave.app.worker import Dispatcher
    from tilewave.host.page import Page

    page = Page(channel.port1)
    page.listen(Dispatcher(page))
    tell(type="ready", lock=await lock)
except Exception as error:
    tell(type="crashed", message=str(error))
    raise
