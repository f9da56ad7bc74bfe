"""Events written as Zeek's tab-separated conn, dns, ssl and http logs."""

from collections.abc import Collection
from pathlib import Path

import polars as pl

from swarmids.support.output import atomic_write
from swarmids.tables.records import NORMAL
from swarmids.traffic.events import ICMP, Events

_PROTO = pl.col("proto")
_TCP_STATES = {
    "unanswered": "S0",
    "rejected": "REJ",
    "established": "S1",
    "closed": "SF",
    "reset": "RSTO",
    "other": "OTH",
}
_UDP_STATES = {"unanswered": "S0", "established": "SF"}


def _text(name: str) -> pl.Expr:
    return (
        pl.col(name)
        .str.replace_many(["\t", "\n", "\r"], [r"\x09", r"\x0a", r"\x0d"])
        .replace("", "(empty)")
    )


def _sent(total: str) -> pl.Expr:
    """The originator's count. Where a sensor gave only the sum, an answered flow's is halved."""
    whole = pl.col(total).cast(pl.Int64)
    guess = pl.when(pl.col("state") == "unanswered").then(whole).otherwise(whole - whole // 2)
    return pl.col(f"sent_{total}").cast(pl.Int64).fill_null(guess)


# Each field's name and type in Zeek, and its value.
_ENDS = {
    "ts time": pl.col("start"),
    "uid string": _text("uid"),
    "id.orig_h addr": pl.col("src"),
    "id.orig_p port": pl.col("src_port"),
    "id.resp_h addr": pl.col("dst"),
    "id.resp_p port": pl.col("dst_port"),
}
_TRANSPORT = {
    "proto enum": _PROTO.replace_strict(
        {"tcp": "tcp", "udp": "udp"} | dict.fromkeys(ICMP, "icmp"), default="unknown_transport"
    )
}
_FIELDS = {
    "conn": {
        **_TRANSPORT,
        "duration interval": pl.when(pl.col("duration") > 0).then("duration"),
        "conn_state string": pl.when(_PROTO == "tcp")
        .then(pl.col("state").replace(_TCP_STATES))
        .when(_PROTO == "udp")
        .then(pl.col("state").replace_strict(_UDP_STATES, default="OTH"))
        .otherwise(pl.lit("OTH")),
        "orig_pkts count": _sent("packets"),
        "orig_ip_bytes count": _sent("bytes"),
        "resp_pkts count": pl.col("packets").cast(pl.Int64) - _sent("packets"),
        "resp_ip_bytes count": pl.col("bytes").cast(pl.Int64) - _sent("bytes"),
    },
    "dns": {
        **_TRANSPORT,
        "query string": _text("name"),
        "qtype_name string": _text("type"),
        "rcode_name string": _text("rcode"),
        "answers vector[string]": _text("answers"),
    },
    "ssl": {
        "server_name string": _text("name"),
        "validation_status string": pl.when("self_signed")
        .then(pl.lit("self signed certificate"))
        .when(~pl.col("self_signed"))
        .then(pl.lit("ok")),
    },
    "http": {
        "method string": _text("method"),
        "host string": _text("name"),
        "referrer string": _text("referrer"),
        "user_agent string": _text("user_agent"),
    },
}
_LABELS = {
    "label string": _text("label"),
    "detailedlabel string": _text("detail").replace(NORMAL, None),
}
_TABLES = {"conn": "connections", "dns": "dns", "ssl": "tls", "http": "http"}


def write_zeek(events: Events, folder: str | Path, logs: Collection[str] = tuple(_TABLES)) -> None:
    """Write conn.log, dns.log, ssl.log and http.log. Like Zeek, it writes no log without rows."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    for log in logs:
        if (table := getattr(events, _TABLES[log])).height:
            with atomic_write(Path(folder) / f"{log}.log") as file:
                file.write(zeek_log(table, log))


def zeek_log(table: pl.DataFrame, log: str = "conn") -> bytes:
    """One table of events as the log of that name. Labelled connections keep their labels."""
    columns = _ENDS | _FIELDS[log]
    if log == "conn" and table["label"].is_not_null().any():
        columns |= _LABELS
    names, types = zip(*map(str.split, columns), strict=True)
    header = [
        "#separator \\x09",
        "#set_separator\t,",
        "#empty_field\t(empty)",
        "#unset_field\t-",
        f"#path\t{log}",
        "\t".join(("#fields", *names)),
        "\t".join(("#types", *types)),
    ]
    rows = table.select(**columns).write_csv(
        include_header=False, separator="\t", null_value="-", float_precision=6, quote_style="never"
    )
    return "\n".join([*header, rows]).encode()
