"""The site's own networks: those that the user names, or else those that the rows so far show."""

from collections.abc import Iterable, Sequence
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import Any

import numpy as np
from numba import njit

from swarmids.support.errors import InputError
from swarmids.traffic.addresses import IPV4_MAPPED
from swarmids.traffic.hashing import readonly

Network = IPv4Network | IPv6Network

PRIVATE = (
    *("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "169.254.0.0/16", "127.0.0.0/8"),
    *("fc00::/7", "fe80::/10", "::1/128"),
)
# No one host: multicast, broadcast, and the address of one that has none yet.
_GROUPS = ("224.0.0.0/3", "0.0.0.0/8", "ff00::/8", "::/128")
# Every flow that a sensor sees has one end at its site. So a public subnet (a /24 or /64) is taken
# for home once it has talked with this many outside regions (a /16 or /32 each).
_REGIONS = 4
_SUBNETS, _WAYS = 1 << 16, 4
_SUBNET, _COUNT, _FIRST_REGION = range(3)
_ELSEWHERE, _HOME, _GROUP = range(3)


def parse_networks(texts: Iterable[str]) -> list[Network]:
    networks = []
    for text in (part for given in texts for part in given.replace(",", " ").split() or [given]):
        try:
            networks.append(ip_network(text, strict=False))
        except ValueError:
            raise InputError(f"--home {text!r} is not a network such as 10.0.0.0/8.") from None
    return networks


class Home:
    def __init__(self, named: Sequence[Network] = ()) -> None:
        self.assumed = not named
        self._networks = list(named or map(ip_network, PRIVATE))
        self._ranges = np.array(
            [_range(net) for net in (*map(ip_network, _GROUPS), *self._networks)], np.uint64
        )
        self._used = np.zeros(len(self._ranges), bool)
        self._subnets = np.zeros((_SUBNETS, _FIRST_REGION + _REGIONS), np.int64)

    @property
    def networks(self) -> list[str]:
        """Those named; or the private ones that are in use, and those inferred."""
        used = self._used[len(_GROUPS) :] | (not self.assumed)
        found = self._subnets[self._subnets[:, _COUNT] >= _REGIONS, _SUBNET].astype(np.uint64)
        inferred = (
            ip_network((net << 64, 64) if net >> 40 else (net << 8 & 0xFFFFFFFF, 24))
            for net in sorted(found.tolist())
        )
        return [str(net) for net in (*np.array(self._networks, object)[used], *inferred)]

    def locate(self, addresses: np.ndarray, sequence: np.ndarray) -> dict[str, np.ndarray]:
        """`src_home`, `dst_home` and `multicast`, for the events taken in `sequence`.

        The rows of `addresses` are the high and low halves of the sources, and then of the targets.
        """
        places = np.empty((2, len(sequence)), np.uint8)
        tables = self._ranges, self._used, self._subnets
        _place(*tables, self.assumed, readonly(addresses), sequence, places)
        src, dst = places
        multicast = (src == _GROUP) | (dst == _GROUP)
        return {"src_home": src == _HOME, "dst_home": dst == _HOME, "multicast": multicast}

    def snapshot(self) -> dict[str, Any]:
        rows = np.flatnonzero(self._subnets[:, _COUNT])
        return {"rows": rows, "subnets": self._subnets[rows]}

    def restore(self, snapshot: dict[str, Any]) -> None:
        if self.assumed:
            self._subnets[snapshot["rows"]] = snapshot["subnets"]
            self._subnets[:, _COUNT] = self._subnets[:, _COUNT].clip(0, _REGIONS)  # it is an index


def _range(network: Network) -> tuple[int, int, int, int]:
    """The halves of its address, and of its mask."""
    first = int(network[0]) + IPV4_MAPPED * (network.version == 4)
    return *divmod(first, 2**64), *divmod(2**128 - network.num_addresses, 2**64)


@njit(cache=True, nogil=True)
def _place(
    ranges: np.ndarray,
    used: np.ndarray,
    subnets: np.ndarray,
    infer: bool,
    addresses: np.ndarray,
    sequence: np.ndarray,
    places: np.ndarray,
) -> None:
    groups = len(_GROUPS)
    subnet, region, rows = np.empty(2, np.int64), np.empty(2, np.int64), np.empty(2, np.int64)
    for i in sequence:
        for end in range(2):
            high, low = addresses[2 * end, i], addresses[2 * end + 1, i]
            places[end, i] = _ELSEWHERE
            for k in range(len(ranges)):
                if low & ranges[k, 3] == ranges[k, 1] and high & ranges[k, 2] == ranges[k, 0]:
                    places[end, i], used[k] = _GROUP if k < groups else _HOME, True
                    break
            if infer and places[end, i] == _ELSEWHERE:
                subnet[end] = np.int64(high) if high else np.int64(low) >> 8
                region[end] = np.int64(high) >> 32 if high else np.int64(low) >> 16
                row = rows[end] = _row_for(subnets, subnet[end])
                if subnets[row, _SUBNET] == subnet[end] and subnets[row, _COUNT] == _REGIONS:
                    places[end, i] = _HOME
        if not infer or places[0, i] != _ELSEWHERE or places[1, i] != _ELSEWHERE:
            continue
        for end in range(2):
            row = rows[end]
            if subnets[row, _COUNT] == _REGIONS:  # every way of this set holds a home subnet
                continue
            if subnets[row, _SUBNET] != subnet[end]:
                subnets[row, _SUBNET], subnets[row, _COUNT] = subnet[end], 0
            count = subnets[row, _COUNT]
            for k in range(count):
                if subnets[row, _FIRST_REGION + k] == region[1 - end]:
                    break
            else:
                subnets[row, _FIRST_REGION + count] = region[1 - end]
                subnets[row, _COUNT] += 1


@njit(inline="always")
def _row_for(subnets: np.ndarray, subnet: int) -> int:
    """The subnet's row, or else the one that it would take: that which has seen least."""
    first = ((subnet * 0x1E3779B97F4A7C15 >> 40) & (_SUBNETS // _WAYS - 1)) * _WAYS
    least = first
    for row in range(first, first + _WAYS):
        if subnets[row, _SUBNET] == subnet:
            return row
        if subnets[row, _COUNT] < subnets[least, _COUNT]:
            least = row
    return least
