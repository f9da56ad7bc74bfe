"""Merges logs by time, each in its own order of rows.

Rows are not sorted by their start, since sensors write a flow when it ends. So each row gets a
sort key: the time that its log had reached by then. Keys never fall and depend on the log's content
alone, and the merge hands out the rows in order of key.
"""

import heapq
import math
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, field

import numpy as np

from swarmids.traffic.events import Events
from swarmids.traffic.input_stats import InputStats
from swarmids.traffic.inputs.ordered import NOTHING, OrderedEvents

NEVER = float("inf")
LAG = 5.0  # seconds by which connections wait, so that the names they use come first
AGREEING = 8  # successive rows that it takes to move a log's time on by more than TRUSTED
TRUSTED = 600.0  # seconds
FIRST_ROWS = 32
BLOCK, SMALLEST_BLOCK, ALL_BLOCKS = 12 << 20, 1 << 18, 20 << 20  # bytes read at a time


def sort_keys(starts: np.ndarray, clock: float) -> np.ndarray:
    """The greatest start so far, but for those far ahead of the rows that follow them."""
    least, reach = starts.copy(), 1
    while reach < AGREEING:
        least[:-reach] = np.minimum(least[:-reach], least[reach:])
        reach *= 2
    keys = np.where(starts <= least + TRUSTED, starts, least)
    return np.maximum(np.maximum.accumulate(keys), clock)


def opening_time(first: Events) -> float:
    """The time at which a log that has these first events joins the merge."""
    starts = OrderedEvents.of(first).times[:FIRST_ROWS]
    if not first.connections.height:
        return float(starts.min()) if len(starts) else -NEVER
    # The first rows may be of flows that began long before the log did. They must not come
    # before the last rows of the log that this one follows.
    connections = first.connections
    ends = connections["start"].to_numpy() + np.nan_to_num(connections["duration"].to_numpy())
    begun = ends[:FIRST_ROWS].min()
    return float(starts.max(initial=min(begun, starts.max()), where=starts <= begun + TRUSTED))


@dataclass(eq=False)
class Feed:
    """One input's events, as the merge sees them."""

    stats: InputStats
    clock: float = -NEVER  # no row that is still to come has a lower key, less the lag
    has_connections: bool = False
    ended: bool = False
    quiet: bool = False  # it has nothing for now, and must not hold back the others
    followers: list["Feed"] = field(default_factory=list)  # they begin when this has ended
    pooled_with: list["Feed"] = field(
        default_factory=list
    )  # they were parsed with it, and are read now
    rank: int = 0  # settles ties
    keyed: OrderedEvents = NOTHING
    unkeyed: OrderedEvents = NOTHING  # the last rows read, whose keys depend on those that follow

    def read(self, size: int) -> Events:
        """The events of about that many more bytes."""
        raise NotImplementedError

    def close(self) -> None:
        """Let go of the file."""

    @property
    def lag(self) -> float:
        return LAG * self.has_connections

    @property
    def position(self) -> tuple[float, int]:
        return self.clock + self.lag, self.rank

    def add(self, events: Events, last: bool) -> None:
        ordered = OrderedEvents.concat([self.unkeyed, OrderedEvents.of(events)])
        ready, self.unkeyed = ordered.split(
            len(ordered) if last else max(len(ordered) - AGREEING + 1, 0)
        )
        if len(ready):
            keys = sort_keys(ordered.times, self.clock)[: len(ready)]
            self.clock = float(keys[-1])
            self.keyed = OrderedEvents.concat(
                [self.keyed, OrderedEvents(ready.events, ready.kinds, keys + self.lag)]
            )


class Merge:
    """Opens a feed only when its time comes, and reads only the one that is furthest behind."""

    def __init__(self) -> None:
        self.share = 1.0  # of the usual number of bytes that are read at a time
        self.reading: list[Feed] = []
        self._waiting: list[tuple[tuple[float, int], Feed]] = []
        self._draining: list[Feed] = []  # they have ended, and some of their rows are still here
        self._ranks = 0

    @property
    def feeds(self) -> list[Feed]:
        """Those that have not ended, but for followers."""
        return self.reading + [feed for _, feed in self._waiting]

    def add(self, feeds: Iterable[Feed], following: Iterable[Feed] = ()) -> None:
        """Takes the feeds in order of rank. Some of them are followers of others."""
        later = set(following)
        for feed in feeds:
            feed.rank, self._ranks = self._ranks, self._ranks + 1
            if feed.ended:
                self._draining.append(feed)
            elif feed not in later:
                heapq.heappush(self._waiting, (feed.position, feed))

    def advance(self) -> tuple[Feed, int] | None:
        """Reads a block of the feed that is furthest behind. Gives it, and the events read."""
        feed = self._furthest_behind()
        if feed is None:
            return None
        if self._waiting and feed is self._waiting[0][1]:
            self.reading.append(heapq.heappop(self._waiting)[1])
        count, pooled_with, feed.pooled_with = self._read(feed), feed.pooled_with, []
        for other in pooled_with:
            self.reading.append(other)
            count += self._read(other)
        if pooled_with:
            self._waiting = [(position, each) for position, each in self._waiting if not each.ended]
            heapq.heapify(self._waiting)
        return feed, count

    def listen(self) -> None:
        """Asks the quiet feeds whether they have more."""
        for feed in [feed for feed in self.reading if feed.quiet]:
            self._read(feed)

    def _read(self, feed: Feed) -> int:
        block = min(max(ALL_BLOCKS // len(self.reading), SMALLEST_BLOCK), BLOCK)
        events = feed.read(math.ceil(block * self.share))
        # Keys decide nothing where there is no other feed, so then no row need wait for its key.
        alone = len(self.reading) == 1 and not (self._waiting or self._draining or feed.followers)
        feed.add(events, last=feed.ended or feed.quiet or alone)
        if feed.ended:
            self.reading.remove(feed)
            self._draining.append(feed)
            for follower in feed.followers:
                follower.clock = max(follower.clock, feed.clock + feed.lag - follower.lag)
                heapq.heappush(self._waiting, (follower.position, follower))
            feed.followers = []
        return len(events)

    def buffered(self) -> list[Feed]:
        """By rank, copies of the feeds that have begun, as if no more rows were to come."""
        copies = [copy(feed) for feed in sorted(self._draining + self.reading, key=_rank)]
        for feed in copies:
            feed.add(NOTHING.events, last=True)
        return copies

    def release(self, everything: bool = False) -> list[tuple[InputStats, OrderedEvents]]:
        """By rank, the rows that no row still to be read can come before."""
        back = None if everything else self._furthest_behind()
        limit, rank = back.position if back else (NEVER, self._ranks)
        released = []
        for feed in (
            self.buffered() if everything else sorted(self._draining + self.reading, key=_rank)
        ):
            count = feed.keyed.times.searchsorted(limit, "right" if feed.rank <= rank else "left")
            ordered, feed.keyed = feed.keyed.split(int(count))
            if len(ordered):
                released.append((feed.stats, ordered))
        self._draining = [feed for feed in self._draining if len(feed.keyed)]
        return released

    def _furthest_behind(self) -> Feed | None:
        feeds = [feed for feed in self.reading if not feed.quiet]
        feeds += [feed for _, feed in self._waiting[:1]]
        return min(feeds, key=lambda feed: feed.position, default=None)


def _rank(feed: Feed) -> int:
    return feed.rank
