"""Adds to each event the columns that the analyzers share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from swarmids.traffic.aggregates import Aggregator
from swarmids.traffic.context.clock import Clock
from swarmids.traffic.context.domains import with_domains
from swarmids.traffic.context.home import Home, Network
from swarmids.traffic.context.names import Names
from swarmids.traffic.context.recent import RecentEvents
from swarmids.traffic.context.servers import Servers
from swarmids.traffic.context.services import with_services
from swarmids.traffic.events import Events
from swarmids.traffic.hashing import combined, small

_HOST_BITS = 24
_PARTS = ("clock", "home", "names", "servers", "recent")
_HALVES = ("src_high", "src_low", "dst_high", "dst_low")


class Enricher:
    """Holds what is known of the monitored network.

    Every event gains `end`, `now`, `clock`, `src_id`, `dst_id`, `session` and which ends are home.
    DNS, TLS and HTTP gain their domains, and connections their kind of service and their server.
    """

    def __init__(self, home: Sequence[Network] = ()) -> None:
        self.clock, self.home, self.names = Clock(), Home(home), Names()
        self.servers, self.recent = Servers(), RecentEvents(self.names)
        self._hosts = np.zeros(1 << _HOST_BITS, bool)

    @property
    def hosts(self) -> int:
        """The addresses seen in this run, by linear counting: exact up to about a thousand."""
        size, taken = len(self._hosts), int(np.count_nonzero(self._hosts))
        return round(-size * np.log1p(-min(taken, size - 1) / size))

    @property
    def aggregators(self) -> dict[str, Aggregator]:
        return self.names.aggregators | self.servers.aggregators

    def enrich(self, events: Events) -> Events:
        tables = self._with_common_columns(events)
        # Connections that are still open come with the others, so that both keep their order.
        flows = tables["connections"].with_columns(ongoing=False)
        if len(tables["ongoing"]):
            flows = pl.concat([flows, tables["ongoing"].with_columns(ongoing=True)]).sort("order")
        dns, tls, http = (with_domains(tables[kind]) for kind in ("dns", "tls", "http"))
        flows = self.names.with_name_ids(with_services(flows), dns, tls, http)
        flows, dns = self.servers.with_prevalence(flows, dns)
        # Polars would copy columns whose chunks differ, anew for each expression.
        flows, dns = flows.rechunk(), dns.rechunk()
        self.recent.add(connections=flows, dns=dns)
        if len(tables["ongoing"]):
            return Events(flows.filter(~pl.col("ongoing")), flows.filter("ongoing"), dns, tls, http)
        return Events(flows, flows.clear(), dns, tls, http)

    def snapshot(self) -> dict[str, Any]:
        return {name: getattr(self, name).snapshot() for name in _PARTS}

    def restore(self, snapshot: dict[str, Any]) -> None:
        for name in _PARTS:
            getattr(self, name).restore(snapshot[name])

    def _with_common_columns(self, events: Events) -> dict[str, pl.DataFrame]:
        """Each kind's table with what does not depend on the kind: its time, ids and home flags."""
        tables = {kind: table.rechunk() for kind, table in events.items()}

        def joined(name: str) -> np.ndarray:
            return np.concatenate([table[name].to_numpy() for table in tables.values()])

        start, sequence = joined("start"), np.argsort(joined("order"), kind="stable")
        end = start.copy()
        lasting = pl.concat([events.connections["duration"], events.ongoing["duration"]])
        end[: len(lasting)] += lasting.fill_null(0).to_numpy()
        addresses = np.stack([joined(name) for name in _HALVES])
        src, dst = small(combined(*addresses[:2])), small(combined(*addresses[2:]))
        for ids in (src, dst):
            self._hosts[ids.view(np.int64) & (len(self._hosts) - 1)] = True
        ports = joined("src_port").astype(np.int64) << 16 | joined("dst_port")
        added = pl.DataFrame(
            {"end": end, "src_id": src, "dst_id": dst, "session": combined(src, dst, ports)}
            | self.clock.read(start, end, sequence)
            | self.home.locate(addresses, sequence)
        )
        at = 0
        for kind, table in tables.items():
            tables[kind] = table.hstack(added[at : (at := at + len(table))])
        return tables
