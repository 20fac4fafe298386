"""The browser that the tests drive. tests/browser/conftest.py loads these settings."""

import os
import shutil

from playwright.sync_api import sync_playwright

# The headless shell, which Playwright's own is too, draws no toolbar for each new page.
NAMES = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
# TILEWAVE_CHROMIUM names a browser; else one on PATH is used; None means Playwright's own.
EXECUTABLE = os.environ.get("TILEWAVE_CHROMIUM") or next(
    filter(None, map(shutil.which, NAMES)), None
)

FLAGS = [
    # WebGPU and WebGL2 on SwiftShader, so that the kernels run the same way with or without a GPU.
    "--enable-unsafe-webgpu",
    "--enable-unsafe-swiftshader",
    "--use-webgpu-adapter=swiftshader",
    "--use-angle=swiftshader",
    # The page itself is painted without SwiftShader, which would take far longer over it.
    "--disable-gpu-compositing",
    "--disable-gpu-rasterization",
    # No name resolves, even for the browser's own background requests.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]

CONTEXT = {"viewport": {"width": 1280, "height": 900}, "locale": "en-US"}

TIMEOUT_MS = 90_000

# Each project opens the page with its own query, and a test that takes `app` runs in each.
PROJECTS = {
    "webgpu": "?backend=webgpu",
    "webgl2": "?backend=webgl2",
    "cpu": "?backend=cpu",
}


def chromium_path():
    """Return where the browser is, or where Playwright would install its own."""
    if EXECUTABLE:
        return EXECUTABLE
    with sync_playwright() as playwright:
        return playwright.chromium.executable_path
