"""Weighs the signs that tell a controller from a server that is merely polled.

No sign is enough alone. Each is a number from 0 to 1, and a score is the logistic function of
their weighted sum. `python -m benchmarks.tuning` fits the weights: each sign's direction is fixed
by reason, and all are drawn towards being equal.
"""

import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import ClassVar

import polars as pl

from swarmids.traffic.analyzers.analyzer import Analyzer

Weights = Mapping[str, float]

TEMPERATURE = 2.0  # a sum of 0 is an incident, of -2.8 a lead, and of 4.4 sure
WEIGHTS_FILE = Path(__file__).with_name("weights.toml")


def rising(figure: pl.Expr, low: float, high: float) -> pl.Expr:
    """From 0 at `low` to 1 at `high`, on a log scale."""
    return (figure.clip(low, high) / low).log(high / low)


@cache
def fitted_weights() -> Weights:
    return tomllib.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))


class WeightedAnalyzer(Analyzer):
    """An analyzer whose score is a weighted sum of `signs`, between `floor` and `ceiling`.

    The ceiling is 0 where the behaviour itself is not there.
    """

    signs: ClassVar[dict[str, pl.Expr]]  # among them a constant, for the odds before any sign
    floor = pl.lit(0.0)
    group = ("src_id", "server")
    compromise = True
    counts = False

    def __init__(self, weights: Weights | None = None) -> None:
        super().__init__()
        weights = weights or fitted_weights()
        self._signs = {
            name: sign.cast(pl.Float64).fill_null(0) for name, sign in self.signs.items()
        }
        total = pl.sum_horizontal(weights[name] * sign for name, sign in self._signs.items())
        self.score = (
            (1 / (1 + (-total / TEMPERATURE).exp())).clip(self.floor).clip(None, self.ceiling)
        )

    def sign_values(self, measured: pl.DataFrame) -> pl.DataFrame:
        """Each row's signs, its floor and its ceiling."""
        columns = self._signs | {"floor": self.floor, "ceiling": self.ceiling}
        return measured.with_columns(**columns).select(*columns)
