"""The engine that goes with a session's backend."""

from tilewave.alignment.exact.cpu.engine import CpuEngine
from tilewave.alignment.exact.engine import Engine, EngineSettings
from tilewave.alignment.exact.webgl2.engine import WebGl2Engine
from tilewave.alignment.exact.webgpu.engine import WebGpuEngine
from tilewave.gpu.webgl2.context import GlContext
from tilewave.runtime.session import Session


def open_engine(session: Session, settings: EngineSettings) -> Engine:
    if session.device is None:
        return CpuEngine(settings)
    if isinstance(session.device, GlContext):
        return WebGl2Engine(settings, session.device)
    return WebGpuEngine(settings, session.device)
