"""The site's own networks: those that the user names, or else those that the rows so far show."""

from collections.abc import Iterable, Sequence
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import Any

import numpy as np
import polars as pl

from swarmids.support.errors import InputError
from swarmids.traffic.aggregates import Aggregate, Distinct, Table

Network = IPv4Network | IPv6Network

PRIVATE = tuple(
    map(
        ip_network,
        (
            *("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "169.254.0.0/16", "127.0.0.0/8"),
            *("fc00::/7", "fe80::/10", "::1/128"),
        ),
    )
)
_GROUPS = tuple(map(ip_network, ("224.0.0.0/3", "0.0.0.0/8", "ff00::/8", "::/128")))
_MAPPED = 0xFFFF << 32
# A sensor sees its site talk with all the world, and the world only with its site.
_FEWEST_REGIONS = 4
_MOST_INFERRED = 1024
_REGIONS = Aggregate(by=("subnet",), how={"regions": Distinct("region")}, room=1 << 16)

_c = pl.col


def parse_networks(texts: Iterable[str]) -> list[Network]:
    networks = []
    for text in (part for given in texts for part in given.replace(",", " ").split() or [given]):
        try:
            networks.append(ip_network(text, strict=False))
        except ValueError:
            raise InputError(f"--home {text!r} is not a network such as 10.0.0.0/8.") from None
    return networks


def within(end: str, networks: Iterable[Network]) -> pl.Expr:
    """Whether the address at this end, `src` or `dst`, lies in one of the networks."""
    high, low, tests = _c(f"{end}_high"), _c(f"{end}_low"), [pl.lit(False)]
    for network in networks:
        first, last = (int(network[i]) + _MAPPED * (network.version == 4) for i in (0, -1))
        if first >> 64 == last >> 64 and network.num_addresses < 1 << 64:
            tests.append((high == _u64(first >> 64)) & low.is_between(_u64(first), _u64(last)))
        else:
            tests.append(high.is_between(_u64(first >> 64), _u64(last >> 64)))
    return pl.any_horizontal(tests)


def subnet(end: str) -> pl.Expr:
    """A number for the /24 or /64 of this end."""
    return pl.when(_c(f"{end}_high") == 0).then(_c(f"{end}_low") // 256).otherwise(f"{end}_high")


def _region(end: str) -> pl.Expr:
    """A number for the /16 or /32 of this end."""
    high = _c(f"{end}_high")
    return pl.when(high == 0).then(_c(f"{end}_low") // 2**16 % 2**16).otherwise(high // 2**32)


def _u64(number: int) -> pl.Expr:
    return pl.lit(number % 2**64, pl.UInt64)


class Home:
    def __init__(self, named: Sequence[Network] = ()) -> None:
        self.assumed = not named
        self._networks = tuple(named or PRIVATE)
        self._shown = set(named)  # of the private ranges, only those in use are worth telling
        self._inferred: dict[int, int] = {}  # each subnet, and the event from which it counts
        self.table = Table(_REGIONS)
        # To or from no one host: multicast, broadcast and the address of one that has none yet.
        self._facts = {
            "src_home": within("src", self._networks),
            "dst_home": within("dst", self._networks),
            "multicast": within("dst", _GROUPS) | within("src", _GROUPS),
        }

    @property
    def networks(self) -> list[str]:
        inferred = (
            ip_network((net << 64, 64) if net >> 40 else ((net << 8) - _MAPPED, 24))
            for net in self._inferred
            if net >> 40 or net << 8 >= _MAPPED
        )
        return [*(str(net) for net in self._networks if net in self._shown), *map(str, inferred)]

    def placed(self, events: pl.DataFrame, *, learn: bool) -> pl.DataFrame:
        """The events with `src_home`, `dst_home` and `multicast`."""
        events = events.lazy().with_columns(**self._facts).collect()
        if not self.assumed:
            return events
        self._note_private(events)
        if learn:
            self._learn(events)
        if not self._inferred:
            return events
        nets = pl.Series(list(self._inferred), dtype=pl.UInt64)
        since = list(self._inferred.values())
        return events.with_columns(
            _c(f"{end}_home")
            | (_c("order") >= subnet(end).replace_strict(nets, since, default=2**62))
            for end in ("src", "dst")
        )

    def memory(self) -> dict[str, Any]:
        return {"inferred": list(self._inferred.items()), "table": self.table.memory()}

    def restore(self, memory: dict[str, Any]) -> None:
        self._inferred = {int(net): int(since) for net, since in memory["inferred"]}
        self.table.restore(memory["table"])

    def _note_private(self, events: pl.DataFrame) -> None:
        for end in ("src", "dst"):
            ours = events.select(f"{end}_high", f"{end}_low").filter(events[f"{end}_home"])
            if len(ours) and (unseen := [net for net in self._networks if net not in self._shown]):
                seen = ours.select(within(end, [net]).any().alias(str(net)) for net in unseen)
                self._shown.update(net for net in unseen if seen[str(net)].item())

    def _learn(self, events: pl.DataFrame) -> None:
        public = (
            events.lazy()
            .filter(~(_c("src_home") | _c("dst_home") | _c("multicast")))
            .select(
                "order",
                "clock",
                **{f"{end}_subnet": subnet(end) for end in ("src", "dst")},
                **{f"{end}_region": _region(end) for end in ("src", "dst")},
            )
            .collect()
        )
        if public.is_empty():
            return
        # Each row counts for both of its ends, one after the other.
        pairs = {
            "order": ("order", "order"),
            "clock": ("clock", "clock"),
            "subnet": ("src_subnet", "dst_subnet"),
            "region": ("dst_region", "src_region"),
        }
        ends = self.table.add(
            pl.DataFrame(
                {
                    name: np.column_stack([public[part].to_numpy() for part in parts]).ravel()
                    for name, parts in pairs.items()
                }
            )
        )
        own = ends["regions"].to_numpy()
        other = own.reshape(-1, 2)[:, ::-1].ravel()
        ours = ends.select("subnet", "order").filter((own >= _FEWEST_REGIONS) & (own > 2 * other))
        for net, order in ours.unique("subnet", keep="first", maintain_order=True).iter_rows():
            if len(self._inferred) < _MOST_INFERRED:
                self._inferred.setdefault(net, order)
