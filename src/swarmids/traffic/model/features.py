"""The features of flows, computed by this one extractor for training and for detection.

Addresses only say which flows belong together, and ports only what kind of service a flow is
for: a model that saw either would learn the network it was trained on.
"""

import numpy as np
import polars as pl

from swarmids.traffic.context.services import (
    HEADERS_ONLY,
    LOGIN_PORTS,
    ON_HOUSEKEEPING_PORT,
    PING,
    WEB_PORTS,
)
from swarmids.traffic.events import FAILED, ICMP, OPENED
from swarmids.traffic.hashing import combined, text_hashes
from swarmids.traffic.model.windows import COUNTS, GROUPS, RHYTHM, SPANS, Windows

_LOOKUP_PORTS = (53, 123)  # DNS and NTP, which floods aim at and are reflected by
_SHORT_SESSION_BYTES = 20_000

_c = pl.col
_TCP = _c("service") == "tcp"
_SHORT = _TCP & _c("state").is_in(OPENED) & (_c("bytes") < _SHORT_SESSION_BYTES)
_ON_A_TIMER = (_c("gap") >= 0.5) & (_c("gap_spread") < 0.5)  # a burst may be even by chance
_STEADY = _TCP & (_c("state") != "other") & _ON_A_TIMER & (_c("size_change") < 0.3)
_HALF_OPEN = _TCP & (_c("state") == "established") & HEADERS_ONLY
# Housekeeping and control messages often go unanswered on a healthy network.
_FAILURE = (
    _c("service").is_in(["tcp", "udp", "ping"]) & _c("state").is_in(FAILED) | _HALF_OPEN
).fill_null(False)
_LOST_LOOKUP = (_c("state") == "unanswered") & pl.any_horizontal(
    _c("src_port", "dst_port").is_in(_LOOKUP_PORTS)
)


def _share_failed(group: str, span: str) -> pl.Expr:
    return _c(f"{group}_failures_{span}") / _c(f"{group}_flows_{span}")


def _if(condition: pl.Expr, count: str) -> pl.Expr:
    return pl.when(condition).then(count).otherwise(0)


# From the windows' counts, which are named group_count_span.
_NUMBERS = {
    "duration": _c("duration"),
    "packets": _c("packets"),
    "bytes": _c("bytes"),
    "bytes_per_packet": _c("bytes") / _c("packets").clip(1),
    **{name: _c(name) for name in RHYTHM},
    "repeats_5m": _c("channel_flows_5m"),
    "failed_repeats_5m": _if(_TCP, "channel_failures_5m"),
    # Broadcasts go unanswered on a timer too, but far more slowly than a flood's datagrams.
    "lost_datagrams_5m": _if(~_TCP & _FAILURE & (_c("gap") < 0.5), "channel_failures_5m"),
    "steady_repeats_5m": _if(_STEADY, "channel_flows_5m"),
    "steady_repeats_1h": _if(_STEADY, "channel_flows_1h"),
    # Browsers open bursts of short, like sessions too.
    "short_sessions_5m": _if(_SHORT & ~_c("dst_port").is_in(WEB_PORTS), "channel_flows_5m"),
    "logins_1h": _if(_SHORT & _c("dst_port").is_in(LOGIN_PORTS), "channel_flows_1h"),
    "ports_5m": _c("pair_distinct_5m"),
    "ports_1h": _c("pair_distinct_1h"),
    "closed_ports_5m": _c("pair_missed_5m"),
    # Over an hour, stray UDP replies reach as many ports as a slow scan does.
    "closed_ports_1h": _if(_TCP, "pair_missed_1h"),
    "port_hosts_5m": _c("port_distinct_5m"),
    "port_hosts_1h": _c("port_distinct_1h"),
    "port_silent_hosts_1h": _c("port_missed_1h"),
    "port_failed_1h": _share_failed("port", "1h"),
    "pinged_hosts_1h": _if(_c("service") == "ping", "port_distinct_1h"),
    "source_flows_1h": _c("source_flows_1h"),
    "source_silent_hosts_5m": _if(_FAILURE, "source_missed_5m"),
    "source_failed_5m": _share_failed("source", "5m"),
    "source_failed_1h": _share_failed("source", "1h"),
    "target_flows_5m": _c("target_flows_5m"),
    "target_sources_5m": _c("target_distinct_5m"),
    "target_failures_5m": _if(_FAILURE, "target_failures_5m"),
    "target_failed_sources_5m": _if(_FAILURE, "target_missed_5m"),
    "target_lookup_sources_5m": _if(_LOST_LOOKUP, "target_distinct_5m"),
}
FEATURES = ("service", "state", *_NUMBERS)


class Extractor:
    """Adds the features to successive batches of one stream of flows."""

    def __init__(self) -> None:
        self.windows = Windows()

    def __call__(self, flows: pl.DataFrame) -> pl.DataFrame:
        flows = flows.with_columns(service=_service())
        counts, rhythm = self.windows.add(
            flows["start"].to_numpy(),
            _keys(flows),
            flows.select(_FAILURE).to_series().to_numpy(),
            flows["bytes"].fill_null(0).clip(0).to_numpy(),
        )
        names = [
            f"{group}_{count}_{span}" for group in GROUPS for span in SPANS for count in COUNTS
        ]
        windows = map(
            pl.Series, [*names, *RHYTHM], [*counts.reshape(len(names), len(flows)), *rhythm]
        )
        numbers = {name: number.cast(pl.Float64) for name, number in _NUMBERS.items()}
        return flows.with_columns(flows.with_columns(windows).select(**numbers))


def _keys(flows: pl.DataFrame) -> np.ndarray:
    """A column of hashes for each of the windows' groups."""
    src, dst = (
        combined(flows[f"{end}_high"].to_numpy(), flows[f"{end}_low"].to_numpy())
        for end in ("src", "dst")
    )
    # ICMP has no ports, so its type stands in for one.
    number = flows.select(pl.when(_c("proto").is_in(ICMP)).then("src_port").otherwise("dst_port"))
    port = combined(text_hashes(flows["proto"]), number.to_series().to_numpy())
    keys = {
        "channel": combined(src, dst, port),
        "pair": combined(src, dst),
        "port": combined(port, src),
        "source": src,
        "target": combined(dst),
    }
    return np.column_stack([keys[group] for group in GROUPS])


def _service() -> pl.Expr:
    proto = _c("proto")
    return (
        pl.when((proto == "udp") & ON_HOUSEKEEPING_PORT)
        .then(pl.lit("housekeeping"))
        .when(proto.is_in(["tcp", "udp"]))
        .then(proto)
        .when(PING)
        .then(pl.lit("ping"))
        .otherwise(pl.lit("control"))
    )
