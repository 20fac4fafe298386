import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
import wgpu

from support import gpu_checks
from tilewave.core.errors import GpuMemoryError
from tilewave.gpu import native
from tilewave.gpu.device import Device
from tilewave.runtime.blocking import wait


def test_data_makes_the_round_trip_and_buffers_are_freed():
    assert wait(gpu_checks.check_round_trips()) == 0


def test_uploads_survive_the_change_to_larger_staging_buffers():
    arrays = [np.arange(n, dtype=np.uint32) + n for n in (2_000_000, 17_000_000, 3_000_000)]
    with closing(Device(wait(native.open_binding()))) as device, device.arena() as arena:
        buffers = [arena.upload(array) for array in arrays]
        for buffer, array in zip(buffers, arrays, strict=True):
            assert np.array_equal(wait(device.read(buffer)), array)


def test_a_reading_holds_what_the_buffer_held_when_it_started():
    assert wait(gpu_checks.check_late_readings()) == [[3, 0], [1, 0], [4, 0]]


@pytest.mark.parametrize(("fault", "exception"), gpu_checks.FAULTS.items())
def test_faults_become_exceptions(fault, exception):
    assert wait(gpu_checks.provoke(fault)) == exception


def test_wgpus_out_of_memory_becomes_ours():
    with pytest.raises(GpuMemoryError), native._translated():
        raise wgpu.GPUOutOfMemoryError("Not enough memory left.")


def test_opening_a_device_without_a_desktop_prints_nothing(monkeypatch):
    for name in ("XDG_RUNTIME_DIR", "NODEVICE_SELECT"):
        monkeypatch.delenv(name, raising=False)
    code = "import asyncio, tilewave.gpu.native as native; asyncio.run(native.open_binding())"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "XDG_RUNTIME_DIR" not in done.stderr
