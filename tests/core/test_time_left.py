import pytest

from tilewave.app.worker import Call
from tilewave.core import time_left
from tilewave.core.run import COMPILING, Progress


@pytest.fixture
def said(monkeypatch):
    """Return the page's words for each (second, fraction) or (second, fraction, stage)."""

    def hear(*reports):
        heard = []
        call = Call([], heard.append)
        for second, fraction, *stage in reports:
            monkeypatch.setattr(time_left.time, "monotonic", lambda second=second: second)
            call.progress(Progress(*stage or ["Working"], fraction))
        return [news.get("left") for news in heard]

    return hear


def test_an_hours_run_is_known_for_one_after_a_second_of_work(said):
    reports = (0, 0), (30, 0.01), (30.5, 0.01 + 0.5 / 3636), (31, 0.01 + 1 / 3636), (3000, 1)
    assert said(*reports) == [None, None, None, "about 60 min left", None]


def test_the_estimate_follows_the_recent_speed(said):
    reports = [(second, 0.1 + second / 100) for second in range(0, 50, 10)]
    reports += [(40 + second, 0.5 + second / 1000) for second in range(10, 50, 10)]
    words = said(*reports)
    assert (words[1], words[4], words[-1]) == tuple(
        f"about {amount} left" for amount in ("80 s", "50 s", "8 min")
    )


def test_compiling_does_not_count_and_work_done_again_starts_afresh(said):
    reports = (0, 0.1), (2, 0.3), (2, 0.3, COMPILING), (60, 0.3), (62, 0.5), (63, 0.2)
    words = said(*reports)
    assert words[-2:] == ["about 5 s left", None]
