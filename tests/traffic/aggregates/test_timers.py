import numpy as np
import polars as pl
import pytest

from swarmids.traffic.aggregates.timers import Timers
from tests.traffic.scenes import EPOCH, timer


def timed(times):
    count = len(times)
    rows = {
        "slot": np.zeros(count, np.int32),
        "start": EPOCH + times,
        "total": np.arange(count) + 1,
    }
    return Timers(1).add(pl.DataFrame(rows), pl.col("slot") == 0).row(-1, named=True)


@pytest.mark.parametrize("period", [1, 60, 4 * 3600])
@pytest.mark.parametrize("jitter", [0, 0.2, 0.5])
def test_the_period_and_jitter_are_those_of_the_latest_gaps(period, jitter):
    times = timer(24, period, jitter)
    gaps, figures = np.diff(times), timed(times)
    assert figures["period"] == pytest.approx(np.median(gaps), rel=0.02)
    assert figures["jitter"] == pytest.approx(np.median(abs(gaps / np.median(gaps) - 1)), abs=0.02)
    assert figures["significance"] > 8


@pytest.mark.parametrize("extra", [[3], [1, 3, 7], np.arange(1, 30) * 0.4])
def test_retries_and_bursts_count_as_one_call(extra):
    times = np.sort(np.add.outer(timer(32, 300, 0.05), [0, *extra]).ravel())
    assert timed(times)["period"] == pytest.approx(300, rel=0.05)


def test_lost_calls_and_a_stray_time_leave_the_period():
    times = np.delete(timer(30, 60), [8, 9, 15, 20, 24, 25])
    times[12] += 86_400
    figures = timed(times)
    assert figures["period"] == pytest.approx(60)
    assert figures["regular"] > 0.9


def test_calls_at_random_are_seldom_taken_for_a_timer():
    rng = np.random.default_rng(0)
    found = [timed(rng.exponential(60, 24).cumsum())["significance"] for _ in range(200)]
    assert np.mean(np.array(found) >= 4) < 0.12
    assert max(found) < 10
