"""A sensor for simulated traffic: it notes what it is told, and gives the events in log order."""

from typing import Any

import numpy as np
import polars as pl

from swarmids.traffic.addresses import IPV4_MAPPED, spell_addresses
from swarmids.traffic.events import SCHEMAS, Events
from swarmids.traffic.sensors.building import build

_SEGMENT = 1400  # bytes of payload in a full packet
# Until the end, addresses are numbers and times count from the recording's opening.
_DRAFTS = {
    kind: {name: pl.Int64 if name in ("src", "dst") else dtype for name, dtype in schema.items()}
    for kind, schema in SCHEMAS.items()
}
_SHARED = ("start", "src", "src_port", "dst", "dst_port", "proto", "uid")


class Recorder:
    """Each argument of a method is one value, or an array with a value for each `start`."""

    def __init__(self, rng: np.random.Generator, opening: float, seconds: float) -> None:
        self.rng, self.opening, self.seconds = rng, opening, seconds
        self._tables: dict[str, list[pl.DataFrame]] = {}

    def vary(self, value: Any, spread: Any, count: int) -> np.ndarray:
        """Values on a log-normal curve around `value`."""
        return value * self.rng.lognormal(0, spread, count)

    def connect(
        self,
        start: np.ndarray,
        src: Any,
        dst: Any,
        port: Any,
        sent: Any,
        received: Any,
        duration: Any = 0.2,
        *,
        spread: float = 0.0,
        proto: str = "tcp",
        exchanges: Any = 1,
        src_port: Any = None,
    ) -> pl.DataFrame:
        """Answered connections, with bytes of payload that go in so many `exchanges`."""
        count = len(start)
        duration = self.vary(duration, 0.2 * (np.asarray(duration) < 600), count)
        # A sensor that stops writes what it has seen of the connections that are still open.
        seen = np.clip((self.seconds - start) / duration, 0, 1)
        sent, received = (np.round(self.vary(n, spread, count) * seen) for n in (sent, received))
        turns = np.ceil(exchanges * seen)
        out, back = (np.maximum(np.ceil(size / _SEGMENT), turns) for size in (sent, received))
        state: str | pl.Series = "established"
        header = 28
        if proto == "tcp":  # the handshake, the close, and an acknowledgement of every other packet
            out, back, header = out + back // 2 + 4, back + out // 2 + 3, 40
            ending = np.where(seen < 1, 0, 1 + (self.rng.random(count) < 0.15))
            state = pl.Series(["established", "closed", "reset"]).gather(ending)
        return self.flows(
            start,
            (src, src_port, dst, port, proto),
            duration=duration * seen,
            state=state,
            packets=out + back,
            bytes=sent + received + header * (out + back),
            sent_packets=out,
            sent_bytes=sent + header * out,
        )

    def attempt(
        self,
        start: np.ndarray,
        src: Any,
        dst: Any,
        port: Any,
        *,
        proto: str = "tcp",
        refused: bool = False,
        tries: Any = 3,
        size: Any = 52,
        src_port: Any = None,
    ) -> pl.DataFrame:
        """Packets of `size` IP bytes that get no answer, or a reset. The waits between double."""
        return self.flows(
            start,
            (src, src_port, dst, port, proto),
            duration=self.vary(
                0.5 * (tries - 1) if refused else 2.0 ** (tries - 1) - 1, 0.01, len(start)
            ),
            state="rejected" if refused else "unanswered",
            packets=tries * (1 + refused),
            bytes=tries * (size + 40 * refused),
            sent_packets=tries,
            sent_bytes=tries * size,
        )

    def flows(self, start: np.ndarray, ends: tuple, **columns: Any) -> pl.DataFrame:
        """Connections with these columns. Gives them back, for `add` to tell what they carried."""
        src, src_port, dst, dst_port, proto = ends
        if src_port is None:
            src_port = self.rng.integers(49152, 65536, len(start))
        uid = "C" + pl.Series(self.rng.integers(1 << 62, size=len(start))).cast(pl.String)
        columns |= {"src": src, "src_port": src_port, "dst": dst, "dst_port": dst_port}
        return self.add(
            "connections",
            pl.DataFrame({"start": start.astype(float)}),
            proto=proto,
            uid=uid,
            **columns,
        )

    def add(self, kind: str, connections: pl.DataFrame, **columns: Any) -> pl.DataFrame:
        """An event of this kind in each of the connections."""
        table = connections.select(pl.selectors.by_name(_SHARED, require_all=False)).with_columns(
            pl.lit(value).cast(_DRAFTS[kind][name]).alias(name) for name, value in columns.items()
        )
        self._tables.setdefault(kind, []).append(table)
        return table

    def events(self) -> Events:
        """All that began within the recording."""
        tables = {}
        for kind, parts in self._tables.items():
            drafts = pl.concat([pl.DataFrame(schema=_DRAFTS[kind]), *parts], how="diagonal")
            drafts = drafts.filter(
                pl.col("start").is_between(0, self.seconds, closed="left"),
                pl.col("src") != pl.col("dst"),  # what a host says to itself is not on the wire
            )
            start = (pl.col("start") + self.opening).round(6)
            tables[kind] = as_table(kind, drafts.with_columns(start, source=pl.lit("simulated")))
        return merge(Events(**tables))


def as_table(kind: str, rows: pl.DataFrame) -> pl.DataFrame:
    """A table of events, from rows whose `src` and `dst` are IPv4 addresses as numbers."""
    for end in ("src", "dst"):
        numbers = rows[end].to_numpy()
        halves = {f"{end}_high": pl.lit(0), f"{end}_low": numbers + IPV4_MAPPED}
        rows = rows.with_columns(dotted(numbers).alias(end), **halves)
    return build(kind, rows)


def dotted(addresses: np.ndarray, backwards: bool = False) -> pl.Series:
    """IPv4 addresses as text or, as reverse look-ups and block lists spell them, backwards."""
    numbers = addresses.astype(np.uint32).byteswap() if backwards else addresses
    return spell_addresses(np.zeros(len(numbers)), numbers.astype(np.int64) + IPV4_MAPPED)


def merge(*parts: Events) -> Events:
    """The events as one sensor writes them: a connection when it ends, the rest as they happen."""
    tables = {kind: table for kind, table in Events.concat(parts).items() if table.height}
    if not tables:
        return Events()
    written = [
        (table["start"] + (table["duration"].fill_null(0) if "duration" in table else 0)).to_numpy()
        for table in tables.values()
    ]
    times = pl.Series(np.concatenate(written))
    # Counting from the first microsecond keeps the order rising from one recording to the next.
    order = times.rank("ordinal").cast(pl.Int64) + int(times.to_numpy().min() * 1e6)
    at = 0
    for kind, table in tables.items():
        tables[kind] = table.with_columns(order=order.slice(at, table.height)).sort("order")
        at += table.height
    return Events(**tables)
