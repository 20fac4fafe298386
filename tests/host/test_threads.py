import multiprocessing
import threading
import time
from contextlib import closing

import pytest

from tilewave.host.threads import N_CORES, WorkAhead, map_in_order


def test_results_come_in_order_and_only_a_few_are_made_ahead():
    started = []

    def square(number):
        started.append(number)
        return number**2

    results = map_in_order(square, range(100), max_threads=3)
    assert [next(results) for _ in range(10)] == [number**2 for number in range(10)]
    results.close()
    assert len(started) <= 13


def test_an_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(map_in_order(lambda number: 1 / number, range(-5, 5)))


def test_work_on_threads_may_use_threads_itself():
    def total(count):
        return sum(map_in_order(abs, range(count)))

    assert list(map_in_order(total, range(70))) == [n * (n - 1) // 2 for n in range(70)]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_has_threads_too():
    assert sum(map_in_order(abs, range(9))) == 36
    child = multiprocessing.get_context("fork").Process(
        target=lambda: list(map_in_order(abs, range(9))), daemon=True
    )
    child.start()
    child.join(20)
    assert child.exitcode == 0


@pytest.mark.skipif(N_CORES < 2, reason="one core has no threads to work ahead")
def test_what_is_expected_is_done_ahead_and_closing_waits_for_it():
    done = {}

    def note(item):
        time.sleep(0.01)
        done[item] = threading.current_thread() is threading.main_thread()
        return item

    with closing(WorkAhead(note, 2)) as work:
        work.expect("abcdefgh")
        assert list(map(work.take, "azb")) == list("azb")
    at_closing = dict(done)
    time.sleep(0.05)
    assert done == at_closing
    assert [item for item, is_own in done.items() if is_own] == ["z"]
    assert set(done) <= set("zabcd")
