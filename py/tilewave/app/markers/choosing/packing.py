"""An array with a value for each cell crosses to the page as text, which is far less than JSON."""

from base64 import b64decode, b64encode
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray


def packed(values: NDArray[Any], dtype: DTypeLike) -> str:
    return b64encode(values.astype(dtype).tobytes()).decode()


def unpacked(text: str, dtype: DTypeLike) -> NDArray[Any]:
    return np.frombuffer(b64decode(text), dtype)
