"""The two kinds of flow that all simulated behaviour is made of: talks and probes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from swarmids.tables.records import NORMAL
from swarmids.traffic.events import ECHO_REQUEST, LARGEST_SYN, STATES
from swarmids.traffic.simulator.recorder import as_table

Ends = tuple[ArrayLike, ArrayLike, ArrayLike]  # source, target and port: one, or one for each flow

PROTOCOLS = ("tcp", "udp", "icmp")
TCP, UDP, ICMP = range(3)
UNANSWERED, REJECTED, ESTABLISHED, CLOSED, RESET, OTHER = range(len(STATES))
ECHO = ECHO_REQUEST["icmp"]
_ROW = np.dtype(
    [(name, "f8") for name in ("start", "duration", "packets", "bytes")]
    + [(name, "i8") for name in ("src", "src_port", "dst", "dst_port", "proto", "state")]
)


class Traffic:
    """Collects the flows of one behaviour, with the random draws that shape them."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self._parts = [np.empty(0, _ROW)]

    def between(self, low: float, high: float, count: int | None = None) -> Any:
        """Drawn evenly on a log scale, so that loud and slow are equally likely."""
        return np.exp(self.rng.uniform(np.log(low), np.log(high), count))

    def pick(self, *choices: Any) -> Any:
        return choices[self.rng.integers(len(choices))]

    def inside(self, count: int | None = None) -> Any:
        return self.rng.integers(1, 1 << 24, count) + (10 << 24)  # 10.0.0.0/8

    def outside(self, count: int | None = None) -> Any:
        return self.rng.integers(1, 1 << 22, count) + (100 << 24 | 64 << 16)  # 100.64.0.0/10

    def ports(self, count: int | None = None) -> Any:
        return self.rng.integers(1024, 65536, count)

    def steady(self, count: float, gap: float, jitter: float) -> np.ndarray:
        """Times on a timer, each gap off by up to the share `jitter`."""
        return np.cumsum(gap * (1 + jitter * self.rng.uniform(-1, 1, max(int(count), 1))))

    def scattered(self, count: float, gap: float) -> np.ndarray:
        return np.cumsum(self.rng.exponential(gap, max(int(count), 1)))

    def talk(
        self,
        start: np.ndarray,
        ends: Ends,
        size: float,
        duration: float,
        spread: float,
        proto: int = TCP,
    ) -> np.ndarray:
        """Answered flows of about `size` bytes each."""
        rows, count = self._add(start, ends, proto), len(start)
        rows["bytes"] = np.maximum(size * self.rng.lognormal(0, spread, count), 100)
        rows["duration"] = duration * self.rng.lognormal(0, spread + 0.1, count)
        overhead = self.rng.integers(4, 20) if proto == TCP else 2
        packets = overhead + rows["bytes"] // self.between(400, 1400)
        rows["packets"] = np.minimum(packets, rows["bytes"] // 48)
        rows["state"] = ESTABLISHED
        if proto == TCP:
            shares = self.rng.dirichlet([0.2, 1.5, 0.4])
            rows["state"] = ESTABLISHED + np.searchsorted(shares.cumsum(), self.rng.random(count))
        return rows

    def probe(
        self,
        start: np.ndarray,
        ends: Ends,
        proto: int = TCP,
        answered: float = 0.0,
    ) -> np.ndarray:
        """Attempts that carry next to nothing. The share `answered` finds something listening."""
        rows, count = self._add(start, ends, proto), len(start)
        refused = self.rng.random(count) < (self.pick(0, 0, 0.05, 0.5, 1) if proto == TCP else 0)
        found = self.rng.random(count) < answered
        tries = self.pick(1, 1, 1, 2, 2, 3, 5)
        accepted = self.pick(RESET, RESET, CLOSED) if proto == TCP else ESTABLISHED
        rows["state"] = np.where(found, accepted, np.where(refused, REJECTED, UNANSWERED))
        replied = self.pick(3, 4, 6) if proto == TCP else 2
        rows["packets"] = np.where(found, replied, np.where(refused, self.pick(2, 2, 4), tries))
        least, most = (40, LARGEST_SYN) if proto == TCP else (28, self.pick(90, 600))
        rows["bytes"] = rows["packets"] * int(self.between(least, most))
        waited = (tries - 1) * self.pick(1e-5, 0.1, 1, 3)
        rows["duration"] = np.where(found | refused, self.between(1e-4, 0.3), waited)
        rows["duration"] *= self.rng.lognormal(0, 0.1, count)
        return rows

    def _add(self, start: np.ndarray, ends: Ends, proto: int) -> np.ndarray:
        rows = np.zeros(len(start), _ROW)
        rows["start"], rows["proto"] = start, proto
        rows["src"], rows["dst"], rows["dst_port"] = ends
        rows["src_port"] = self.rng.integers(34000, 61000, len(start))
        if proto == ICMP:  # the port given is the message type
            rows["src_port"], rows["dst_port"] = ends[2], 0
        self._parts.append(rows)
        return rows

    def rows(self, offset: float = 0.0) -> np.ndarray:
        """The flows so far, `offset` seconds later, in the order in which they end."""
        rows = np.concatenate(self._parts, dtype=_ROW)
        rows["start"] += offset
        return rows[np.argsort(rows["start"] + rows["duration"], kind="stable")]


def as_frame(parts: Sequence[tuple[str | None, np.ndarray]]) -> pl.DataFrame:
    """Named runs of rows as connections in the order in which they end, named in `detail`."""
    rows = np.concatenate([run for _, run in parts], dtype=_ROW)
    run_of = np.repeat(np.arange(len(parts)), [len(run) for _, run in parts])
    frame = pl.DataFrame(rows).with_columns(
        pl.col("bytes").round(),
        proto=pl.Series(PROTOCOLS)[rows["proto"]],
        state=pl.Series(STATES)[rows["state"]],
        detail=pl.Series([name for name, _ in parts], dtype=pl.String)[run_of],
    )
    label = (
        pl.when(pl.col("detail") == NORMAL).then(pl.lit("Benign")).otherwise(pl.lit("Malicious"))
    )
    in_order = frame.sort(pl.col("start") + pl.col("duration"), maintain_order=True)
    return as_table("connections", in_order.with_columns(label=label).with_row_index("order"))
