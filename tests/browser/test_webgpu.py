"""What WebGPU needs in a browser, and not natively."""

import pytest


def test_work_waits_in_order_behind_a_kernel_that_compiles_in_the_background(in_worker):
    async def compile_and_cancel():
        import asyncio

        from support import gpu_checks, tiny_jobs

        def cancel(progress):
            stages.append(progress.stage)
            job.cancel()

        stages = []
        with gpu_checks.spare_gpus():
            job = asyncio.ensure_future(tiny_jobs.run("align", "webgpu", progress=cancel))
            await asyncio.wait([job])
            return job.cancelled(), stages[0], await gpu_checks.check_work_behind_a_compilation()

    assert list(in_worker(compile_and_cancel)) == [True, "Compiling for the GPU", [-9, 15]]


def test_the_default_budget_follows_what_the_browser_says_of_the_memory(in_worker):
    async def budgets():
        from pyodide.code import run_js

        from tilewave.runtime.backends import open_backend

        found = []
        async with open_backend("webgpu") as backend:
            for value in ("4", "8", "undefined", "32"):
                run_js(f"""Object.defineProperty(
                    navigator, "deviceMemory", {{ value: {value}, configurable: true }})""")
                found.append(backend.default_budget >> 20)
        run_js("delete navigator.deviceMemory")
        return found

    assert in_worker(budgets) == [512, 1024, 1024, 2048]


@pytest.mark.parametrize(
    ("platform", "vendor", "is_shown"),
    [("Windows", "intel", True), ("Windows", "nvidia", False), ("macOS", "intel", False)],
)
def test_a_second_gpu_is_mentioned_only_where_it_may_help(
    new_page, server_url, platform, vendor, is_shown
):
    page = new_page()
    page.goto(f"{server_url}harness/")
    script = """async ([platform, vendor]) => {
      Object.defineProperty(NavigatorUAData.prototype, "platform", { value: platform });
      Object.defineProperty(GPUAdapterInfo.prototype, "vendor", { value: vendor });
      const advice = (await import("./js/ui/faster-gpu.js")).fasterGpuAdvice();
      await advice.offer();
      return !advice.element.hidden;
    }"""
    assert page.evaluate(script, [platform, vendor]) == is_shown
