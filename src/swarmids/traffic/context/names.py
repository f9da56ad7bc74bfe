"""The name that a connection was made to, from its TLS or HTTP records or an earlier DNS answer."""

from typing import Any

import numpy as np
import polars as pl

from swarmids.traffic.addresses import parse_addresses
from swarmids.traffic.aggregates import Aggregate, Aggregator, Last, Max
from swarmids.traffic.aggregates.statistics import DAY, HOUR
from swarmids.traffic.hashing import combined, small

_c = pl.col
_NAME = ("name_id", "domain_id", "popular")
_TRAITS = ("tls", "http", "self_signed", "tunnelled", "odd_client")
_SESSIONS = Aggregate(
    by=("session",),
    how={name: Last(name) for name in _NAME} | {name: Max(name) for name in _TRAITS},
    idle=DAY + HOUR,  # a connection is written when it ends
    capacity=1 << 18,
)
_ADDRESSES = Aggregate(
    by=("dst_id",), how={f"resolved_{name}": Last(name) for name in _NAME}, idle=7 * DAY
)
_PROXY_PORTS = (3128, 8080, 8118, 8888)
_MOST_ANSWERS = 32  # of one query
# Browsers and the usual HTTP libraries spell their product and version in a few ways only.
_ODD_AGENT = ~_c("user_agent").str.contains(r"[A-Za-z]").fill_null(False)
_FACTS = {
    **dict.fromkeys(("name_id", "domain_id"), pl.UInt64),
    **dict.fromkeys(("popular", "resolved", "proxied", *_TRAITS), pl.Boolean),
}


class Names:
    def __init__(self) -> None:
        self.aggregators = {"sessions": Aggregator(_SESSIONS), "addresses": Aggregator(_ADDRESSES)}
        self._texts: dict[int, str] = {}
        self._since: dict[str, int] = {}  # the first event of DNS, and of either other kind

    def with_name_ids(
        self, flows: pl.DataFrame, dns: pl.DataFrame, tls: pl.DataFrame, http: pl.DataFrame
    ) -> pl.DataFrame:
        """The flows with their name's ids and traits, and whether DNS has been logged yet."""
        sessions = _sessions(tls, http)
        answers = _answers(dns)
        self._forget_unused()
        for kind, events in (("sessions", sessions), ("addresses", answers)):
            if len(events):
                self._since.setdefault(kind, events["order"][0])
                self._texts.update(events.select("name_id", "name").drop_nulls().unique().rows())
        dns_logged = _c("order") > self._since.get("addresses", 2**62)
        if not self._since:
            blank = (
                pl.lit(False if kind == pl.Boolean else None, kind).alias(name)
                for name, kind in _FACTS.items()
            )
            return flows.with_columns(*blank, dns_logged=dns_logged)

        found = flows.select(
            "dst_home",
            "dst_port",
            *self.aggregators["sessions"].join(sessions, flows)[1],
            *self.aggregators["addresses"].join(answers, flows)[1],
        )
        traits = {name: (_c(name) > 0).fill_null(False) for name in _TRAITS}
        elsewhere = _c("domain_id").ne_missing(_c("resolved_domain_id"))
        proxied = _c("domain_id").is_not_null() & (
            traits["tunnelled"] | _c("dst_home") & _c("dst_port").is_in(_PROXY_PORTS) & elsewhere
        )
        own = {name: pl.coalesce(name, f"resolved_{name}") for name in _NAME}
        facts = traits | own | {
            "popular": own["popular"].fill_null(0) > 0,
            "resolved": _c("resolved_name_id").is_not_null(),
            "proxied": proxied,
        }  # fmt: skip
        return flows.with_columns(
            found.select(*(facts[name].cast(kind).alias(name) for name, kind in _FACTS.items())),
        ).with_columns(dns_logged=dns_logged)

    def texts(self, ids: pl.Series) -> pl.Series:
        """The names behind these ids, of the latest flows."""
        if ids.null_count() == len(ids):
            return ids.cast(pl.String)
        distinct = ids.drop_nulls().unique()
        texts = pl.Series([self._texts.get(each) for each in distinct.to_list()], dtype=pl.String)
        return ids.replace_strict(distinct, texts, default=None)

    def with_names(self, events: pl.DataFrame) -> pl.DataFrame:
        """The events with `name`, of which connections otherwise carry only the id."""
        return (
            events if "name" in events else events.with_columns(name=self.texts(events["name_id"]))
        )

    def snapshot(self) -> dict[str, Any]:
        self._forget_unused(always=True)
        texts = pl.DataFrame(
            [list(self._texts), list(self._texts.values())], {"id": pl.UInt64, "name": pl.String}
        )
        aggregators = {name: aggregator.snapshot() for name, aggregator in self.aggregators.items()}
        return {"texts": texts, "since": self._since, **aggregators}

    def restore(self, snapshot: dict[str, Any]) -> None:
        texts = snapshot["texts"].cast({"id": pl.UInt64, "name": pl.String})
        self._texts = dict(texts.drop_nulls().rows())
        self._since = {kind: int(np.int64(order)) for kind, order in snapshot["since"].items()}
        for name, aggregator in self.aggregators.items():
            aggregator.restore(snapshot[name])

    def _forget_unused(self, always: bool = False) -> None:
        if always or len(self._texts) > _SESSIONS.capacity + 2 * _ADDRESSES.capacity:
            sessions, addresses = self.aggregators.values()
            held = np.concatenate(
                [sessions.current("name_id"), addresses.current("resolved_name_id")]
            )
            used = np.unique(held[~np.isnan(held)]).astype(np.uint64).tolist()
            self._texts = {each: self._texts[each] for each in used if each in self._texts}


def _sessions(tls: pl.DataFrame, http: pl.DataFrame) -> pl.DataFrame:
    shared = ("order", "clock", "session", "name", *_NAME)
    asked = _c("method").is_not_null()  # a sensor may have seen the reply alone
    parts = [
        tls.select(*shared, "self_signed", tls=True),
        http.select(
            *shared,
            http=asked,
            tunnelled=_c("method") == "CONNECT",
            odd_client=asked
            & (_ODD_AGENT | (_c("method") == "POST") & _c("referrer").is_null())
            & (_c("method") != "CONNECT"),
        ),
    ]
    return pl.concat(parts, how="diagonal").sort("order")


def _answers(dns: pl.DataFrame) -> pl.DataFrame:
    """A row for each address that a name resolved to."""
    answers = (
        dns.lazy()
        .filter(_c("answers").is_not_null(), _c("name").is_not_null())
        .select("order", "clock", "name", *_NAME, _c("answers").str.split(","))
        .with_columns(_c("answers").list.head(_MOST_ANSWERS))
        .explode("answers")
        .collect()
    )
    parsed = parse_addresses(answers["answers"])
    ids = small(combined(parsed["high"].to_numpy(), parsed["low"].to_numpy()))
    return answers.with_columns(dst_id=ids).filter(parsed["text"].is_not_null())
