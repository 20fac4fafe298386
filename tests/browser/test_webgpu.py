"""What the browser's WebGPU binding does beyond the native one."""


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
