"""How an aggregate is declared: which events, by which key, and what is kept of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar

import polars as pl

from swarmids.traffic.aggregates import kernels

MINUTE, HOUR, DAY = 60, 3600, 86_400


@dataclass(frozen=True, eq=False)
class Statistic:
    """A figure over a key's events. Those that fail `where`, or have no value, are passed over."""

    of: str | pl.Expr
    where: pl.Expr | None = None
    operation: ClassVar[int]

    @property
    def values(self) -> pl.Expr:
        values = (pl.col(self.of) if isinstance(self.of, str) else self.of).cast(pl.Float64)
        return values if self.where is None else pl.when(self.where).then(values)


class Sum(Statistic):
    operation = kernels.SUM


class Distinct(Statistic):
    """The number of different values, which must be whole numbers below 2**53."""

    operation = kernels.DISTINCT


class Max(Statistic):
    operation = kernels.MAX


class Min(Statistic):
    operation = kernels.MIN


class First(Statistic):
    operation = kernels.FIRST


class Last(Statistic):
    operation = kernels.LAST


class Previous(Statistic):
    """The last value before this event's own."""

    operation = kernels.PREVIOUS


class Mean(Statistic):
    """A moving average, in which about the last eight values count."""

    operation = kernels.MEAN


@dataclass(frozen=True, eq=False)
class Aggregate:
    by: tuple[str, ...]  # columns of numbers
    how: Mapping[str, Statistic] = field(default_factory=dict)
    # With a span, the statistics look back between half of it and all of it. Without one they
    # run on, until the key has had no event for `idle` seconds.
    span: float = 0
    idle: float = DAY
    time: str = "clock"  # the column that measures the span
    capacity: int = 1 << 17  # keys, as a power of two
