"""Loads Linux's Vulkan drivers while wgpu is imported. Either can take most of a second."""

import ctypes
import os
import sys
import threading
from contextlib import suppress
from functools import cache


@cache
def start_loading_drivers() -> threading.Thread:
    _quieten_mesa()
    loading = threading.Thread(target=_load_drivers, name="tilewave-drivers")
    loading.start()
    return loading


def wait_for_drivers() -> None:
    start_loading_drivers().join()


def _load_drivers() -> None:
    """The loader keeps the drivers that it has asked. If it is missing, wgpu says so later."""
    with suppress(OSError):
        count = ctypes.byref(ctypes.c_uint32())
        ctypes.CDLL("libvulkan.so.1").vkEnumerateInstanceExtensionProperties(None, count, None)


def _quieten_mesa() -> None:
    """Turn off Mesa's layer that finds the display's GPU where it could only print an error.

    That is on a host with no desktop session, unless the user has asked for the layer.
    """
    needs_layer = {"XDG_RUNTIME_DIR", "DRI_PRIME", "MESA_VK_DEVICE_SELECT"} & os.environ.keys()
    if sys.platform == "linux" and not needs_layer:
        os.environ.setdefault("NODEVICE_SELECT", "1")
