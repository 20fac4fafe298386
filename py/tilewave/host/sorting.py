"""Sorts integers in the way that is quickest on this host."""

import sys

import numpy as np
from numpy.typing import NDArray

_DIGIT_BITS = 16


def sorted_by_bits(numbers: NDArray[np.int64], bits: range) -> NDArray[np.int64]:
    """Return the numbers in order of these bits. None above them may be set.

    The lower bits may or may not be put in order too, and `numbers` may be overwritten.
    """
    if sys.platform != "emscripten":
        numbers.sort()
        return numbers
    # The page's NumPy has no vector instructions. Its radix sort, which it keeps for keys of
    # 16 bits, is then three times as fast as its usual one.
    digits = (numbers >> bits.start).view(np.uint16).reshape(-1, 64 // _DIGIT_BITS).T
    return numbers[np.lexsort(digits[: len(bits[::_DIGIT_BITS])].copy())] if bits else numbers
