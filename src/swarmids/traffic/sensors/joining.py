"""Joins one-way records, status rows and active-timeout pieces into connections.

NetFlow, IPFIX and VPC logs have a record for each direction, cut at an active timeout, and Argus
reports a live connection every few seconds. Each such record is a "piece". They are joined across
the files of a run, by the log's own times:

- Who began is decided by the first of these that tells: a SYN without ACK, an ICMP request, the
  earlier SYN, a port above 1023, a port above 32767, the earlier start, the higher port.
- A piece continues a TCP connection if that is open, the piece has no SYN, and under five minutes
  have passed. Without flags, it must follow on at once or have under four packets.
- It continues another flow only if the packets kept coming until they were cut. So NTP, retried
  bursts and a beacon from a fixed port stay separate calls.
- A piece that comes twice, or from a second exporter, counts once.

A connection is given once the log has moved past the time in which more of it could come: two
minutes for the other direction (fifteen in VPC logs), and longer while it is open. An open one
reports its totals every ten minutes. Past `MOST_PENDING`, the oldest are given early, and open
ones last.
"""

import numpy as np
import polars as pl
from polars import col, lit, when

from swarmids.traffic.addresses import spell_addresses
from swarmids.traffic.events import CONNECTION, ICMP, IDENTIFIERS, STATES, Events
from swarmids.traffic.hashing import combined, text_hashes
from swarmids.traffic.sensors.normalising import ACK, SYN, looks_refused, state_by_flags
from swarmids.traffic.sensors.pieces import ENTRY, index, join, still_open

# What a piece has besides the columns of a connection. Each may be null.
PIECE = pl.Schema(
    {
        "one_way": pl.Boolean,  # it counts only what `src` sent, and `src` may be the server
        "sent_flags": pl.Int32,
        "received_flags": pl.Int32,
        "observer": pl.String,  # the exporter or interface
        "disorder": pl.Float64,  # for a log in no order, the seconds over which it is shuffled
    }
)
MOST_PENDING = 200_000
_DISORDER = 120.0  # seconds by which an exporter may write one direction after the other
_AT_ONCE = 1 << 16
_TEXTS = ("proto", *IDENTIFIERS, "source", "label", "detail")
_STORED = tuple(name for name in ENTRY.names or () if name not in ("next", "pending"))
_REQUESTS = {0: 8, 14: 13, 129: 128}  # the ICMP type that each reply answers


class Joiner:
    """Holds each connection until the log's own time shows that no more of it will come.

    Only times and the order of rows decide, so the size of blocks never changes the result.
    `snapshot` is that of a joiner whose work this one resumes.
    """

    _entries: np.ndarray  # the first `_count` are in use, though some are no longer pending
    _count: int
    _texts: pl.DataFrame | None  # a row for each of them
    _buckets: np.ndarray

    def __init__(self, snapshot: pl.DataFrame | None = None) -> None:
        self._starts = np.full(3, -np.inf)
        self._order = 0
        entries, texts = np.zeros(0, ENTRY), None
        if snapshot is not None and snapshot.height:
            entries, texts = np.zeros(snapshot.height, ENTRY), snapshot.select(_TEXTS)
            for name in _STORED:
                entries[name] = snapshot[name].to_numpy()
            entries["pending"] = True
            self._starts[:] = snapshot["recent_starts"][0].to_numpy()
        self._keep(entries, texts, 0)

    def add(self, pieces: pl.DataFrame) -> Events:
        """The connections that these pieces show to be over, and the totals that are due."""
        return Events.concat(map(self._add, pieces.iter_slices(_AT_ONCE)))

    def flush(self, keep_open: bool = False) -> Events:
        """All that is pending. With `keep_open`, what is evidently open is `ongoing`, and stays."""
        entries, texts = self._pending()
        if texts is None or not len(entries):
            return Events()
        entries["order"] = self._order + 1
        stays = still_open(entries, self._starts.min()) & keep_open
        self._keep(entries.compress(stays), texts.filter(stays), 0)
        return Events(
            connections=_connections(entries.compress(~stays), texts.filter(~stays)),
            ongoing=_connections(entries.compress(stays), texts.filter(stays)),
        )

    def snapshot(self) -> pl.DataFrame:
        """A row for each pending connection."""
        entries, texts = self._pending()
        columns = {name: np.ascontiguousarray(entries[name]) for name in _STORED}
        columns["recent_starts"] = np.tile(self._starts, (len(entries), 1))
        texts = CONNECTION.to_frame().select(_TEXTS) if texts is None else texts
        return pl.DataFrame(columns).hstack(texts)

    def _add(self, pieces: pl.DataFrame) -> Events:
        if self._count + pieces.height > len(self._entries):
            self._keep(*self._pending(), pieces.height)
        begin, self._count = self._count, self._count + pieces.height
        entries = self._entries[: self._count]
        _fill(entries[begin:], pieces)
        texts = pieces[list(_TEXTS)]
        texts = texts if self._texts is None else self._texts.vstack(texts)
        self._texts = texts = texts.rechunk() if texts.n_chunks() > 64 else texts
        self._order = pieces["order"][-1]
        ended, reported, reports = join(entries, begin, self._buckets, self._starts, MOST_PENDING)
        return Events(
            connections=_connections(entries.take(ended), texts[ended]),
            ongoing=_connections(reports, texts[reported]),
        )

    def _pending(self) -> tuple[np.ndarray, pl.DataFrame | None]:
        places = np.flatnonzero(self._entries["pending"][: self._count])
        return self._entries.take(places), None if self._texts is None else self._texts[places]

    def _keep(self, entries: np.ndarray, texts: pl.DataFrame | None, room: int) -> None:
        """Starts afresh with these entries, and with room for more."""
        self._count, self._texts = len(entries), texts
        self._entries = np.zeros(len(entries) * 3 // 2 + 2 * room, ENTRY)
        self._entries[: self._count] = entries
        self._buckets = np.full(len(self._entries) + 1, -1, np.int32)
        if self._count:
            index(self._entries[: self._count], self._buckets)


def _fill(entries: np.ndarray, pieces: pl.DataFrame) -> None:
    def values(name: str, missing: float | None = None) -> np.ndarray:
        return (pieces[name] if missing is None else pieces[name].fill_null(missing)).to_numpy()

    def both(name: str, own: np.ndarray | float, other: np.ndarray | float) -> None:
        entries[name][:, 0], entries[name][:, 1] = own, other

    for name in ("order", "start", "duration", "packets", "bytes"):
        entries[name] = values(name)
    start, duration, packets = values("start"), values("duration"), values("packets")
    one_way, icmp = values("one_way", False), pieces["proto"].is_in(ICMP).to_numpy()
    tcp = (pieces["proto"] == "tcp").to_numpy()
    entries["one_way"], entries["icmp"], entries["tcp"] = one_way, icmp, tcp
    ports = [values("src_port"), values("dst_port")]
    both("port", *ports)
    for half in ("high", "low"):
        both(half, values(f"src_{half}"), values(f"dst_{half}"))
    for name in ("packets", "bytes"):
        sent = np.where(one_way, values(name), values(f"sent_{name}"))
        both(f"sent_{name}", sent, values(name) - sent)
    sent, received = values("sent_flags", 0) * tcp, values("received_flags", 0) * tcp
    both("tcp_flags", sent, received)
    # An exporter that knows no flags writes 0, and one of two-way records mixes both ends' flags.
    entries["flagged"] = np.where(
        one_way, sent != 0, pieces["received_flags"].is_not_null().to_numpy()
    )
    both("first", start, np.inf)
    both("last", start, np.inf)
    both("last_packets", np.nan_to_num(packets), 0)
    both("observer", text_hashes(pieces["observer"]), 0)
    # A timer cut the piece if its packets kept coming. One call and its retries end sooner.
    steady = (duration >= 2) & (packets >= 3)
    entries["reach"] = np.where(steady, start + duration + np.minimum(duration / 2, 60), -np.inf)
    entries["longest"], entries["reported"], entries["pieces"] = duration, start, 1
    entries["disorder"] = values("disorder", _DISORDER) * one_way
    entries["shuffled"] = pieces["disorder"].is_not_null().to_numpy()
    entries["state"] = pieces["state"].cast(pl.Enum(STATES)).to_physical().to_numpy()
    request = ports[0].copy()
    for reply, asked in _REQUESTS.items():
        request[ports[0] == reply] = asked
    src, dst = (
        combined(values(f"{end}_high"), values(f"{end}_low"), np.where(icmp, request, port))
        for end, port in zip(("src", "dst"), ports, strict=True)
    )
    entries["key"] = combined(src + dst, text_hashes(pieces["proto"]))


def _originators(entries: np.ndarray) -> np.ndarray:
    """Which end began each connection: 0 or 1. The first clue that tells them apart decides."""
    port, first, flags = entries["port"], entries["first"], entries["tcp_flags"]
    icmp, opened = entries["icmp"][:, None], ((flags & SYN) != 0).all(axis=1)[:, None]
    clues = (  # the lower value is the originator's
        (flags & (SYN | ACK)) != SYN,  # AWS shows ACK only in a SYN-ACK
        icmp & np.isin(port, list(_REQUESTS)),
        np.where(opened, first, 0),
        ~icmp & (port < 1024),
        ~icmp & (port < 32768),  # where systems' ephemeral ports begin
        first,
        np.where(icmp, 0, -port),
    )
    ends = np.zeros(len(entries), np.intp)
    for clue in reversed(clues):
        ends = np.where(clue[:, 0] == clue[:, 1], ends, clue[:, 1] < clue[:, 0])
    return ends * (entries["one_way"] & np.isfinite(first[:, 1]))


_REFUSED = looks_refused(
    col("sent_packets"),
    col("sent_bytes"),
    col("packets") - col("sent_packets"),
    col("bytes") - col("sent_bytes"),
)
_STATE = (
    when(col("flagged"))
    .then(state_by_flags(col("sent_flags"), col("received_flags")))
    .when(~col("paired"))
    .then("state")
    .when((col("proto") == "tcp") & _REFUSED)
    .then(lit("rejected"))
    .otherwise(lit("established"))
)


def _connections(entries: np.ndarray, texts: pl.DataFrame) -> pl.DataFrame:
    if not len(entries):
        return CONNECTION.to_frame()
    rows, src = np.arange(len(entries)), _originators(entries)
    numbers = {
        name: np.ascontiguousarray(entries[name])
        for name in ("order", "start", "duration", "packets", "bytes", "flagged")
    }
    numbers |= {name: entries[name][rows, src] for name in ("sent_packets", "sent_bytes")}
    numbers["paired"] = entries["one_way"] & np.isfinite(entries["first"][:, 1])
    columns = texts.to_dict()
    for name, flags, end in (("src", "sent_flags", src), ("dst", "received_flags", 1 - src)):
        numbers |= {f"{name}_{part}": entries[part][rows, end] for part in ("high", "low", "port")}
        numbers[flags] = entries["tcp_flags"][rows, end]
        columns[name] = spell_addresses(numbers[f"{name}_high"], numbers[f"{name}_low"])
    numbers["dst_port"] *= ~entries["icmp"]
    columns["state"] = pl.Series(STATES).gather(entries["state"].astype(np.uint32))
    columns |= {name: pl.Series(values, nan_to_null=True) for name, values in numbers.items()}
    return pl.DataFrame(columns).with_columns(state=_STATE)[CONNECTION.names()]
