"""The engine that goes with a session's backend."""

from collections.abc import Iterator
from contextlib import contextmanager

from tilewave.alignment.exact.cpu.engine import CpuEngine
from tilewave.alignment.exact.engine import Engine, Setup
from tilewave.alignment.exact.webgl2.engine import WebGl2Engine
from tilewave.alignment.exact.webgpu.engine import WebGpuEngine
from tilewave.gpu.webgl2.context import GlContext
from tilewave.runtime.session import Session


@contextmanager
def open_engine(session: Session, setup: Setup) -> Iterator[Engine]:
    if session.device is None:
        yield CpuEngine(setup)
    elif isinstance(session.device, GlContext):
        yield WebGl2Engine(setup, session.device)
    else:
        yield WebGpuEngine(setup, session.device)
