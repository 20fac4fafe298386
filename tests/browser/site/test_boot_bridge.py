"""The contract of web/js/python.js, with small functions standing in as actions."""

import inspect
import textwrap

import pytest


@pytest.fixture
def drive(harness):
    """Run JavaScript in which `act(args, options)` calls the given function as an action."""

    def run(function, script):
        return harness.evaluate(
            f"""async (source) => {{
              const act = (args, opts) => python.call("testing.act", {{ source, ...args }}, opts);
              const failure = (promise) => promise.then(() => null, (e) => [e.name, e.message]);
              {script}
            }}""",
            textwrap.dedent(inspect.getsource(function)),
        )

    return run


async def echo(call, **args):
    return args


async def spin(call):
    import asyncio

    import js

    try:
        call.send({"started": True})
        while True:
            await asyncio.sleep(0)
    finally:
        js.spinStopped = True


def test_json_goes_there_and_back(drive):
    answer = drive(echo, "return act({ text: 'é😀', list: [1, 2.5, null, { yes: true }] })")
    assert answer == {"text": "é😀", "list": [1, 2.5, None, {"yes": True}]}


def test_files_arrive(drive):
    async def describe(call):
        return [[file.name, file.size] for file in call.files]

    script = "return act({}, { files: [new File(['abc'], 'a.txt'), new File([], 'b')] })"
    assert drive(describe, script) == [["a.txt", 3], ["b", 0]]


def test_a_download_arrives_as_a_file(drive):
    async def export(call):
        from tilewave.app.worker import Download

        return Download("table.csv", "text/csv", iter(["gène,", b"score\n"]))

    script = "const f = await act(); return [f instanceof File, f.name, f.type, await f.text()]"
    assert drive(export, script) == [True, "table.csv", "text/csv", "gène,score\n"]


def test_progress_is_throttled_but_keeps_each_stage_and_the_end(drive):
    async def work(call):
        from tilewave.core.run import Progress

        for step in range(1001):
            call.progress(Progress("Reading" if step < 500 else "Ranking", step / 1000))

    seen = drive(work, "const s = []; await act({}, { onProgress: (p) => s.push(p) }); return s")
    assert len(seen) < 100
    assert {"stage": "Ranking", "fraction": 0.5} in seen
    assert seen[-1] == {"stage": "Ranking", "fraction": 1}


def test_aborting_cancels_the_task(drive, in_worker):
    async def has_stopped():
        import asyncio

        import js

        await asyncio.sleep(0.05)
        return js.spinStopped

    script = """const stop = new AbortController();
      return failure(act({}, { signal: stop.signal, onProgress: () => stop.abort() }))"""
    assert drive(spin, script)[0] == "AbortError"
    assert in_worker(has_stopped) is True


def test_a_call_that_is_already_aborted_is_refused(drive):
    script = "return failure(act({}, { signal: AbortSignal.abort() }))"
    assert drive(echo, script)[0] == "AbortError"


def test_errors_carry_their_message(drive):
    async def fail(call, index):
        from tilewave.core.errors import InputError

        raise [InputError("Choose a file."), MemoryError(), KeyError("x")][index]

    script = "return Promise.all([0, 1, 2].map((index) => failure(act({ index }))))"
    refusal, full, unexpected = drive(fail, script)
    assert refusal == ["Error", "Choose a file."]
    assert "needs more memory" in full[1]
    assert unexpected == ["Error", "Unexpected error: KeyError: 'x'"]


def test_only_actions_can_be_called(drive):
    _, message = drive(echo, "return failure(python.call('worker.Download'))")
    assert "worker.Download is not an action" in message


def test_calls_leave_nothing_behind_in_python(drive):
    async def count_objects(call, download=False):
        import gc

        from tilewave.app.worker import Download

        call.send({"tick": 1})
        if download:
            return Download("a", "text/plain", [b"a", "b"])
        gc.collect()
        return len(gc.get_objects())

    script = """const batch = async () => {
        for (let i = 0; i < 100; i++) await act({ download: true }, { files: [new File([], "a")] });
        return act();
      };
      return [await batch(), await batch()]"""
    before, after = drive(count_objects, script)
    assert after - before < 50


def test_the_page_runs_while_python_is_busy(drive):
    async def block(call):
        import time

        call.send({})
        end = time.monotonic() + 1
        while time.monotonic() < end:
            pass

    script = """let ticks = 0, timer;
      await act({}, { onProgress: () => { timer = setInterval(() => ticks++, 10); } });
      clearInterval(timer);
      return ticks"""
    assert drive(block, script) > 5
