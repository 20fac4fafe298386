import pytest

from tilewave.host.threads import map_in_order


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
