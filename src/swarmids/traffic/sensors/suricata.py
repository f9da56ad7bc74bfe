"""The flow, netflow, dns, tls and http events of Suricata's EVE log.

DNS events of versions 2 and 3 are read. A flow's state comes from each side's TCP flags. Suricata
counts whole frames, so 14 bytes a packet are taken off. `netflow` events are one-way records, which
are joined, unless they repeat a `flow` event.
"""

from collections.abc import Set

import polars as pl
from polars import col, when

from swarmids.traffic.sensors.normalising import (
    first_joined,
    http_host,
    ip_bytes,
    protocols,
    state_by_flags,
    state_by_reply,
    swapped_ends,
)
from swarmids.traffic.sensors.sensor import NUMBER, TEXT, TIME, Log, LogInfo, Sensor, Tables, unused

_FIELDS = {
    **dict.fromkeys(("event_type", "src_ip", "dest_ip", "proto", "flow_id", "community_id"), TEXT),
    **dict.fromkeys(("src_port", "dest_port", "icmp_type", "dns_version"), NUMBER),
    # A flow's `timestamp` is when its event was written, and its `age` is in whole seconds.
    **dict.fromkeys(("flow_start|netflow_start", "flow_end|netflow_end"), TIME),
    **dict.fromkeys(("flow_pkts_toserver", "flow_pkts_toclient", "netflow_pkts"), NUMBER),
    **dict.fromkeys(("flow_bytes_toserver", "flow_bytes_toclient", "netflow_bytes"), NUMBER),
    **dict.fromkeys(("tcp_tcp_flags", "tcp_tcp_flags_ts", "tcp_tcp_flags_tc", "host"), TEXT),
    "timestamp": TIME,
    **dict.fromkeys(("dns_type", "dns_rrname", "dns_rrtype", "dns_rcode", "dns_rdata"), TEXT),
    "dns_queries": pl.List(pl.Struct({"rrname": TEXT, "rrtype": TEXT})),
    "dns_answers": pl.List(pl.Struct({"rdata": TEXT})),
    **dict.fromkeys(("dns_grouped_a", "dns_grouped_aaaa"), pl.List(TEXT)),
    **dict.fromkeys(("tls_sni", "tls_subject", "tls_issuerdn", "http_hostname", "http_url"), TEXT),
    **dict.fromkeys(("http_http_method", "http_http_user_agent", "http_http_refer"), TEXT),
}
_NAMES = {"src_ip": "src", "dest_ip": "dst", "dest_port": "dst_port", "host": "source"}
_RECENT = 256  # flows whose ids are kept for the next block


def hexadecimal(name: str) -> pl.Expr:
    return col(name).str.to_integer(base=16, strict=False).fill_null(0)


_EVERY_FLOW = {
    "start": col("flow_start"),
    "duration": col("flow_end") - col("flow_start"),
    "src_port": pl.coalesce("icmp_type", "src_port"),
}
_PACKETS = col("flow_pkts_toserver") + col("flow_pkts_toclient")
_FLOW = _EVERY_FLOW | {
    "packets": _PACKETS,
    "bytes": ip_bytes(col("flow_bytes_toserver") + col("flow_bytes_toclient"), _PACKETS),
    "sent_packets": col("flow_pkts_toserver"),
    "sent_bytes": ip_bytes(col("flow_bytes_toserver"), col("flow_pkts_toserver")),
    "state": when(col("proto") == "tcp")
    .then(state_by_flags(hexadecimal("tcp_tcp_flags_ts"), hexadecimal("tcp_tcp_flags_tc")))
    .otherwise(state_by_reply(col("flow_pkts_toclient") > 0)),
}
_NETFLOW = _EVERY_FLOW | {
    "packets": col("netflow_pkts"),
    "bytes": ip_bytes(col("netflow_bytes"), col("netflow_pkts")),
    "state": pl.lit("unanswered"),
    "one_way": pl.lit(True),
    "sent_flags": hexadecimal("tcp_tcp_flags"),
}

_ANSWER = col("dns_type").is_in(["answer", "response"])
# Versions 1 and 3 give an answer the ends of its packet, and version 2 those of its query.
_FROM_SERVER = _ANSWER & when((col("src_port") == 53) != (col("dst_port") == 53)).then(
    col("src_port") == 53
).otherwise(col("dns_version").ne_missing(2))
_QUERY = col("dns_queries").list.first().struct
_ANSWERS = first_joined(
    col("dns_answers").list.eval(pl.element().struct.field("rdata")),
    col("dns_grouped_a"),
    col("dns_grouped_aaaa"),
)
_DNS = {
    "start": col("timestamp"),
    **swapped_ends(_FROM_SERVER),
    "name": pl.coalesce(_QUERY.field("rrname"), "dns_rrname"),
    "type": pl.coalesce(_QUERY.field("rrtype"), "dns_rrtype"),
    "rcode": when(_ANSWER).then("dns_rcode"),  # version 3 gives a request one too
    "answers": pl.coalesce(_ANSWERS, col("dns_rdata").replace("", None)),
}
_TLS = {
    "start": col("timestamp"),
    "name": col("tls_sni"),
    "self_signed": col("tls_subject") == col("tls_issuerdn"),
}
_HTTP = {
    "start": col("timestamp"),
    "name": http_host(col("http_hostname"), col("http_http_method"), col("http_url")),
    "method": col("http_http_method"),
    "user_agent": col("http_http_user_agent"),
    "referrer": col("http_http_refer"),
}
_EVENTS = {
    "flow": ("connections", _FLOW),
    "netflow": ("pieces", _NETFLOW),
    "dns": ("dns", _DNS),
    "tls": ("tls", _TLS),
    "http": ("http", _HTTP),
}


def _read(rows: pl.DataFrame, info: LogInfo) -> Tables:
    rows = rows.rename(_NAMES).with_columns(protocols(rows["proto"]))
    rows = _mark_repeats(rows, info)
    types = set(rows["event_type"].unique())
    for event_type, (kind, columns) in _EVENTS.items():
        if event_type in types:
            mine = rows.filter(rows["event_type"] == event_type)
            yield kind, mine.with_columns(**columns)
    if types - _EVENTS.keys():
        yield unused(rows.filter(~col("event_type").is_in(list(_EVENTS))), col("event_type"))


def _mark_repeats(rows: pl.DataFrame, info: LogInfo) -> pl.DataFrame:
    """With both kinds of event turned on, a flow's `netflow` events follow and repeat it."""
    recent = info.notes.get("flow_ids", [])
    flows = rows["flow_id"].filter(rows["event_type"] == "flow").drop_nulls()
    info.notes["flow_ids"] = (recent + flows.tail(_RECENT).to_list())[-_RECENT:]
    if not (netflow := rows["event_type"] == "netflow").any() or not info.notes["flow_ids"]:
        return rows
    earlier = (col("event_type") == "flow").cum_sum().over("flow_id") > 0
    known = col("flow_id").is_in(pl.Series(recent, dtype=TEXT).implode())
    repeat = netflow & col("flow_id").is_not_null() & (earlier | known)
    return rows.with_columns(
        event_type=when(repeat).then(pl.lit("netflow of a logged flow")).otherwise("event_type")
    )


EVE = Log(_FIELDS, _read)
# Polars fills in each nested field for every record that is parsed with it. So the records of these
# protocols are read as logs of their own, and the far more numerous flows without their fields.
_OF_PROTOCOL = {prefix: Log(_FIELDS, _read) for prefix in ("dns_", "tls_", "http_")}


def recognise(names: Set[str]) -> Log | None:
    # Other programs' logs have an `event_type` too.
    own = ("flow_id", "flow_start", "netflow_start", "stats_uptime", "engine_message")
    marked = not names.isdisjoint(own) or {"timestamp", "src_ip", "dest_ip", "proto"} <= names
    if not marked or "event_type" not in names:
        return None
    for prefix, log in _OF_PROTOCOL.items():
        if any(name.startswith(prefix) for name in names):
            return log
    return EVE


SENSOR = Sensor("suricata", recognise)
