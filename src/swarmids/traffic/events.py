"""The events that every sensor's output becomes: connections, DNS queries, TLS and HTTP."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

import polars as pl

# Sensors agree on no finer account of how a connection went. UDP and ICMP are `established`
# once answered, and TCP that was picked up without its handshake is `other`.
STATES = ("unanswered", "rejected", "established", "closed", "reset", "other")
FAILED, OPENED = STATES[:2], STATES[2:5]
ICMP = ("icmp", "ipv6-icmp")
ECHO_REQUEST = {"icmp": 8, "ipv6-icmp": 128}
PROTOCOL_NUMBERS = {"icmp": 1, "igmp": 2, "tcp": 6, "udp": 17, "ipv6-icmp": 58, "sctp": 132}
LARGEST_SYN = 84  # IP bytes, with the usual options and over IPv6
IDENTIFIERS = ("uid", "flow_id", "community_id")

# Null stands for what a sensor does not say. Every event has its order, start, ends and proto.
_EVERY_EVENT = {
    "order": pl.Int64,  # rises through the input, across the kinds of event
    "start": pl.Float64,  # seconds since 1970
    "src": pl.String,  # the end that spoke first, as `ipaddress` spells it; IPv4 is never mapped
    "src_port": pl.Int32,  # for ICMP, the message type
    "dst": pl.String,
    "dst_port": pl.Int32,  # for ICMP, 0
    "proto": pl.String,
    # The halves of each address as 128 bits, with IPv4 at ::ffff:0:0/96.
    **dict.fromkeys(("src_high", "src_low", "dst_high", "dst_low"), pl.UInt64),
    **dict.fromkeys(IDENTIFIERS, pl.String),
    "source": pl.String,  # the sensor's own name for itself, or else the file's
}
CONNECTION = pl.Schema(
    _EVERY_EVENT
    | {
        "duration": pl.Float64,
        "state": pl.String,
        "packets": pl.Float64,  # both directions together, since Argus often tells no more
        "bytes": pl.Float64,  # IP bytes
        "sent_packets": pl.Float64,  # by `src`
        "sent_bytes": pl.Float64,
        "label": pl.String,
        "detail": pl.String,  # a finer label
    }
)
# `src` is the client. A sensor that logs a query and its answer apart gives an event for each.
DNS = pl.Schema(
    _EVERY_EVENT
    | {
        "name": pl.String,  # what was asked: in lower case, without a final dot
        "type": pl.String,  # A, AAAA, TXT, NULL, ...
        "rcode": pl.String,  # NOERROR, NXDOMAIN, ...; null without an answer
        "answers": pl.String,  # joined by commas; addresses, and perhaps names and text
    }
)
TLS = pl.Schema(
    _EVERY_EVENT
    | {
        "name": pl.String,  # the server name that the client gave, spelt as in DNS
        "self_signed": pl.Boolean,  # the server's certificate; null if none was seen
    }
)
HTTP = pl.Schema(
    _EVERY_EVENT
    | {
        "name": pl.String,  # the Host header or a proxy request's host, without its port
        "method": pl.String,
        "user_agent": pl.String,
        "referrer": pl.String,
    }
)
SCHEMAS = {"connections": CONNECTION, "ongoing": CONNECTION, "dns": DNS, "tls": TLS, "http": HTTP}
_EMPTY = {kind: schema.to_frame() for kind, schema in SCHEMAS.items()}  # far quicker to clone


@dataclass(frozen=True, eq=False)
class Events:
    """A stretch of the input: a table for each kind of event, each sorted by `order`."""

    connections: pl.DataFrame = field(default_factory=_EMPTY["connections"].clone)
    # The totals so far of connections that are still open. Each comes again when it ends.
    ongoing: pl.DataFrame = field(default_factory=_EMPTY["ongoing"].clone)
    dns: pl.DataFrame = field(default_factory=_EMPTY["dns"].clone)
    tls: pl.DataFrame = field(default_factory=_EMPTY["tls"].clone)
    http: pl.DataFrame = field(default_factory=_EMPTY["http"].clone)

    def __len__(self) -> int:
        return sum(table.height for _, table in self.items())

    def items(self) -> Iterator[tuple[str, pl.DataFrame]]:
        return ((kind, getattr(self, kind)) for kind in SCHEMAS)

    def map(self, change: Callable[[pl.DataFrame], pl.DataFrame]) -> "Events":
        """The same, with each table that holds events changed."""
        return Events(**{kind: change(table) for kind, table in self.items() if table.height})

    @staticmethod
    def restored(tables: dict[str, pl.DataFrame]) -> "Events":
        """From stored tables. Raises an error if one lacks a column."""
        return Events(**{kind: table.cast(SCHEMAS[kind]) for kind, table in tables.items()})

    @staticmethod
    def concat(parts: Iterable["Events"]) -> "Events":
        tables: dict[str, list[pl.DataFrame]] = {}
        for part in parts:
            for kind, table in part.items():
                if table.height:
                    tables.setdefault(kind, []).append(table)
        return Events(**{kind: pl.concat(several) for kind, several in tables.items()})
