"""Adds to each event the columns that the analyzers share."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from swarmids.traffic.aggregates import Table
from swarmids.traffic.context.clock import Clock
from swarmids.traffic.context.domains import with_domains
from swarmids.traffic.context.home import Home, Network
from swarmids.traffic.context.names import Names
from swarmids.traffic.context.servers import Servers
from swarmids.traffic.context.services import with_services
from swarmids.traffic.events import Events
from swarmids.traffic.hashing import combined, small

_HOST_BITS = 24
_PARTS = ("clock", "home", "names", "servers")


class Site:
    """What is known of the watched network.

    Every event gains `now`, `clock`, `src_id`, `dst_id`, `session` and its ends' places. DNS, TLS
    and HTTP gain their domains, and connections their kind of service and their server's name.
    """

    def __init__(self, home: Sequence[Network] = ()) -> None:
        self.clock, self.home, self.names = Clock(), Home(home), Names()
        self.servers = Servers()
        self._hosts = np.zeros(1 << _HOST_BITS, bool)

    @property
    def hosts(self) -> int:
        """The addresses seen in this run, by linear counting: exact up to about a thousand."""
        size, taken = len(self._hosts), np.count_nonzero(self._hosts)
        return round(-size * np.log1p(-min(taken, size - 1) / size))

    @property
    def tables(self) -> dict[str, Table]:
        return {"home": self.home.table, **self.names.tables, **self.servers.tables}

    def described(self, events: Events) -> Events:
        tables = {kind: self._identified(table) for kind, table in self._timed(events).items()}
        # Connections that are still open come with the others, so that both keep their order.
        flows = tables["connections"].with_columns(ongoing=False)
        if len(tables["ongoing"]):
            flows = pl.concat([flows, tables["ongoing"].with_columns(ongoing=True)]).sort("order")
        flows = with_services(self.home.placed(flows, learn=True))
        dns, tls, http = (with_domains(tables[kind]) for kind in ("dns", "tls", "http"))
        flows = self.names.named(flows, dns, tls, http)
        flows, dns = self.servers.compared(flows, self.home.placed(dns, learn=False))
        if len(tables["ongoing"]):
            return Events(flows.filter(~pl.col("ongoing")), flows.filter("ongoing"), dns, tls, http)
        return Events(flows, flows.clear(), dns, tls, http)

    def memory(self) -> dict[str, Any]:
        return {name: getattr(self, name).memory() for name in _PARTS}

    def restore(self, memory: dict[str, Any]) -> None:
        for name in _PARTS:
            getattr(self, name).restore(memory[name])

    def _timed(self, events: Events) -> Events:
        tables = dict(events.items())
        order, start = (
            np.concatenate([table[name].to_numpy() for table in tables.values()])
            for name in ("order", "start")
        )
        end = start.copy()
        lasting = pl.concat([events.connections["duration"], events.ongoing["duration"]])
        end[: len(lasting)] += lasting.fill_null(0).to_numpy()
        sequence = np.argsort(order, kind="stable")
        times = np.empty((2, len(order)))
        times[:, sequence] = self.clock.read(start[sequence], end[sequence])
        at = 0
        for kind, table in tables.items():
            part = slice(at, at := at + len(table))
            tables[kind] = table.with_columns(
                now=times[0, part], clock=times[1, part], end=end[part]
            )
        return replace(events, **tables)

    def _identified(self, table: pl.DataFrame) -> pl.DataFrame:
        src, dst = (
            small(combined(table[f"{end}_high"].to_numpy(), table[f"{end}_low"].to_numpy()))
            for end in ("src", "dst")
        )
        for ids in (src, dst):
            self._hosts[ids.view(np.int64) & (len(self._hosts) - 1)] = True
        ports = table["src_port"].to_numpy().astype(np.int64) << 16 | table["dst_port"].to_numpy()
        return table.with_columns(src_id=src, dst_id=dst, session=combined(src, dst, ports))
