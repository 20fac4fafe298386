"""The worker that the site starts, and the fixture that runs tests in it."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest


def test_numpy_runs_in_a_pyodide_worker(in_worker):
    async def describe(values):
        import sys

        import js

        return [sys.platform, js.self.constructor.name, values.T * 2]

    values = np.arange(6, dtype=np.uint64).reshape(2, 3) + 2**60
    platform, scope, doubled = in_worker(describe, values=values)
    assert (platform, scope) == ("emscripten", "DedicatedWorkerGlobalScope")
    np.testing.assert_array_equal(doubled, values.T * 2, strict=True)


def test_the_worker_has_webgpu(in_worker):
    async def open_device():
        import js

        device = await (await js.navigator.gpu.requestAdapter()).requestDevice()
        device.destroy()
        return device.limits.maxStorageBufferBindingSize

    assert in_worker(open_device) == 128 * 2**20


def test_the_worker_imports_modules_of_the_site(in_worker):
    async def load():
        from tilewave.host.page import import_module

        module = await import_module("vendor/virtual-core/index.js")
        return module.Virtualizer.name

    assert in_worker(load) == "Virtualizer"


def test_a_failure_in_the_worker_fails_the_test(in_worker):
    with pytest.raises(pytest.fail.Exception, match="ZeroDivisionError"):
        in_worker("async def divide(): return 1 / 0")


def test_a_request_from_the_worker_to_another_origin_is_blocked(in_worker, faults):
    async def reach(url):
        import js
        from pyodide.ffi import JsException

        try:
            await js.fetch(url, mode="no-cors")
        except JsException:
            return "blocked"

    class Witness(BaseHTTPRequestHandler):
        def do_GET(self):
            visits.append(self.path)
            self.send_error(404)

    visits = []
    with HTTPServer(("127.0.0.1", 0), Witness) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{other.server_port}/"
        outcome = in_worker(reach, url=url)
        other.shutdown()
    assert (outcome, visits, faults) == ("blocked", [], [f"Blocked a request to {url}"])
    faults.clear()


def test_the_trimmed_numpy_has_its_whole_library(in_worker):
    async def use():
        import importlib
        import warnings

        with warnings.catch_warnings(action="error"):
            for name in ["fft", "linalg", "ma", "polynomial", "strings", "testing", "typing"]:
                importlib.import_module(f"numpy.{name}")
        return importlib.import_module("numpy.random").default_rng(1).integers(100, size=5)

    assert in_worker(use).tolist() == np.random.default_rng(1).integers(100, size=5).tolist()
