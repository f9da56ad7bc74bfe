"""Zeek's conn, dns, ssl and http logs, and Corelight's forms of them.

They may be TSV under its header line, JSON, or what `zeek-cut -m` and CSV exports leave of them.
The `_red` forms count as their logs, and `conn_long` as connections that are still open. A
connection also needs its destination port. Its state comes from `conn_state` and `history`.
"""

import re
from collections.abc import Set

import polars as pl
from polars import col, lit, when

from swarmids.traffic.sensors.normalising import (
    first_joined,
    http_host,
    protocols,
    state_by_reply,
    swapped_ends,
)
from swarmids.traffic.sensors.sensor import (
    NUMBER,
    TEXT,
    TIME,
    Log,
    LogInfo,
    ReadRows,
    Sensor,
    Tables,
    unused,
)

TCP_STATES = {
    "S0": "unanswered",
    "REJ": "rejected",
    "S1": "established",
    **dict.fromkeys(("SF", "S2", "S3"), "closed"),
    **dict.fromkeys(("RSTO", "RSTR"), "reset"),
    **dict.fromkeys(("OTH", "RSTRH", "SH", "SHR"), "other"),
    "RSTOS0": "unanswered",  # a SYN, and then a reset from the same end
}
_RCODES = dict(enumerate(("NOERROR", "FORMERR", "SERVFAIL", "NXDOMAIN", "NOTIMP", "REFUSED")))
_PATH = {"_path|@path|@stream": TEXT}
_EVERY_LOG = {
    **{"ts": TIME, "id_orig_h": TEXT, "id_orig_p": NUMBER, "id_resp_h": TEXT, "id_resp_p": NUMBER},
    **dict.fromkeys(("uid", "community_id", "_system_name"), TEXT),
    **_PATH,
}
_ENDS = ("ts", "id_orig_h", "id_resp_h")
_COMMON = {
    **{"ts": "start", "id_orig_h": "src", "id_orig_p": "src_port", "_system_name": "source"},
    **{"id_resp_h": "dst", "id_resp_p": "dst_port"},
}
# `orig_bytes` and `resp_bytes` come from sequence numbers and can be absurd, so they go unread.
_COUNTS = ("orig_pkts", "resp_pkts", "orig_ip_bytes", "resp_ip_bytes")
_STILL_OPEN = ("conn_long", "open_conn")  # as Corelight and zeek-open-connections name them
# What `zeek-cut` may leave of a conn.log.
_PLAIN_CONN = {
    *(*_ENDS, "id_orig_p", "id_resp_p", "uid", "proto", "service", "duration", "history"),
    *("orig_bytes", "resp_bytes", "resp_pkts", "resp_ip_bytes", "community_id", "label", "_path"),
}
# Fields that tell Zeek's other logs, in JSON that does not name them.
_OTHER_LOGS = {
    "weird": ("name", "notice"),
    "notice": ("note",),
    "files": ("fuid", "seen_bytes"),
    "x509": ("certificate_serial",),
    "ocsp": ("certstatus",),
    "pe": ("compile_ts",),
    "dhcp": ("msg_types",),
    "software": ("software_type",),
    "known_services": ("port_proto",),
    "known_certs": ("port_num", "issuer_subject"),
    "capture_loss": ("percent_lost",),
    "stats": ("pkts_proc",),
    "reporter": ("level", "message", "location"),
    "packet_filter": ("filter", "init"),
    "telemetry": ("metric_type",),
    "cluster": ("node", "message"),
    "broker": ("ty", "message"),
}


def connection_state(replies: pl.Expr) -> pl.Expr:
    """From `conn_state`, `history` and the responder's packets, any of which may be null."""
    proto, conn_state, history = col("proto"), col("conn_state"), col("history")
    answered = (replies > 0).fill_null(conn_state == "SF")
    return (
        when((proto != "tcp") | conn_state.is_null())
        .then(when(answered.is_null()).then(lit("other")).otherwise(state_by_reply(answered)))
        # Older versions call any reset RSTOS0 if they saw no handshake.
        .when((conn_state == "RSTOS0") & ((replies > 0) | ~history.str.contains("S", literal=True)))
        .then(lit("other"))
        .otherwise(conn_state.replace_strict(TCP_STATES, default=None))
    )


def restore_direction(rows: pl.DataFrame) -> pl.DataFrame:
    """Zeek flips what comes unasked from a server's port, so a reflected flood looks outbound."""
    flipped = (rows["proto"] == "udp") & (rows["sent_packets"] == 0) & (rows["packets"] > 0)
    flipped = flipped.fill_null(False)
    if len(marked := rows["history"].str.starts_with("^").arg_true()):
        unasked = rows["history"][marked].str.contains(r"^\^(?:d+|h+R*)$")  # data, or SYN-ACKs
        flipped = flipped.scatter(marked, unasked | flipped[marked])
    if not flipped.any():
        return rows
    swapped = {
        "sent_packets": col("packets") - col("sent_packets"),
        "sent_bytes": col("bytes") - col("sent_bytes"),
        "state": when(col("proto") == "udp").then(lit("unanswered")).otherwise(lit("other")),
    }
    changes = {name: when(flipped).then(new).otherwise(name) for name, new in swapped.items()}
    return rows.with_columns(**swapped_ends(flipped), **changes)


def self_signed(status: pl.Expr, subject: pl.Expr, issuer: pl.Expr) -> pl.Expr:
    """From OpenSSL's verdict, where a self-signed root "in certificate chain" does not count."""
    return pl.coalesce(subject == issuer, status.str.contains("^self.signed certificate$"))


_CONNECTION = {
    "packets": col("orig_pkts") + col("resp_pkts"),
    "bytes": col("orig_ip_bytes") + col("resp_ip_bytes"),
    "state": connection_state(col("resp_pkts")),
}


def _conn(rows: pl.DataFrame, info: LogInfo) -> Tables:
    proto = protocols(rows["proto"])
    if (icmp := proto == "icmp").any():
        over_ipv6 = icmp & rows["id_orig_h"].str.contains(":", literal=True)
        proto = proto.set(over_ipv6, "ipv6-icmp") if over_ipv6.any() else proto
    rows = rows.with_columns(proto).with_columns(**_CONNECTION)
    names = _COMMON | {"orig_pkts": "sent_packets", "orig_ip_bytes": "sent_bytes"}
    rows = restore_direction(rows.rename(names | {"detailedlabel": "detail"}))
    path = info.path or re.split(r"[.:]", info.file_name)[0]
    if rows["_path"].null_count() == rows.height:
        yield "ongoing" if path in _STILL_OPEN else "connections", rows
    else:
        still_open = rows["_path"].fill_null(path).is_in(_STILL_OPEN)
        yield "ongoing", rows.filter(still_open)
        yield "connections", rows.filter(~still_open)


def _dns(rows: pl.DataFrame, info: LogInfo) -> Tables:
    rcode = col("rcode").replace_strict(_RCODES, default=None, return_dtype=TEXT)
    rows = rows.rename(_COMMON | {"query": "name", "qtype_name": "type"}).with_columns(
        proto=protocols(rows["proto"]).fill_null("udp"),
        rcode=pl.coalesce("rcode_name", rcode),
        answers=first_joined(col("answers")),
    )
    yield "dns", rows


def _ssl(rows: pl.DataFrame, info: LogInfo) -> Tables:
    rows = rows.rename(_COMMON | {"server_name": "name"}).with_columns(
        proto=when(col("version").str.starts_with("DTLS")).then(lit("udp")).otherwise(lit("tcp")),
        self_signed=self_signed(col("validation_status"), col("subject"), col("issuer")),
    )
    yield "tls", rows


def _http(rows: pl.DataFrame, info: LogInfo) -> Tables:
    name = http_host(col("host"), col("method"), col("uri"))
    yield "http", rows.rename(_COMMON).with_columns(proto=lit("tcp"), name=name)


def _log(
    family: str, fields: dict[str, pl.DataType], read: ReadRows, needed: tuple[str, ...] = ()
) -> Log:
    """Where its records name their path, it holds `family`, as `conn_red` holds `conn`."""

    def read_own(rows: pl.DataFrame, info: LogInfo) -> Tables:
        if rows["_path"].null_count() < rows.height:
            # zeek-open-connections repeats the ssl and http rows of open connections.
            own = col("_path").str.contains(family) & ~col("_path").str.contains("^open_[sh]")
            yield unused(rows.filter(~own), col("_path"))
            rows = rows.filter(own.fill_null(True))
        yield from read(rows, info)

    return Log(_EVERY_LOG | fields, read_own, (*_ENDS, *needed))


def _other(name: str) -> Log:
    def read(rows: pl.DataFrame, info: LogInfo) -> Tables:
        rows = rows.with_columns(col("_path").fill_null(info.path or name))
        yield unused(rows.filter(col("_path") != "conn"), col("_path"))  # else it lacks fields

    return Log(_PATH, read, used=False)


CONN = _log(
    "conn",
    dict.fromkeys(("proto", "conn_state", "history", "detailedlabel|detailed_label"), TEXT)
    | dict.fromkeys(("duration", *_COUNTS), NUMBER),
    _conn,
    needed=("id_resp_p", "proto"),
)
DNS = _log(
    "dns",
    dict.fromkeys(("proto", "query", "qtype_name", "rcode_name"), TEXT)
    | {"rcode": NUMBER, "answers": pl.List(TEXT)},
    _dns,
)
SSL = _log(
    "ssl",
    dict.fromkeys(("version", "server_name", "validation_status", "subject", "issuer"), TEXT),
    _ssl,
)
HTTP = _log("http", dict.fromkeys(("host", "method", "uri", "user_agent", "referrer"), TEXT), _http)
OTHER = _other("other Zeek log")
_NAMED = {name: _other(name) for name in (*_OTHER_LOGS, "known_hosts")}


def recognise(names: Set[str]) -> Log | None:
    def has(*fields: str) -> bool:
        return not names.isdisjoint(fields)

    if "ts" not in names:
        return None
    if "id_orig_h" in names:
        if has("conn_state", "orig_pkts", "orig_ip_bytes"):
            return CONN
        if has("query", "qtype_name", "rcode_name") or {"trans_id", "rejected"} <= names:
            return DNS
        # QUIC, RDP, SIP and WebSocket have some of the same fields.
        lookalike = has("client_initial_dcid", "cookie", "call_id", "subprotocol")
        if has("established", "resumed", "server_name") and not lookalike:
            return SSL
        if has("method", "request_body_len", "host") and not lookalike:
            return HTTP
        if "proto" in names and names <= _PLAIN_CONN:
            return CONN
    for name, fields in _OTHER_LOGS.items():
        if names >= set(fields):
            return _NAMED[name]
    if names == {"ts", "host"}:
        return _NAMED["known_hosts"]
    return OTHER if has("id_orig_h", "_path", "@stream") else None


SENSOR = Sensor("zeek", recognise, mark="orig_h")
