"""Memory that is kept between jobs, and given back as soon as another job needs it."""

from typing import Protocol

from tilewave.gpu.device import Device
from tilewave.gpu.webgl2.context import GlContext


class Keeper(Protocol):
    """Holds memory on `device`, or in ordinary memory if that is None."""

    device: Device | GlContext | None

    def release(self) -> None:
        """Give the memory back, now or as soon as the job that is using it ends."""


keepers: set[Keeper] = set()


def make_room(device: Device | GlContext | None, own: Keeper | None) -> None:
    """Release what others keep in the kind of memory that a job on `device` works in."""
    for keeper in list(keepers):
        if keeper is not own and (keeper.device is None) == (device is None):
            keeper.release()
