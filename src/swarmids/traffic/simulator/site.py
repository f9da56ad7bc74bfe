"""A simulated site on one day: its addresses, who is at work, and its timers."""

import zlib
from ipaddress import IPv4Address
from typing import Any

import numpy as np

from swarmids.traffic.simulator.recorder import Recorder

HOUR, DAY = 3600, 86_400
FIRST_DAY = 1_767_571_200  # Monday 5 January 2026, 00:00 UTC
DOMAIN = "corp.office.example"
_MOST_HOSTS = 50_000


def address(text: str) -> int:
    return int(IPv4Address(text))


CONTROLLERS = address("10.0.0.2") + np.arange(2)  # they are the site's resolvers too
FILE_SERVERS = address("10.0.0.20") + np.arange(2)
MAIL, PROXY, MONITOR, MANAGER, BACKUP, PRINT, INTRANET, DATABASE = (
    address("10.0.0.30") + n for n in range(8)
)
LINUX_SERVERS = address("10.0.0.50") + np.arange(4)
RETIRED = address("10.0.0.99")  # switched off, though some clients still try it
WEB = address("10.0.3.10")  # the firewall forwards the public address to it
WINDOWS_SERVERS = np.array(
    [*CONTROLLERS, *FILE_SERVERS, MANAGER, BACKUP, PRINT, INTRANET, DATABASE]
)
SERVERS = np.array([*WINDOWS_SERVERS, *LINUX_SERVERS, MAIL, PROXY, MONITOR, WEB])
# The outside world is the range set aside for benchmarks, half of it with names and half without.
_NAMED, _UNNAMED = address("198.18.0.0"), address("198.19.0.0")
FORWARDERS = _UNNAMED + np.array([53, 54])


def controller_of(hosts: Any) -> Any:
    """The domain controller, and so the resolver, that each host uses."""
    return CONTROLLERS[hosts % len(CONTROLLERS)]


class Site(Recorder):
    """Times are seconds from midnight, and addresses are numbers.

    `fixed` draws what stays the same from day to day, so no draw from it may depend on the day.
    `rng` draws the rest.
    """

    def __init__(self, hosts: int = 500, day: int = 0, seed: int = 0, hours: float = 24) -> None:
        if not (len(SERVERS) + 8 <= hosts <= _MOST_HOSTS and 0 < hours <= 24 and day >= 0):
            raise ValueError(
                f"An office has {len(SERVERS) + 8} to {_MOST_HOSTS} hosts, and is simulated for "
                "up to 24 hours of a day from 0 on."
            )
        super().__init__(np.random.default_rng(seed), FIRST_DAY + day * DAY, hours * HOUR)
        self.day, self.seed = day, seed
        self.begin("site")
        self.printers = address("10.0.2.10") + np.arange(min(hosts // 40 + 1, 200))
        count = hosts - len(SERVERS) - len(self.printers)
        self.workstations = (
            address("10.1.0.10") + np.arange(count) // 200 * 256 + np.arange(count) % 200
        )
        # Of every three workstations, the first is a desktop that stays on; the rest are laptops.
        self.desktops = self.workstations[::3]
        self.admins = self.workstations[1 : 2 + count // 150]
        self.proxied = self.workstations[5::12]  # their web traffic goes through the proxy
        present = self.rng.random(count) < (0.85 if day % 7 < 5 else 0.04)
        arrival = (self.fixed.normal(8.5, 0.7, count) + self.rng.normal(0, 0.3, count)) * HOUR
        stay = self.rng.normal(8.5, 1, count).clip(2, 11) * HOUR
        self._at_work = arrival, arrival + stay * present

    def begin(self, behaviour: str) -> None:
        """Give a behaviour random numbers of its own, so that it does not disturb another's."""
        key = zlib.crc32(behaviour.encode())
        self.fixed = np.random.default_rng([self.seed, key, 0])
        self.rng = np.random.default_rng([self.seed, key, 1 + self.day])

    def some(self, share: float) -> np.ndarray:
        """The same few workstations every day, and at least one."""
        count = max(round(share * len(self.workstations)), 1)
        return self.fixed.choice(self.workstations, count, replace=False)

    def named(self, count: int | None = None) -> Any:
        """The addresses of outside servers, each with room for a pool of 16 after it."""
        return _NAMED + self.fixed.integers(256, 65_500, count)

    def unnamed(self, count: int | None = None) -> Any:
        return _UNNAMED + self.fixed.integers(256, 65_500, count)

    def strangers(self, count: int) -> np.ndarray:
        """Outside addresses that are new each day."""
        return _UNNAMED + self.rng.integers(256, 65_500, count)

    def at_work(self, hosts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """When each workstation's user comes and goes: at the same moment, on a day off."""
        index = np.searchsorted(self.workstations, hosts)
        return self._at_work[0][index], self._at_work[1][index]

    def awake(self, hosts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """When each host joins the network, and when it leaves."""
        laptop = np.isin(hosts, self.workstations) & ~np.isin(hosts, self.desktops)
        first, last = np.ones(len(hosts)), np.full(len(hosts), float(DAY))
        first[laptop], last[laptop] = self.at_work(hosts[laptop])
        return first, last

    def timer(
        self, hosts: Any, period: float, jitter: float = 0.0
    ) -> tuple[np.ndarray, np.ndarray]:
        """The times and hosts of a timer that ticks while each host is awake."""
        hosts = np.atleast_1d(hosts)
        first, last = self.awake(hosts)
        phase = self.fixed.uniform(0, period, len(hosts))
        first = first + (phase - self.opening - first) % period
        start, index = self.ticks(first, last, period, jitter)
        return start, hosts[index]

    def ticks(
        self, first: np.ndarray, last: np.ndarray, period: Any, jitter: Any = 0.0
    ) -> tuple[np.ndarray, np.ndarray]:
        """The times of several timers, and which each belongs to. Gaps vary by up to `jitter`."""
        last = np.minimum(last, self.seconds)
        period, jitter = (np.broadcast_to(value, len(first)) for value in (period, jitter))
        counts = (np.maximum(last - first, 0) / period * (1 + jitter / 2) + 2).astype(int)
        index = np.repeat(np.arange(len(first)), counts)
        gaps = period[index] * (1 + jitter[index] * self.rng.uniform(-1, 1, len(index)))
        elapsed = gaps.cumsum() - gaps
        start = first[index] + elapsed - elapsed[counts.cumsum() - counts][index]
        start += self.rng.exponential(0.01, len(start))  # no timer is served at once
        return start[start < last[index]], index[start < last[index]]

    def now_and_then(self, hosts: np.ndarray, per_day: Any) -> tuple[np.ndarray, np.ndarray]:
        """The times and hosts of what users do at random moments of their working day."""
        first, last = self.at_work(hosts)
        counts = self.rng.poisson(per_day * (last - first) / (8 * HOUR))
        index = np.repeat(np.arange(len(hosts)), counts)
        return self.rng.uniform(first[index], last[index]), hosts[index]

    def all_day(
        self, hosts: np.ndarray, breaks: float
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The starts, hosts and durations of connections that are opened again when they break."""
        first, last = self.awake(hosts)
        counts = (1 + self.rng.poisson(breaks, len(hosts))) * (last > first)
        index = np.repeat(np.arange(len(hosts)), counts)
        opens = np.diff(index, prepend=-1) > 0
        start = np.where(opens, first[index], self.rng.uniform(first[index], last[index]))
        start = start[np.lexsort((start, index))]
        end = np.where(np.roll(opens, -1), last[index], np.roll(start, -1))
        pause = self.rng.uniform(1, 30, len(start))
        return start + pause, hosts[index], np.maximum(end - start - pause, 1)
