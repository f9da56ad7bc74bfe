"""Takes each chunk of a capture through the stages, and makes tables of events.

Sizes come from the IP header, so a short snap length loses no bytes. It does lose names, and those
are counted. Frames that are not IP count as unused, and packets that were not decoded by cause.
"""

from collections import Counter

import numpy as np
import polars as pl

from swarmids.traffic.addresses import spell_addresses
from swarmids.traffic.events import Events
from swarmids.traffic.input_stats import InputStats
from swarmids.traffic.sensors.building import build
from swarmids.traffic.sensors.capture import dns
from swarmids.traffic.sensors.capture import packets as headers
from swarmids.traffic.sensors.capture.frames import FRAME, Framer
from swarmids.traffic.sensors.capture.meter import Meter
from swarmids.traffic.sensors.capture.packets import FIRST_FRAGMENT, PACKET, decode
from swarmids.traffic.sensors.capture.streams import Streams
from swarmids.traffic.sensors.normalising import protocols, state_by_flags, state_by_reply

_UNUSED = {headers.ARP: "ARP", headers.NOT_IP: "frames that are not IP"}
_SKIPPED = {
    headers.CUT: "headers cut off by the snap length",
    headers.MALFORMED: "malformed headers",
    headers.UNKNOWN_LINK: "unsupported link type {link}",
    headers.UNKNOWN_TYPE: "unknown network protocol",
    headers.BAD_TIME: "impossible time",
}
_PROTOCOLS = protocols(pl.Series([*map(str, range(headers.FRAGMENT)), "fragment"]))
_STATE = (
    pl.when(pl.col("proto") == "tcp")
    .then(state_by_flags(pl.col("sent"), pl.col("received")))
    .when(pl.col("proto") == "fragment")
    .then(pl.lit("other"))
    .otherwise(state_by_reply(pl.col("packets") > pl.col("sent_packets")))
)
_OWN_COLUMNS: dict[str, dict[str, type[pl.DataType]]] = {
    "tls": {"name": pl.String, "self_signed": pl.Boolean},
    "http": dict.fromkeys(("name", "method", "user_agent", "referrer"), pl.String),
}


class CaptureReader:
    def __init__(self, stats: InputStats) -> None:
        stats.sensor = "capture"
        self._stats = stats
        self._framer, self._meter, self._streams = Framer(), Meter(), Streams()
        self._first_fragments = np.zeros(1 << 14, FIRST_FRAGMENT)
        self._packets = self._events = self._cut_names = 0

    @property
    def damaged(self) -> bool:
        return self._framer.damaged

    def feed(self, chunk: bytes) -> Events:
        data, frames = self._framer.feed(chunk)
        return self._read(data, frames, final=False) if len(frames) else Events()

    def finish(self) -> Events:
        events = self._read(b"", np.zeros(0, FRAME), final=True)
        problems = [self._stats.problem]
        if self._framer.unread and not self._stats.problem:
            problems.append(
                f"The capture is {'damaged' if self.damaged else 'truncated'} after byte "
                f"{self._framer.position:,}, so any packets from there on are missing."
            )
        if self._cut_names:
            problems.append(
                f"The snap length cut off {self._cut_names:,} of the names in DNS, TLS or HTTP. "
                "Capture whole packets."
            )
        self._stats.problem = " ".join(filter(None, problems))
        return events

    def _read(self, data: bytes, frames: np.ndarray, final: bool) -> Events:
        packets = np.zeros(len(frames), PACKET)
        decode(np.frombuffer(data, np.uint8), frames, self._first_fragments, packets)
        self._count(data, frames, packets["status"])
        reports, streams = self._meter.add(packets, final)
        found = self._streams.add(data, packets, streams, final)
        messages, cut = dns.read(data, packets, found.dns)
        self._cut_names += cut + found.cut
        tables = {
            "connections": _connections(reports) if len(reports) else None,
            "dns": None if messages is None else _lookups(messages, packets),
            "tls": _sessions(found.tls, "tls"),
            "http": _sessions(found.http, "http"),
        }
        return self._in_order({kind: rows for kind, rows in tables.items() if rows is not None})

    def _in_order(self, tables: dict[str, pl.DataFrame]) -> Events:
        """Number the events by the packet that brought each about."""
        if not tables:
            return Events()
        causes = np.concatenate([rows["packet"].to_numpy() for rows in tables.values()])
        order = np.empty(len(causes), np.int64)
        order[np.argsort(causes, kind="stable")] = np.arange(len(causes)) + self._events
        self._events += len(causes)
        events = {}
        for kind, rows in tables.items():
            own, order = order[: rows.height], order[rows.height :]
            rows = rows.with_columns(order=own, source=pl.lit(self._stats.name))
            if kind == "connections" and rows["ongoing"].any():
                events["ongoing"] = build("ongoing", rows.filter("ongoing"))
                rows = rows.filter(~pl.col("ongoing"))
            events[kind] = build(kind, rows)
        return Events(**events)

    def _count(self, data: bytes, frames: np.ndarray, statuses: np.ndarray) -> None:
        stats = self._stats
        counts = np.bincount(statuses, minlength=headers.BAD_TIME + 1).tolist()
        stats.used += counts[headers.DECODED] + counts[headers.COUNTED]
        stats.unused += Counter({cause: counts[status] for status, cause in _UNUSED.items()})
        for status, cause in _SKIPPED.items():
            if counts[status]:
                links = np.unique(frames["link"][statuses == status], return_counts=True)
                for link, count in zip(*links, strict=True):
                    stats.skipped[cause.format(link=link)] += int(count)
        if not stats.first_skipped and any(counts[status] for status in _SKIPPED):
            first = np.isin(statuses, list(_SKIPPED)).argmax()
            beginning = data[frames["start"][first] : frames["end"][first]][:24]
            stats.first_skipped = f"packet {self._packets + first + 1:,}: {beginning.hex(' ')}"
        self._packets += len(frames)


def _ends(rows: np.ndarray) -> dict[str, pl.Series | np.ndarray]:
    """The columns that say who spoke to whom, from packets or the meter's reports."""
    columns: dict[str, pl.Series | np.ndarray] = {"proto": _PROTOCOLS.gather(rows["proto"])}
    for end in ("src", "dst"):
        high, low = (rows[f"{end}_{half}"].astype(np.uint64) for half in ("high", "low"))
        columns |= {end: spell_addresses(high, low), f"{end}_high": high, f"{end}_low": low}
        columns[f"{end}_port"] = rows[f"{end}_port"]
    return columns


def _connections(reports: np.ndarray) -> pl.DataFrame:
    columns = {name: reports[name] for name in reports.dtype.names or ()}
    return pl.DataFrame(columns | _ends(reports)).with_columns(state=_STATE)


def _sessions(found: list, kind: str) -> pl.DataFrame | None:
    if not found:
        return None
    causes, firsts, *own = zip(*found, strict=True)
    packets = np.frombuffer(b"".join(firsts), PACKET)
    columns = {"packet": causes, "start": packets["time"], **_ends(packets)}
    columns |= dict(zip(_OWN_COLUMNS[kind], own, strict=True))
    return pl.DataFrame(columns, schema_overrides=_OWN_COLUMNS[kind])


def _lookups(messages: pl.DataFrame, packets: np.ndarray) -> pl.DataFrame:
    """An event for each query and each response. `src` is the client in both."""
    rows = packets[messages["packet"].to_numpy()]
    turned = messages["rcode"].is_not_null().to_numpy()
    for part in ("high", "low", "port"):
        src, dst = rows[f"src_{part}"], rows[f"dst_{part}"]
        src[turned], dst[turned] = dst[turned], src[turned]
    return messages.hstack(pl.DataFrame({"start": rows["time"], **_ends(rows)}))
