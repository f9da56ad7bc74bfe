"""Runs one analyzer over batches of events, and gives the events that belong to findings."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from swarmids.traffic.aggregates import Aggregate, Aggregator, Previous
from swarmids.traffic.aggregates.statistics import HOUR
from swarmids.traffic.analyzers.analyzer import LEAD_SCORE, Analyzer
from swarmids.traffic.context.enricher import Enricher
from swarmids.traffic.context.recent import LOOKBACK, RecentRows
from swarmids.traffic.events import ICMP, IDENTIFIERS, Events
from swarmids.traffic.hashing import combined, text_hashes
from swarmids.traffic.incidents.allow import AllowList
from swarmids.traffic.incidents.baseline import Baseline

_c = pl.col
# What a finding lists of each event. An analyzer may say otherwise.
LISTED = {
    "peer": _c("dst"),
    "port": pl.when(~_c("proto").is_in(ICMP)).then("dst_port"),
    "name": _c("name"),
    "identifier": pl.coalesce(IDENTIFIERS),
    "answer": pl.lit(None, pl.String),  # what answered a scan
}
FINDING_COLUMNS = {
    "host": _c("src"),
    "victim": pl.lit(False),
    "adds_up": pl.lit(True),  # with the host's other findings, if its class does
    "outsider": _c("dst_home") & ~_c("src_home"),
}
_RECENT = pl.Schema({"order": pl.Int64, "subject": pl.UInt64, "total": pl.Float64})
_EXAMPLE = ("src", "src_port", "dst", "dst_port", "proto", *IDENTIFIERS, "source")
_HOUR = _c("now") // HOUR
_SCORE = _c("score").fill_nan(None).fill_null(0)
_ALL_LISTED = 32  # of a subject's events; after these, about half as many for each doubling


@dataclass(frozen=True)
class Matches:
    """One analyzer's events of one batch that belong to findings."""

    analyzer: Analyzer
    every: pl.DataFrame  # `order`, `score` and the finding's `key`
    # A sample of those, with all their columns, for the tracker. Each stands for `flows` events.
    # Only a row that `decides` may change a finding's score, and which rows do does not depend on
    # where batches end. The others only bring its counts up to date.
    rows: pl.DataFrame
    earlier: dict[int, list[tuple[Any, ...]]]  # by `order`: `start` and `LISTED` of those before
    usual_size: float | None  # what the baseline's hosts kept to

    def describe(self, place: int) -> dict[str, Any]:
        """The fields of a finding that one of the rows gives."""
        row = self.rows.row(place, named=True)
        reason, figures = self.analyzer.explain(row)
        if self.usual_size is not None and row["size"] > self.usual_size:
            reason += f"; usually at most {self.usual_size:,.0f}"
            figures["usual_limit"] = self.usual_size
        if row.get("new_server"):
            reason += "; the baseline never saw this server"
            figures["new_server"] = True
        return {
            "reason": reason,
            "evidence": {name: _plain(value) for name, value in figures.items()},
            "technique": self.analyzer.technique(row),
            "example": {name: row[name] for name in _EXAMPLE},
            "gaps": self.analyzer.gaps(row),
        }


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return int(value) if value.is_integer() else round(value, 3)
    return value


class Scorer:
    """Runs one analyzer. A `subject` is one key of its aggregate, such as a source and a port."""

    def __init__(self, analyzer: Analyzer, enricher: Enricher, baseline: Baseline | None) -> None:
        self.analyzer, self._enricher, self._baseline = analyzer, enricher, baseline
        self.measured = pl.DataFrame()  # the latest batch's candidates, with `score` and `size`
        previous = {f"last_{name}": Previous(name) for name in ("total", "grade")}
        self._reported = Aggregator(
            Aggregate(("subject",), previous, idle=analyzer.quiet, capacity=1 << 16)
        )
        self._recent, self.candidates = RecentRows(_RECENT), 0
        self._finding_columns = (
            {"kind": pl.lit(analyzer.kind)} | FINDING_COLUMNS | LISTED | analyzer.finding_columns
        )
        self._score_and_size = {"score": analyzer.score, "size": analyzer.size}
        aggregates = [table.aggregate for table in analyzer.aggregators.values()]
        expressions = [each.values for aggregate in aggregates for each in aggregate.how.values()]
        self._needed = _columns_in(*expressions, *self._score_and_size.values()) | {
            *(name for each in aggregates for name in each.by),
            *(*analyzer.uses, "order", "now", "clock", "start"),
        }

    def score(self, events: Events, allow: AllowList | None) -> Matches | None:
        analyzer, self.measured = self.analyzer, pl.DataFrame()
        table = analyzer.events(events)
        if table.is_empty():
            return None
        chosen = table.with_columns(_chosen=analyzer.where)["_chosen"]
        if not chosen.any():
            return None
        # Most columns are needed only of the few events that join a finding.
        narrow = table.select(name for name in table.columns if name in self._needed)
        candidates = narrow.filter(chosen).hstack([chosen.arg_true().alias("at")])
        if "allowed" in analyzer.aggregate.by:
            with_names = self._enricher.names.with_names
            allowed = (
                allow.covers(with_names(table.filter(chosen)), analyzer.kind) if allow else False
            )
            candidates = candidates.with_columns(allowed=allowed)
        self.candidates = len(candidates)
        measured = analyzer.measure(candidates)
        if measured.is_empty():
            return None
        # In two steps, since `fill_nan` would evaluate the score's expression three times.
        measured = measured.with_columns(**self._score_and_size).with_columns(_SCORE)
        if self._baseline:
            measured = self._baseline.boost_new_servers(measured)
            measured = measured.with_columns(_c("score").clip(None, analyzer.ceiling))
        # An analyzer of counts has a row for most events, so only what a baseline needs is kept.
        self.measured = measured["subject", "size", "score"] if analyzer.counts else measured
        self._recent.add(measured)
        hits = measured.filter(_c("score") >= LEAD_SCORE)
        return self._matches(table, hits, allow) if len(hits) else None

    def snapshot(self) -> dict[str, Any]:
        own = {"reported": self._reported.snapshot(), "trail": self._recent.snapshot()}
        return own | {"analyzer": self.analyzer.snapshot()}

    def restore(self, snapshot: dict[str, Any]) -> None:
        self._reported.restore(snapshot["reported"])
        self._recent.restore(snapshot["trail"])
        self.analyzer.restore(snapshot["analyzer"])

    def _matches(
        self, table: pl.DataFrame, hits: pl.DataFrame, allow: AllowList | None
    ) -> Matches | None:
        # The tracker works row by row, so it gets only a sample of a busy subject: its first match,
        # those where the score's step or the hour changes, and an ever thinner draw of the rest.
        hits = hits.with_columns(grade=(_c("score") * 20).floor() + 32 * _HOUR)
        last = self._reported.add(hits.select("subject", "order", "clock", "total", "grade"))
        fresh = _c("last_total").is_null() | (_c("last_total") >= _c("total"))
        stride = 2 ** (2 * _c("total") / _ALL_LISTED).clip(1).log(2).floor()
        draws = combined(hits["subject"].to_numpy(), hits["total"].to_numpy()) >> np.uint64(12)
        hits = hits.with_columns(last["last_total"], last["last_grade"]).with_columns(
            fresh=fresh,
            flows=pl.when(fresh)
            .then("count")
            .otherwise(pl.min_horizontal("count", _c("total") - _c("last_total"))),
            stands_for=stride,
            decides=fresh
            | self.analyzer.notable
            | (_c("grade") != _c("last_grade"))
            | (pl.lit(draws) % stride == 0),
        )
        if allow:
            rows = self._with_event_columns(table, hits).with_columns(_c("kind").alias("class"))
            hits = hits.filter(~allow.silence(rows))
            if hits.is_empty():
                return None
        hits = hits.with_columns(key=self._keys(table, hits))
        running_total = _c("flows").cum_sum().over("key")
        kept = (
            hits.with_columns(flows=running_total)
            .filter(_c("decides") | _HOUR.ne_missing(_HOUR.shift(-1).over("key")))
            .with_columns(flows=_c("flows") - _c("flows").shift(fill_value=0).over("key"))
        )
        rows = self._with_event_columns(table, kept)
        earlier = self._earlier(rows.filter("fresh", _c("count") > 1))
        usual = self._baseline.usual_size(self.analyzer) if self._baseline else None
        return Matches(self.analyzer, hits.select("order", "score", "key"), rows, earlier, usual)

    def _keys(self, table: pl.DataFrame, hits: pl.DataFrame) -> np.ndarray:
        host, *scope = (
            (hits[name] if name in hits else table[name].gather(hits["at"])).to_numpy()
            for name in self.analyzer.group
        )
        kinds = hits["kind"] if "kind" in hits else pl.Series([self.analyzer.kind])
        kind = np.broadcast_to(text_hashes(kinds), len(hits))
        return combined(kind, host, *scope or [np.zeros_like(host)])

    def _with_event_columns(self, table: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
        """The rows with all of their events' columns, and with those that a finding reads."""
        whole = self._enricher.names.with_names(table[rows["at"]].with_columns(rows))
        return whole.with_columns(**self._finding_columns)

    def _earlier(self, fresh: pl.DataFrame) -> dict[int, list[tuple[Any, ...]]]:
        """For each subject's first match, the events before it that its window still holds."""
        if fresh.is_empty():
            return {}
        firsts = fresh.select("subject", "count", "victim", matched_at="order", last="total")
        before = (
            self._recent.rows.filter(_c("subject").is_in(fresh["subject"].implode()))
            .join(firsts, on="subject", maintain_order="left")
            .filter(
                (_c("matched_at") - _c("order")).is_between(1, LOOKBACK),
                (_c("last") - _c("total")).is_between(
                    1, (_c("count") - 1).clip(0, 4 * _ALL_LISTED)
                ),
            )
        )
        events = self._enricher.recent.find(self.analyzer.on, before["order"]).with_columns(before)
        found: dict[int, list[tuple[Any, ...]]] = {}
        listed = {name: self._finding_columns[name] for name in LISTED}
        for row in events.select("matched_at", "start", **listed).iter_rows():
            found.setdefault(row[0], []).append(row[1:])
        return found


def _columns_in(*expressions: pl.Expr) -> set[str]:
    return {name for each in expressions for name in each.meta.root_names()}
