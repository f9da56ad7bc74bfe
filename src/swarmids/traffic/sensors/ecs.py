"""Documents in the Elastic Common Schema, as Beats and Elastic's integrations write them.

They may be nested or dotted, and give connections, DNS, TLS and HTTP. A connection's state is
Zeek's, or comes from the TCP flags, where the integration keeps those. Alerts are not used.
"""

from collections.abc import Mapping, Set

import polars as pl
from polars import col, lit, when

from swarmids.traffic.sensors import aws, suricata, zeek
from swarmids.traffic.sensors.netflow import as_pieces
from swarmids.traffic.sensors.normalising import (
    first_joined,
    http_host,
    ip_bytes,
    is_icmp,
    looks_refused,
    protocols,
    state_by_flags,
    swapped_ends,
)
from swarmids.traffic.sensors.sensor import NUMBER, TEXT, TIME, Log, LogInfo, Sensor, Tables, unused

_FIELDS = {
    "start|event_start|netflow_flow_start_milliseconds|@timestamp": TIME,
    "end|event_end|netflow_flow_end_milliseconds": TIME,
    "nanoseconds|event_duration": NUMBER,
    "src|source_ip|client_ip": TEXT,
    "dst|destination_ip|server_ip": TEXT,
    "src_port|source_port|client_port": NUMBER,
    "dst_port|destination_port|server_port": NUMBER,
    "proto|network_transport|network_iana_number": TEXT,
    "packets|source_packets": NUMBER,
    "bytes|source_bytes": NUMBER,
    "reply_packets|destination_packets": NUMBER,
    "reply_bytes|destination_bytes": NUMBER,
    "icmp_type|zeek_connection_icmp_type|suricata_eve_icmp_type|netflow_icmp_type_ipv4": NUMBER,
    "icmp_type_code|netflow_icmp_type_code_ipv4|netflow_icmp_type_code_ipv6": NUMBER,
    "sent_flags|netflow_tcp_control_bits|aws_vpcflow_tcp_flags": NUMBER,
    "flags_to_server|suricata_eve_tcp_tcp_flags_ts": TEXT,
    "flags_to_client|suricata_eve_tcp_tcp_flags_tc": TEXT,
    "conn_state|zeek_connection_state": TEXT,
    "history|zeek_connection_history": TEXT,
    "uid|zeek_session_id": TEXT,
    "eve_flow_id|suricata_eve_flow_id": TEXT,
    "eve_type|suricata_eve_event_type": TEXT,
    "community_id|network_community_id": TEXT,
    "observer_name|observer_hostname": TEXT,
    "observer|aws_vpcflow_interface_id|observer_ip": TEXT,
    "dataset|event_dataset|data_stream_dataset": TEXT,
    **dict.fromkeys(("event_kind", "flow_final", "aws_vpcflow_log_status"), TEXT),
    **dict.fromkeys(("dns_question_name", "dns_question_type", "dns_response_code"), TEXT),
    "dns_type": TEXT,
    "dns_answers": pl.List(pl.Struct({"data": TEXT})),
    "dns_resolved_ip": pl.List(TEXT),
    "server_name|tls_client_server_name|zeek_ssl_server_name": TEXT,
    "validation|zeek_ssl_validation_status": TEXT,
    **dict.fromkeys(("tls_server_subject", "tls_server_issuer", "tls_established"), TEXT),
    **dict.fromkeys(("tls_version", "url_domain", "url_original"), TEXT),
    "method|http_request_method": TEXT,
    "user_agent_original": TEXT,
    "referrer|http_request_referrer": TEXT,
}


def _any(*names: str) -> pl.Expr:
    return pl.any_horizontal(col(name).is_not_null() for name in names)


_DATASET = col("dataset").fill_null("")
_FROM_AWS = _any("aws_vpcflow_log_status") | (_DATASET == "aws.vpcflow")
_OF_NO_USE = pl.any_horizontal(
    col("event_kind").fill_null("event") != "event",  # such as an alert
    ~_any("src", "dst"),
    ~col("eve_type").fill_null("flow").is_in(["flow", "dns", "tls", "http"]),
    _DATASET.str.starts_with("zeek.") & ~_DATASET.str.contains(r"\.(connection|dns|ssl|http)$"),
)
_KIND = (
    when(_OF_NO_USE)
    .then(None)
    .when(_any("conn_state", "flow_final") | (col("eve_type") == "flow"))
    .then(lit("connections"))
    .when(_any("dns_question_name"))
    .then(lit("dns"))
    .when(_FROM_AWS | _DATASET.str.contains("netflow|vpcflow"))
    .then(lit("pieces"))
    .when(_any("packets") & _any("reply_packets"))
    .then(lit("connections"))
    .when(_any("server_name", "tls_established", "tls_version"))
    .then(lit("tls"))
    .when(_any("method") & _any("dst"))
    .then(lit("http"))
    .when(_any("packets"))
    .then(lit("pieces"))
    .when(_any("proto") & _any("dst"))
    .then(lit("connections"))
)
_EVERY_EVENT = {
    "kind": _KIND,
    "duration": pl.coalesce(col("nanoseconds") / 1e9, col("end") - col("start")),
    "icmp_type": pl.coalesce("icmp_type", col("icmp_type_code") // 256),
    "flow_id": col("eve_flow_id"),
    "source": col("observer_name"),
}
# Suricata and Packetbeat count whole frames.
_FRAMES = _any("eve_type", "flow_final")
_SENT, _REPLY = (
    when(_FRAMES).then(ip_bytes(col(size), col(packets))).otherwise(size)
    for size, packets in (("bytes", "packets"), ("reply_bytes", "reply_packets"))
)
# Packetbeat leaves out the counts of a silent end.
_SILENT = when(_any("flow_final")).then(0.0)
_REPLIES = pl.coalesce("reply_packets", _SILENT)
_REFUSED = looks_refused(col("packets"), _SENT, _REPLIES, _REPLY)
_CONNECTION = {
    "proto": when((col("proto") == "icmp") & col("src").str.contains(":", literal=True))
    .then(lit("ipv6-icmp"))
    .otherwise("proto"),
    "src_port": when(is_icmp(col("proto")))
    .then(pl.coalesce("icmp_type", "src_port"))
    .otherwise("src_port"),
    "packets": col("packets") + _REPLIES,
    "bytes": _SENT + pl.coalesce(_REPLY, _SILENT),
    "sent_packets": col("packets"),
    "sent_bytes": _SENT,
    "state": when((col("proto") == "tcp") & _any("flags_to_server"))
    .then(state_by_flags(*map(suricata.hexadecimal, ("flags_to_server", "flags_to_client"))))
    .when((col("proto") == "tcp") & ~_any("conn_state") & _REFUSED)
    .then(lit("rejected"))
    .otherwise(zeek.connection_state(_REPLIES)),
}
_FROM_SERVER = (col("src_port") == 53) & (col("dst_port") != 53) & (col("dns_type") == "answer")
_COLUMNS: dict[str, Mapping[str, pl.Expr]] = {
    "connections": _CONNECTION,
    "pieces": {"disorder": when(_FROM_AWS).then(aws.DISORDER)},
    "dns": {
        **swapped_ends(_FROM_SERVER),
        "proto": col("proto").fill_null("udp"),
        "name": col("dns_question_name"),
        "type": col("dns_question_type"),
        "rcode": when(col("dns_type").ne_missing("query")).then("dns_response_code"),
        "answers": first_joined(
            col("dns_answers").list.eval(pl.element().struct.field("data")), col("dns_resolved_ip")
        ),
    },
    "tls": {
        "proto": col("proto").fill_null("tcp"),
        "name": col("server_name"),
        "self_signed": zeek.self_signed(
            col("validation"), col("tls_server_subject"), col("tls_server_issuer")
        ),
    },
    "http": {
        "proto": col("proto").fill_null("tcp"),
        "method": col("method").str.to_uppercase(),
        "name": http_host(col("url_domain"), col("method").str.to_uppercase(), col("url_original")),
        "user_agent": col("user_agent_original"),
    },
}


def _read(rows: pl.DataFrame, info: LogInfo) -> Tables:
    rows = rows.with_columns(protocols(rows["proto"])).with_columns(**_EVERY_EVENT)
    for (kind,), mine in rows.partition_by("kind", as_dict=True).items():
        if kind is None:
            empty = when(col("aws_vpcflow_log_status") != "OK").then("aws_vpcflow_log_status")
            yield unused(mine, pl.coalesce(empty, "eve_type", "dataset", lit("other document")))
            continue
        mine = mine.with_columns(**_COLUMNS[kind])
        if kind == "connections":
            mine = zeek.restore_direction(mine)
            still_open = mine["flow_final"].eq_missing("false")
            yield "ongoing", mine.filter(still_open)
            yield kind, mine.filter(~still_open)
        else:
            yield kind, as_pieces(mine) if kind == "pieces" else mine


DOCUMENTS = Log(_FIELDS, _read)


def recognise(names: Set[str]) -> Log | None:
    if names.isdisjoint(("@timestamp", "event_start")):
        return None
    if {"source_ip", "destination_ip"} <= names or {"client_ip", "server_ip"} <= names:
        return DOCUMENTS
    # Logstash adds a `@timestamp` to a record of Suricata's that it otherwise leaves as it is.
    modules = ("zeek_", "suricata_", "netflow_", "aws_vpcflow_")
    of_module = "src_ip" not in names and any(name.startswith(modules) for name in names)
    return DOCUMENTS if of_module else None


SENSOR = Sensor("ecs", recognise)
