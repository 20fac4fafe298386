"""Makes every WebGPU buffer a reused one, full of rubbish, as any large buffer may be."""

import numpy as np

from tilewave.gpu.buffer_cache import BufferCache

_RUBBISH = np.random.default_rng(0).integers(1, 256, 1 << 20, np.uint8)
_take = BufferCache.take


def take_dirty(cache, least, most):
    """Stands in for `BufferCache.take`."""
    if least > cache._binding.max_buffer_bytes:
        return None
    whole = _take(cache, least, most) or cache.allocate(least)
    for start in range(0, whole.size, len(_RUBBISH)):
        cache._binding.write(whole.buffer, start, _RUBBISH[: whole.size - start])
    return whole
