"""Takes the evident attacks out of traffic that is about to be taken as normal.

Fixed rules do it, not a model: a model cannot be trusted on the traffic that it is to learn from.
"""

import logging
from typing import Any, NamedTuple

import polars as pl

from swarmids.support.errors import InputError
from swarmids.support.output import printable
from swarmids.traffic.events import OPENED
from swarmids.traffic.model.records import Logs, featured_flows, sampled

log = logging.getLogger(__name__)

MOST_FLOWS = 300_000
FEWEST_FLOWS = 20
HOSTS_NAMED = 10  # in the message; the report has up to HOSTS_REPORTED
HOSTS_REPORTED = 1000

_c = pl.col
_CHANNEL = ("src", "dst", "dst_port")
# A reason, the sign that some flow shows, and what the rest of its attack has in common with it.
_RULES = (
    (
        "scanned ports",
        pl.max_horizontal("closed_ports_5m", "closed_ports_1h") >= 20,
        ("src", "dst"),
    ),
    (
        "scanned hosts",
        (_c("port_silent_hosts_1h") >= 20) & (_c("port_failed_1h") > 0.7),
        ("src", "proto", "dst_port"),
    ),
    (
        "scanned hosts",
        (_c("source_silent_hosts_5m") >= 50) & (_c("source_failed_5m") > 0.7),
        ("src", "service", "state"),
    ),
    ("swept hosts", _c("pinged_hosts_1h") >= 15, ("src", "service")),
    (
        "took part in a flood",
        _c("target_failures_5m") >= pl.max_horizontal(200, _c("target_flows_5m") / 2),
        ("dst", "service", "state"),
    ),
    (
        "kept calling a dead service",
        _c("failed_repeats_5m") >= pl.max_horizontal(20, _c("repeats_5m") / 2),
        _CHANNEL,
    ),
    (
        "guessed passwords",
        (pl.max_horizontal("short_sessions_5m", "logins_1h") >= 40)
        & (_c("size_change") < 0.15)
        & ((_c("logins_1h") > 0) | (_c("duration") > 0.2)),  # a database answers sooner
        _CHANNEL,
    ),
    (
        "called like a beacon",
        (_c("steady_repeats_5m") >= 20) & (_c("gap") < 8) & (_c("gap_spread") < 0.35),
        _CHANNEL,
    ),
)


class Screened(NamedTuple):
    flows: pl.DataFrame  # with their features
    report: dict[str, Any]  # `flows` read, flows and hosts left out, and the worst of those hosts


def read_screened(logs: Logs) -> Screened:
    """The logs' flows, whatever their labels, less those of evident attacks."""
    flows, total = sampled(featured_flows(logs), MOST_FLOWS)
    kept, report = screen(flows) if total else (flows, {})
    if len(kept) < FEWEST_FLOWS:
        raise InputError(
            f"{logs.title}: only {len(kept)} of {total:,} flows look like normal "
            "traffic, which is too few to learn from. Give a longer log, with both directions of "
            "each connection."
        )
    return Screened(kept, report)


def screen(flows: pl.DataFrame) -> Screened:
    # An attack is left out from its first flow, but only for the hours in which it showed.
    hour = (_c("start") - _c("start").min()) // 3600
    reasons = []
    for reason, sign, shared in _RULES:
        key = flows.select(pl.struct(shared).hash()).to_series()
        hours = flows.select(key=key, hour=hour, sign=sign)
        # Among the thousands of flows of a busy channel, a few keep a rhythm by chance.
        least = 0.05 if shared == _CHANNEL else 0
        shares = hours.group_by("key", "hour").agg(_c("sign").mean())
        shown = shares.filter(_c("sign") > least).drop("sign")
        near = pl.concat([shown, shown.with_columns(_c("hour") - 1)]).hash_rows()
        caught = hours.select("key", "hour").hash_rows().is_in(near.implode())
        reasons.append(pl.when(caught).then(pl.lit(reason)))
    # Most attacks on a public address are a few probes each, from thousands of sources.
    exchange = _c("state").is_in(OPENED) & (_c("bytes_per_packet") > 64)
    real = exchange.filter(_c("service").is_in(["tcp", "udp", "housekeeping"])).mean().over("src")
    reasons.append(pl.when(real.fill_null(0) < 0.05).then(pl.lit("had hardly any real exchange")))

    screened = flows.with_columns(reason=pl.coalesce(reasons))
    hosts = (
        screened.drop_nulls("reason")
        .group_by(host="src")
        .agg(flows=pl.len(), reason=_c("reason").mode().min())
        .sort("flows", "host", descending=[True, False])
    )
    report = {
        "flows": len(flows),
        "flows_left_out": int(hosts["flows"].sum()),
        "hosts_left_out": len(hosts),
        "hosts": hosts.head(HOSTS_REPORTED).to_dicts(),
    }
    _report(report)
    return Screened(screened.filter(_c("reason").is_null()).drop("reason"), report)


def _report(report: dict[str, Any]) -> None:
    if not report["hosts"]:
        log.info(f"Screening found no attack among the {report['flows']:,} flows.")
        return
    lines = [
        f"Screening left out {report['flows_left_out']:,} of {report['flows']:,} flows, "
        f"from {report['hosts_left_out']:,} host(s):",
        *(
            f"  {printable(host['host'])}: {host['flows']:,} flow(s); {host['reason']}"
            for host in report["hosts"][:HOSTS_NAMED]
        ),
    ]
    if report["hosts_left_out"] > HOSTS_NAMED:
        lines.append(f"  ... --json lists up to {HOSTS_REPORTED:,} of them.")
    log.info("\n".join(lines))
