"""Runs one analyzer over batches of events, and gives the events that belong to findings."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from swarmids.traffic.aggregates import Aggregate, Previous, Table
from swarmids.traffic.aggregates.statistics import HOUR
from swarmids.traffic.allow import AllowList
from swarmids.traffic.analyzers.analyzer import LEAD_SCORE, Analyzer
from swarmids.traffic.baseline import Baseline
from swarmids.traffic.context.names import Names
from swarmids.traffic.events import ICMP, IDENTIFIERS, Events
from swarmids.traffic.hashing import combined, text_hashes

_c = pl.col
# What a finding lists of each event. An analyzer may say otherwise.
LISTED = {
    "peer": _c("dst"),
    "port": pl.when(~_c("proto").is_in(ICMP)).then("dst_port"),
    "name": _c("name"),
    "identifier": pl.coalesce(IDENTIFIERS),
    "answer": pl.lit(None, pl.String),  # what answered a scan
}
ABOUT = {
    "host": _c("src"),
    "victim": pl.lit(False),
    "outsider": _c("dst_home") & ~_c("src_home"),
}
_EXAMPLE = ("src", "src_port", "dst", "dst_port", "proto", *IDENTIFIERS, "source")
_HOUR = _c("now") // HOUR
TRAIL = 10_000  # candidates that are kept, so that a finding can list the events that led to it
_ALL_LISTED = 128  # of a subject's events; after these, about half as many for each doubling


@dataclass(frozen=True)
class Sightings:
    """One analyzer's events of one batch that belong to findings."""

    analyzer: Analyzer
    every: pl.DataFrame  # `order`, `score` and the finding's `key`
    # Those that the ledger looks at, with all their columns. Each stands for `flows` events.
    # Which rows `decide` does not depend on where batches end; the others only bring counts up.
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


class Watcher:
    def __init__(self, analyzer: Analyzer, names: Names, baseline: Baseline | None) -> None:
        self.analyzer, self._names, self._baseline = analyzer, names, baseline
        self.measured = pl.DataFrame()  # the latest batch's candidates, with `score` and `size`
        previous = {f"last_{name}": Previous(name) for name in ("total", "grade")}
        self._reported = Table(Aggregate(("subject",), previous, idle=analyzer.quiet, room=1 << 16))
        self._trail = pl.DataFrame()
        self._about = {"kind": pl.lit(analyzer.kind)} | ABOUT | LISTED | analyzer.about
        expressions = [analyzer.score, analyzer.size]
        aggregates = [table.aggregate for table in analyzer.tables.values()]
        expressions += [each.values for aggregate in aggregates for each in aggregate.how.values()]
        self._needed = {name for each in expressions for name in each.meta.root_names()}
        self._needed |= {
            *(name for each in aggregates for name in each.by),
            *analyzer.uses,
            "order",
            "now",
            "clock",
            "start",
        }

    def watch(self, events: Events, allow: AllowList | None) -> Sightings | None:
        analyzer, self.measured = self.analyzer, pl.DataFrame()
        table = analyzer.events(events)
        if table.is_empty():
            return None
        # Most columns are needed only of the few events that join a finding.
        needed = [name for name in table.columns if name in self._needed]
        candidates = table.lazy().with_row_index("at").filter(analyzer.where).select("at", *needed)
        if (narrow := candidates.collect()).is_empty():
            return None
        score = analyzer.score.fill_nan(None).fill_null(0)
        measured = analyzer.measure(narrow).with_columns(score=score, size=analyzer.size)
        if self._baseline:
            measured = self._baseline.raising_the_new(measured)
        self.measured = measured = measured.with_row_index("place")
        hits = measured.filter(_c("score") >= LEAD_SCORE)
        found = self._sightings(table, hits, allow) if len(hits) else None
        latest = measured.tail(TRAIL)
        trail = self._listed(table, latest).with_columns(_c(pl.String) + "")  # copies
        self._trail = pl.concat([self._trail, trail]).tail(TRAIL).rechunk()
        return found

    def memory(self) -> dict[str, Any]:
        own = {"reported": self._reported.memory(), "trail": self._trail}
        return own | {"analyzer": self.analyzer.memory()}

    def restore(self, memory: dict[str, Any]) -> None:
        self._reported.restore(memory["reported"])
        self._trail = memory["trail"]
        self.analyzer.restore(memory["analyzer"])

    def _sightings(
        self, table: pl.DataFrame, hits: pl.DataFrame, allow: AllowList | None
    ) -> Sightings | None:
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
            decides=fresh | (_c("grade") != _c("last_grade")) | (pl.lit(draws) % stride == 0),
        )
        if allow:
            rows = self._whole(table, hits).with_columns(_c("kind").alias("class"))
            hits = hits.filter(~allow.matches(rows.with_columns(_c("flows").cast(pl.Int64))))
            if hits.is_empty():
                return None
        hits = hits.with_columns(key=self._keys(table, hits))
        through = _c("flows").cum_sum().over("key")
        kept = (
            hits.with_columns(flows=through)
            .filter(_c("decides") | _HOUR.ne_missing(_HOUR.shift(-1).over("key")))
            .with_columns(flows=_c("flows") - _c("flows").shift(fill_value=0).over("key"))
        )
        earlier = self._earlier(table, kept.filter("fresh", _c("count") > 1))
        usual = self._baseline and self._baseline.usual_size(self.analyzer)
        every = hits.select("order", "score", "key")
        return Sightings(self.analyzer, every, self._whole(table, kept), earlier, usual)

    def _keys(self, table: pl.DataFrame, hits: pl.DataFrame) -> np.ndarray:
        host, *scope = (
            (hits[name] if name in hits else table[name].gather(hits["at"])).to_numpy()
            for name in self.analyzer.group
        )
        kinds = hits["kind"] if "kind" in hits else pl.Series([self.analyzer.kind])
        kind = np.broadcast_to(text_hashes(kinds), len(hits))
        return combined(kind, host, *scope or [np.zeros_like(host)])

    def _whole(self, table: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
        """The rows with all of their events' columns, and with what is said `about` them."""
        whole = table[rows["at"]].with_columns(rows)
        if "name" not in whole:
            whole = whole.with_columns(name=self._names.texts(whole["name_id"]))
        return whole.with_columns(**self._about)

    def _listed(self, table: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
        listed = {name: self._about[name] for name in LISTED}
        used = {name for each in listed.values() for name in each.meta.root_names()}
        used = {"name_id" if name == "name" and name not in table else name for name in used}
        part = table.select(used & set(table.columns))[rows["at"]].with_columns(rows)
        if "name" not in part and "name_id" in part:
            part = part.with_columns(name=self._names.texts(part["name_id"]))
        return part.select("subject", "total", "start", **listed)

    def _earlier(
        self, table: pl.DataFrame, fresh: pl.DataFrame
    ) -> dict[int, list[tuple[Any, ...]]]:
        """For each subject's first sighting, its events in the window and the trail before it."""
        if fresh.is_empty():
            return {}
        wanted = _c("subject").is_in(fresh["subject"].implode())
        now = self.measured.filter(wanted)
        parts = [self._listed(table, now).with_columns(place=now["place"].cast(pl.Int64))]
        if len(self._trail):
            places = pl.int_range(-pl.len().cast(pl.Int64), 0)
            parts.insert(0, self._trail.with_columns(place=places).filter(wanted))
        ends = fresh.select("subject", "order", "count", end="place", last="total")
        before = (
            pl.concat(parts)
            .join(ends, on="subject", maintain_order="left")
            .filter(
                (_c("end") - _c("place")).is_between(1, TRAIL),
                (_c("last") - _c("total")).is_between(
                    1, (_c("count") - 1).clip(0, 2 * _ALL_LISTED)
                ),
            )
        )
        found: dict[int, list[tuple[Any, ...]]] = {}
        for row in before.select("order", "start", *LISTED).iter_rows():
            found.setdefault(row[0], []).append(row[1:])
        return found
