"""What all kinds of beacon share: calls that come on a timer.

The period may be from a second to a day. The latest 24 gaps must fit it clearly better than chance,
and retries and bursts count as one call.
"""

from typing import Any

import polars as pl

from swarmids.traffic.aggregates import First
from swarmids.traffic.aggregates.statistics import HOUR
from swarmids.traffic.aggregates.timers import Timers
from swarmids.traffic.analyzers.analyzer import Explanation, Row, elapsed
from swarmids.traffic.analyzers.weighted import WeightedAnalyzer, Weights, rising
from swarmids.traffic.analyzers.wording import lasting

_c = pl.col
# For the aggregate of each kind: how long the host had been up when the calls began, and how many
# servers it had just called.
ONSET = {"began_later": First(_c("clock") - _c("up_since")), "began_amid": First("recent_servers")}
_FEWEST_CALLS, _LEAST_SIGNIFICANCE = 4, 4.0

TIMER_SIGNS = {
    "beacon": pl.lit(1),
    "timer": rising(_c("significance"), _LEAST_SIGNIFICANCE, 16),
    "calls": rising(_c("calls"), _FEWEST_CALLS, 256),
    "lasting": rising(_c("calls") * _c("period"), 60, 4 * HOUR),
    # Software checks for updates a few times a day. An operator will not wait that long.
    "slow": rising(_c("period"), 60, 2 * HOUR),
    # Implants add jitter to evade detection. Honest timers seldom do.
    "jittered": rising(_c("jitter"), 0.04, 0.15)
    * rising(_c("significance"), _LEAST_SIGNIFICANCE, 12),
    # A host's software starts with it, and an infection at any time.
    "began_later": _c("began_later") > pl.max_horizontal(600, 3 * _c("period")),
    # What begins amid calls to many servers belongs to a page, or to a program that has started.
    "began_amid": rising(_c("began_amid"), 2, 8),
}


class PeriodicAnalyzer(WeightedAnalyzer):
    """Its aggregate must have the statistics of `ONSET`."""

    kind = "beacon"
    sought = "beacons"
    size = _c("calls")
    commonplace = True
    is_call = pl.lit(True)

    def __init__(self, weights: Weights | None = None) -> None:
        super().__init__(weights)
        self._timers = Timers(self.aggregate.capacity)

    def measure(self, candidates: pl.DataFrame) -> pl.DataFrame:
        channels = super().measure(candidates)
        return self._timers.add(channels, self.is_call).filter(
            _c("significance") >= _LEAST_SIGNIFICANCE
        )

    def gaps(self, row: Row) -> list[float]:
        return self._timers.gaps(row["slot"])

    def snapshot(self) -> dict[str, Any]:
        return super().snapshot() | {"timers": self._timers.snapshot()}

    def restore(self, snapshot: dict[str, Any]) -> None:
        super().restore(snapshot)
        self._timers.restore(snapshot["timers"])


def explain_timer(row: Row, what: str) -> Explanation:
    reason = f"{row['calls']:,.0f} {what}, one every {lasting(row['period'])}"
    if row["jitter"] >= 0.01:
        reason += f" give or take {row['jitter']:.0%}"
    return reason, {
        "calls": row["calls"],
        "period": row["period"],
        "jitter": row["jitter"],
        "share_on_time": row["regular"],
        "seconds": elapsed(row),
    }
