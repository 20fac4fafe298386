"""The WebGL2 layer in Chromium, and the choice of backend around it."""

import pytest


def test_every_kind_of_texture_makes_the_round_trip(in_worker):
    async def round_trips():
        import numpy as np

        from tilewave.gpu.pool import borrow_context

        rng = np.random.default_rng(0)
        async with borrow_context() as context:
            for dtype in ("i4", "u4"):
                for channels in (1, 2, 4):
                    array = rng.integers(-(2**31), 2**31, (5, 7, channels)).astype(dtype)
                    with context.arena() as arena:
                        texture = arena.zeros(7, 5, dtype, channels)
                        context.write(texture, array)
                        array[3:, 1:4] = array[:2, :3]
                        context.write(texture, array[:2, :3], 1, 3)
                        np.testing.assert_array_equal(await context.read(texture), array)
            return [context.bytes_in_use, context.peak_bytes]

    assert in_worker(round_trips) == [0, 5 * 7 * 16]


async def draw(fault):
    import numpy as np

    from tilewave import BackendError
    from tilewave.gpu.pool import borrow_context
    from tilewave.gpu.webgl2.program import Program, load_program
    from tilewave.gpu.webgl2.texture import Rect

    code = """
        uniform isampler2D numbers;
        uniform ivec2 scale;
        layout(location = 0) out int scaled;
        layout(location = 1) out uvec4 halved;
        void main() {
            scaled = item(numbers, own_index(3)).x * scale.x + scale.y;
            halved = uvec4(scaled) / 2u;
        }"""
    code = load_program("shared/list").code + code + "}" * (fault == "syntax")
    try:
        async with borrow_context() as context:
            with context.arena() as arena:
                targets = [arena.zeros(3, 2, np.int32, 1), arena.zeros(3, 2, np.uint32)]
                uniforms = {"numbers": arena.upload_list(np.arange(5), np.int32), "scale": (10, -1)}
                if fault == "uniform":
                    del uniforms["scale"]
                if fault == "feedback":
                    uniforms["numbers"] = targets[0]
                context.run(Program("test", code, {}), targets, Rect(1, 0, 1, 2), **uniforms)
                if fault == "lost":
                    await context.finish()
                    context.close()
                return [(await context.read(target))[..., 0].tolist() for target in targets]
    except BackendError as error:
        return type(error).__name__


def test_a_program_draws_its_viewport_in_several_targets(in_worker):
    assert in_worker(draw, fault=None) == [[[0, 9, 0], [0, 39, 0]], [[0, 4, 0], [0, 19, 0]]]


@pytest.mark.parametrize("fault", ["syntax", "uniform", "feedback", "lost"])
def test_faults_become_exceptions(in_worker, fault):
    expected = "DeviceLostError" if fault == "lost" else "GpuValidationError"
    assert in_worker(draw, fault=fault) == expected
