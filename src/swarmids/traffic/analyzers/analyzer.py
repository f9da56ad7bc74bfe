"""What every analyzer declares, and the little that they all do."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

import polars as pl

from swarmids.traffic.aggregates import Aggregate, Aggregator, Min, Sum
from swarmids.traffic.aggregates.statistics import DAY
from swarmids.traffic.events import Events

INCIDENT_SCORE, LEAD_SCORE, SURE_SCORE = 0.5, 0.2, 0.9

Row = Mapping[str, Any]
Explanation = tuple[str, dict[str, Any]]  # the reason, and the figures behind it

# The `finding_columns` of an analyzer whose findings name the victim as their host.
ON_VICTIM = {
    "host": pl.col("dst"),
    "victim": pl.lit(True),
    "outsider": pl.lit(False),
    "peer": pl.col("src"),
}
# Such an analyzer's key. Flows that an allow rule covers are counted apart, or their count would be
# blamed on the next host to call.
BY_VICTIM = ("dst_id", "allowed")
_ALWAYS = {"count": Sum(pl.lit(1)), "first": Min("start")}


class Analyzer:
    """Its `aggregate` runs over the events that meet `where`, and `score` rates each in turn.

    From `LEAD_SCORE` an event joins the finding of its `kind` and `group`, and from
    `INCIDENT_SCORE` that finding is an incident. Every aggregate also has `count` and `first`.
    """

    name: ClassVar[str]  # its key in states and baselines
    kind: ClassVar[str]  # the class of its findings; several analyzers may share one
    sought: ClassVar[str]  # in words, such as "port scans"
    on: ClassVar[str] = "connections"  # the kind of event, as `Events` names it
    where: ClassVar[pl.Expr]
    aggregate: ClassVar[Aggregate]
    score: pl.Expr
    ceiling = pl.lit(1.0)  # the highest score, even for a server that the baseline lacks
    size: ClassVar[pl.Expr]  # its main figure; the reason is that of the event where this peaks
    counts: ClassVar[bool] = True  # whether that is a count, which a baseline gives a limit
    group: ClassVar[tuple[str, ...]] = ("src_id",)  # the host, and perhaps one thing more
    uses: ClassVar[tuple[str, ...]] = ()  # columns that only `measure` needs
    finding_columns: ClassVar[
        dict[str, pl.Expr]
    ] = {}  # to override those of `sightings.FINDING_COLUMNS`
    notable: ClassVar[pl.Expr] = pl.lit(False)  # events that are never sampled away
    quiet: ClassVar[float] = DAY  # seconds without an event that end a finding
    # Whether it means that the host itself is in an attacker's hands. Such findings are the most
    # severe, and a host's weak ones add up.
    compromise: ClassVar[bool] = False
    commonplace: ClassVar[bool] = False  # whether healthy hosts give such leads all day

    def __init__(self) -> None:
        own = Aggregator(replace(self.aggregate, how={**self.aggregate.how, **_ALWAYS}))
        self.aggregators = {"own": own}

    def events(self, events: Events) -> pl.DataFrame:
        """The table that `where` filters."""
        return getattr(events, self.on)

    def measure(self, candidates: pl.DataFrame) -> pl.DataFrame:
        """The candidates, or some of them, with the statistics that `score` needs."""
        return self.aggregators["own"].add(candidates)

    def technique(self, row: Row) -> str | None:
        """The id in MITRE ATT&CK."""
        raise NotImplementedError

    def explain(self, row: Row) -> Explanation:
        """The row has an event's columns and its statistics."""
        raise NotImplementedError

    def gaps(self, row: Row) -> list[float]:
        """The seconds between the latest events, where their rhythm is the evidence."""
        return []

    def snapshot(self) -> dict[str, Any]:
        return {name: aggregator.snapshot() for name, aggregator in self.aggregators.items()}

    def restore(self, snapshot: dict[str, Any]) -> None:
        for name, aggregator in self.aggregators.items():
            aggregator.restore(snapshot[name])


def reaching(figure: pl.Expr, threshold: float | pl.Expr) -> pl.Expr:
    """The score of a count: an incident at the threshold, a lead at 0.7 of it, sure at 1.7."""
    return 1 - 1 / (1 + (figure / threshold).pow(2).pow(2))


def elapsed(row: Row) -> float:
    """The seconds from the first event in the row's window to the end of its own."""
    return max(row["end"] - row["first"], 0)


def at_most_lead(score: pl.Expr, unless: pl.Expr | bool = False) -> pl.Expr:
    return score.clip(upper_bound=pl.when(unless).then(1.0).otherwise(INCIDENT_SCORE - 0.05))
