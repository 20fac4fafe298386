"""Compare in the worker: Pygments from the site's wheel, and each backend's weights."""

import tilewave
from support.compare_cases import program


async def compare_in_page(work, backends):
    import tilewave

    results = [await tilewave.aio.compare(work, backend=backend) for backend in backends]
    return ["".join(result.csv_chunks()) for result in results]


def test_the_page_gives_the_native_table_on_every_backend(in_worker):
    work = {"a.py": program(1), "b.py": program(1).replace("v2", "7", 3), "c.java": "a.b(1); " * 5}
    native = tilewave.compare(work)
    assert 0.5 < native.similarity[0] < 1
    tables = in_worker(compare_in_page, work=work, backends=["cpu", "webgl2", "webgpu"])
    assert tables == ["".join(native.csv_chunks())] * 3
