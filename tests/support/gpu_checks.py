"""Checks of the WebGPU contract that run against both bindings."""

from contextlib import contextmanager
from unittest.mock import patch

import numpy as np

from tilewave.core.errors import BackendError
from tilewave.gpu import pool
from tilewave.gpu.pool import borrow_device
from tilewave.gpu.shader import Shader

ADD = """
struct Params {
    first_workgroup: u32,
    amount: i32,
}
@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> numbers: array<i32>;
@compute @workgroup_size(1)
fn add(@builtin(workgroup_id) id: vec3<u32>) {
    numbers[params.first_workgroup + id.x] += params.amount;
}
"""


def shader_of(code):
    return Shader("test", code, {}, {"params": 0, "numbers": 1})


async def check_round_trips():
    """More workgroups than a dispatch takes, more dispatches than a submission, and a long read."""
    async with borrow_device() as device:
        with device.arena() as arena:
            expected = np.arange(9_000_000, dtype=np.int32)
            numbers = arena.upload(expected)
            device.run(shader_of(ADD), "add", 70_000, numbers=numbers, amount=-3)
            for _ in range(300):
                device.run(shader_of(ADD), "add", 2, numbers=numbers, amount=1)
            device.write(numbers, np.array([7]), 1)
            expected[:70_000] -= 3
            expected[:2] = 297, 7
            np.testing.assert_array_equal(await device.read(numbers), expected)
            assert (await device.read(numbers, range(1, 3))).tolist() == [7, -1]
            device.copy(arena.upload(np.arange(4, dtype=np.int32)), range(2, 4), numbers, 1)
            assert (await device.read(numbers, range(4))).tolist() == [297, 2, 3, 0]
        return device.bytes_in_use


async def check_late_readings():
    """Return what is read of three stages, out of order and after the buffer has gone."""
    async with borrow_device() as device:
        with device.arena() as arena:
            numbers, readings = arena.zeros(2, np.int32), []
            for _ in range(4):
                device.run(shader_of(ADD), "add", 1, numbers=numbers, amount=1)
                readings.append(device.start_reading(numbers))
        readings[1].close()
        return [(await readings[stage].take()).tolist() for stage in (2, 0, 3)]


async def check_work_behind_a_compilation():
    """Return what an array holds after writes and two new kernels, queued without a wait."""
    async with borrow_device() as device:
        with device.arena() as arena:
            numbers, source = arena.zeros(2, np.int32), np.array([5, 6], np.int32)
            for operator in ("-=", "*="):
                kernel = shader_of(ADD.replace("+=", operator))
                device.run(kernel, "add", 2, numbers=numbers, amount=3)
                device.write(numbers, source[:1], 1)
                source += 10
            reading = device.start_reading(numbers)
        return (await reading.take()).tolist()


@contextmanager
def spare_gpus():
    """Lend new GPUs for a test to break, so that the usual ones keep their compiled kernels."""
    with patch.object(pool, "_idle", []), patch.object(pool, "_idle_contexts", []):
        try:
            yield
        finally:
            for gpu in (*pool._idle, *pool._idle_contexts):
                gpu.close()


async def provoke(fault):
    """Return the name of the exception that a fault becomes."""
    with spare_gpus():
        return await _provoke(fault)


async def _provoke(fault):
    try:
        async with borrow_device() as device:
            with device.arena() as arena:
                size = 1 << 38 if fault == "oversized buffer" else 4
                numbers = arena.zeros(size, np.int32)
                code = ADD.replace("+=", "+= nonsense *") if fault == "bad shader" else ADD
                if fault == "lost device":
                    device.close()
                device.run(shader_of(code), "add", 1, numbers=numbers, amount=1)
                await device.read(numbers, range(4))
    except BackendError as error:
        return type(error).__name__
    return None


FAULTS = {
    "bad shader": "GpuValidationError",
    "oversized buffer": "GpuValidationError",
    "lost device": "DeviceLostError",
    "none": None,
}
