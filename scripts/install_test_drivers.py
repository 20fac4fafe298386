"""Install the browsers and the software drivers that the tests use, unless they are here."""

import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
# A browser brings Mesa's OpenGL along, which wgpu also lists. The tests are not written for it.
FIND_ADAPTER = """
import sys, wgpu
adapters = wgpu.gpu.enumerate_adapters_sync()
sys.exit(all(adapter.info["backend_type"].startswith("OpenGL") for adapter in adapters))
"""

# Firefox has WebGL2 only with a display, and OpenGL for it. Its WebGPU runs on lavapipe.
FIREFOX_PACKAGES = ["firefox-esr", "xvfb", "libegl1", "libgl1", "libgl1-mesa-dri", "libpci3"]


def has_chromium() -> bool:
    config = runpy.run_path(str(CHECKOUT / "playwright.config.py"))
    return bool(config["EXECUTABLE"]) or Path(config["chromium_path"]()).exists()


def has_adapter() -> bool:
    # In a process of its own, because drivers are looked for only once.
    return not subprocess.run([sys.executable, "-c", FIND_ADAPTER], capture_output=True).returncode


def apt_install(*packages: str) -> bool:
    if not shutil.which("apt-get"):
        return False
    apt = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "--quiet"]
    if os.geteuid() != 0:
        if not shutil.which("sudo"):
            return False
        apt.insert(0, "sudo")
    install = [*apt, "install", "--yes", "--no-install-recommends", *packages]
    return succeeds([*apt, "update"]) and succeeds(install)


def succeeds(command: list[str]) -> bool:
    print(*command, flush=True)
    return not subprocess.run(command).returncode


def main() -> None:
    if not (
        has_chromium()
        or (apt_install("chromium-headless-shell", "fonts-dejavu-core") and has_chromium())
        or succeeds([sys.executable, "-m", "playwright", "install", "chromium"])
    ):
        raise SystemExit(
            "The tests need Chromium. Install it, or set TILEWAVE_CHROMIUM to its executable."
        )
    if not (has_adapter() or (apt_install("mesa-vulkan-drivers", "libvulkan1") and has_adapter())):
        raise SystemExit(
            "The tests need a GPU or a software Vulkan driver. Install Mesa's (lavapipe)."
        )
    if not (all(map(shutil.which, ["firefox-esr", "Xvfb"])) or apt_install(*FIREFOX_PACKAGES)):
        print("Debian's firefox-esr and Xvfb are not here, so the Firefox tests will be skipped.")


if __name__ == "__main__":
    main()
