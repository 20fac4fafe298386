import pytest

from support import tour
from support.firefox import FIREFOX, XVFB, open_firefox


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    if not (FIREFOX and XVFB):
        pytest.skip("needs firefox-esr and Xvfb")
    with open_firefox(tmp_path_factory.mktemp("firefox")) as opened:
        yield opened


def test_firefox_runs_the_three_jobs_on_webgl2(firefox, app_url, tmp_path):
    files = tour.write_files(tmp_path)
    jobs = {
        "Markers": {"expression data": files.cells},
        "Align": {"a query file": files.query, "a target file": files.target},
        "Compare": {"submissions": files.submissions},
    }
    tables = []
    firefox.driver.navigate(f"{app_url}?backend=webgl2")
    firefox.find("//*[starts-with(text(), 'Ready.')]")
    for name, inputs in jobs.items():
        firefox.show(name)
        for label, path in inputs.items():
            firefox.choose(label, path)
        firefox.press("Run")
        firefox.says("Finished.")
        firefox.says("WebGL2")
        tables.append(firefox.save("Download CSV", ".csv").decode())
    firefox.show("Markers")
    firefox.press("Dot plot")
    assert firefox.save("PNG", ".png").startswith(b"\x89PNG")
    tour.check_tables(*tables)


def test_firefox_runs_the_three_jobs_on_webgpu_and_does_not_wait_for_its_timer(firefox, server_url):
    async def work():
        import time

        import js

        from support import gpu_checks, tiny_jobs
        from tilewave.gpu.pool import borrow_device

        if not (getattr(js.navigator, "gpu", None) and await js.navigator.gpu.requestAdapter()):
            return None
        found = {"waits": [], "lost": await gpu_checks.provoke("lost device")}
        found["queued"] = await gpu_checks.check_work_behind_a_compilation()
        for backend in ("webgpu", "cpu"):
            found[backend] = [await tiny_jobs.run(job, backend) for job in tiny_jobs.JOBS]
        async with borrow_device() as device:
            with device.arena() as arena:
                numbers, kernel = arena.zeros(1), gpu_checks.shader_of(gpu_checks.ADD)
                for _ in range(21):
                    started = time.perf_counter()
                    device.run(kernel, "add", 1, numbers=numbers, amount=1)
                    await device.read(numbers)
                    found["waits"].append(time.perf_counter() - started)
        return found

    firefox.driver.navigate(f"{server_url}harness/")
    if (found := firefox.in_worker(work)) is None:
        pytest.skip("this Firefox offers no WebGPU adapter")
    assert found["webgpu"] == found["cpu"]
    assert (found["queued"], found["lost"]) == ([-9, 15], "DeviceLostError")
    # On the timer, each would take a tenth of a second.
    assert sorted(found["waits"])[10] < 0.06
