"""How much memory this computer has."""

import os
import sys

_GIBIBYTE = 1 << 30


def installed_memory_bytes() -> int | None:
    """Return it to the nearest power of two, as browsers give it. Firefox and Safari do not say."""
    if sys.platform == "emscripten":
        import js

        gibibytes = getattr(js.navigator, "deviceMemory", None)
        return int(gibibytes * _GIBIBYTE) if gibibytes else None
    # The system keeps some for itself, so 16 GB are reported as a little less.
    n_bytes = _physical_bytes()
    return 1 << (n_bytes * 4 // 3).bit_length() - 1 if n_bytes > 0 else None


def _physical_bytes() -> int:
    if sys.platform == "win32":
        import ctypes

        kibibytes = ctypes.c_ulonglong()
        ctypes.windll.kernel32.GetPhysicallyInstalledSystemMemory(ctypes.byref(kibibytes))
        return kibibytes.value << 10
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
