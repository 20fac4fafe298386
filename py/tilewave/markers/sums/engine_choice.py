"""Opens the marker engine that suits a session's device."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tilewave.gpu.webgl2.context import GlContext
from tilewave.markers.sums.contrast import Contrast
from tilewave.markers.sums.cpu.engine import CpuEngine
from tilewave.markers.sums.engine import SumsEngine
from tilewave.markers.sums.webgl2.engine import WebGl2Engine
from tilewave.markers.sums.webgpu.engine import WebGpuEngine
from tilewave.runtime.session import Session


@contextmanager
def open_engine(session: Session, contrast: Contrast, sort: str) -> Iterator[SumsEngine[Any]]:
    device = session.device
    if device is None:
        yield CpuEngine(contrast)
    elif isinstance(device, GlContext):
        with device.arena() as textures:
            yield WebGl2Engine(device, textures, contrast, sort, session.budget)
    else:
        with device.arena() as arena:
            yield WebGpuEngine(device, arena, contrast, sort)
