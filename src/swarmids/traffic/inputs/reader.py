"""From paths to one sequence of events, for files, folders, pipes and followed logs alike.

A poll of the paths finds the files that hold something new, and the merge reads them to their ends.
Following is polling again and again. A run from cron is one poll, from the last run's snapshot.
"""

import math
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from threading import Event
from typing import Any

import numpy as np

from swarmids.tables.formats.files import name_of
from swarmids.traffic.events import Events
from swarmids.traffic.input_stats import InputStats
from swarmids.traffic.inputs.bookmarks import Bookmarks
from swarmids.traffic.inputs.diagnostics import Diagnostics
from swarmids.traffic.inputs.feeds import FileFeed, Shared
from swarmids.traffic.inputs.files import checked_paths, is_pipe
from swarmids.traffic.inputs.merge import Feed, Merge
from swarmids.traffic.inputs.ordered import OrderedEvents, numbered
from swarmids.traffic.inputs.pipes import PAUSE, PipeFeed
from swarmids.traffic.inputs.repeats import Deduplicator, count_repeats, fingerprints
from swarmids.traffic.inputs.schedule import Schedule
from swarmids.traffic.sensors.joining import Joiner

BATCH = 130_000  # events at most
# In a long run the caller's aggregates grow, and smaller batches make room for them.
_LONG_RUN, _SHARE_LATER = 2_000_000, 0.35
LAST_STEPS = 8  # that are taken after a stop, for what was written just before it
IDLE = 5.0  # seconds without a record, after which the joiner gives up what it can


class Reader:
    """Gives batches of events, to be iterated over once.

    follow: keep reading what is added to the files and folders, until `stop` is set.
    timezone, label: the zone of times that state none, and the column with the labels.
    in_order: files with connections follow one another, and are not merged by time.
    by_file: an event's `source` is its file, even where the sensor names itself.
    snapshot: what `snapshot()` gave in an earlier run.
    resumable: a later run will go on, so what is unfinished is left to it.
    share: of the usual size of a batch, for a caller that needs much memory for each event.
    jobs: above 1, each batch is prepared while the one before is in use.
    """

    def __init__(
        self,
        sources: Sequence[str | Path],
        follow: bool = False,
        timezone: Any = None,
        label: str | None = None,
        in_order: bool = False,
        snapshot: dict[str, Any] | None = None,
        resumable: bool = False,
        jobs: int = 1,
        by_file: bool = False,
        share: float = 1.0,
    ) -> None:
        paths, snapshot = checked_paths(sources, follow, rotated=resumable), snapshot or {}
        self.stop, self._by_file, self._share = Event(), by_file, share
        self._follow, self._resumable, self._jobs = follow, resumable, jobs
        self._diagnostics = Diagnostics(paths, follow, growing=follow or resumable)
        self._joiner = Joiner(snapshot.get("joiner"))
        self._repeats = Deduplicator(snapshot.get("repeats"))
        bookmarks = Bookmarks(snapshot.get("places"))
        shared = Shared(
            bookmarks, self._joiner, self._repeats, timezone, label, follow or resumable
        )
        self._pipes = {
            given: PipeFeed(path, self._diagnostics.of(name_of(path)), shared)
            for given, path in enumerate(paths)
            if is_pipe(path)
        }
        self.is_stream = follow or bool(self._pipes)
        self._merge = Merge()
        self._schedule = Schedule(paths, shared, self._diagnostics, self._merge, follow, in_order)
        self.files = self._schedule.files + [pipe.path for pipe in self._pipes.values()]
        self._order = int(np.int64(snapshot.get("order", 0)))
        self._ready = deque(map(Events.restored, snapshot.get("ready", ())))
        buffered = map(OrderedEvents.restored, snapshot.get("held", ()))
        self._merge.add(Feed(InputStats(""), ended=True, keyed=ordered) for ordered in buffered)
        self._prefetch: Future[None] | None = None
        self._begun = self._finished = False
        self._steps_left, self._last_poll, self._next_poll = LAST_STEPS, False, 0.0
        self._last_data_at: float | None = (
            None  # when a record last came, unless the joiner was flushed
        )

    @property
    def _batch(self) -> int:
        return math.ceil(BATCH * self._merge.share)

    @property
    def inputs(self) -> list[InputStats]:
        """One for each input so far. Copies while a thread is counting into them."""
        inputs = self._diagnostics.all()
        if self._prefetch is None or self._prefetch.done():
            return inputs
        return [replace(a, unused=a.unused.copy(), skipped=a.skipped.copy()) for a in inputs]

    def check(self) -> None:
        """Raises InputError if nothing, or only a small part, of the input was understood."""
        self._diagnostics.check()

    def __iter__(self) -> Iterator[Events]:
        try:
            with ThreadPoolExecutor(1) as thread:
                while self._await_prefetch() or not self._finished:
                    if not self._ready:
                        self._step()
                        continue
                    batch = self._ready.popleft()
                    if self._jobs > 1 and not self._ready and not self._finished:
                        self._prefetch = thread.submit(self._step)
                    yield batch
            self._diagnostics.report_all()
        finally:
            self._schedule.close()

    def snapshot(self) -> dict[str, Any]:
        """What lets a later run go on after the last batch that was handed out.

        Events that were read ahead of it are part of the snapshot, since a pipe cannot give them
        again. The snapshot is a copy, which further reading leaves as it is.
        """
        self._await_prefetch()
        buffered = self._merge.buffered()
        for feed in buffered:
            if isinstance(feed, FileFeed) and not feed.ended:
                feed.bookmark_clock()
        ready = [{kind: rows for kind, rows in each.items() if len(rows)} for each in self._ready]
        return {
            "order": self._order,
            "ready": [tables for tables in ready if tables],
            "held": [feed.keyed.snapshot() for feed in buffered if len(feed.keyed)],
            "joiner": self._joiner.snapshot(),
            "places": self._schedule.shared.bookmarks.snapshot(),
            "repeats": self._repeats.snapshot(),
        }

    def _await_prefetch(self) -> bool:
        """Waits for the step that was taken ahead. Gives whether a batch is ready."""
        if self._prefetch:
            prefetch, self._prefetch = self._prefetch, None
            prefetch.result()
        return bool(self._ready)

    def _step(self) -> None:
        """Reads for about a batch or, on a stream, for a moment."""
        if self._follow and not self._merge.feeds:
            self.stop.wait(min(max(self._next_poll - time.monotonic(), 0), PAUSE))
        self._merge.share = min(self._share, _SHARE_LATER if self._order > _LONG_RUN else 1)
        began, stopping = time.monotonic(), self.stop.is_set()
        due = self._follow and (began >= self._next_poll or stopping) and not self._last_poll
        if not self._begun or (due and self._schedule.is_done):
            self._schedule.poll({} if self._begun else self._pipes)
            self._begun, self._last_poll = True, stopping
            self._next_poll = began + max(PAUSE, self._schedule.rest)
        for pipe in self._pipes.values():
            pipe.stopping = stopping
        gathered = 0
        while gathered < 0.6 * self._batch and (read := self._merge.advance()):
            gathered += read[1]
            self._diagnostics.report_skipped(read[0].stats)
            if (self.is_stream or self.stop.is_set()) and time.monotonic() >= began + PAUSE:
                break
        self._merge.listen()
        self._schedule.tidy()
        self._steps_left -= stopping
        drained = not self._merge.feeds and (self._last_poll or not self._follow)
        self._finished = drained or self._steps_left <= 0
        parts = self._merge.release(everything=self._finished and not self._resumable)
        self._make_batches([*parts, (InputStats(""), OrderedEvents.of(self._flushed(gathered)))])
        if self.is_stream and not self._ready and not self._finished:
            self._ready.append(Events())

    def _flushed(self, gathered: int) -> Events:
        if self._finished and self._resumable and self._merge.feeds:
            return Events()  # the rest of each connection is in what a later run will read
        if self._finished:
            return self._joiner.flush(keep_open=self._resumable)
        if gathered or self._diagnostics.have_grown():
            self._last_data_at = time.monotonic()
        elif self._last_data_at and time.monotonic() >= self._last_data_at + IDLE:
            self._last_data_at = None
            return self._joiner.flush(keep_open=True)
        return Events()

    def _make_batches(self, parts: list[tuple[InputStats, OrderedEvents]]) -> None:
        """Puts the feeds' events in order of key, with the joiner's last, and drops repeats."""
        ordered = OrderedEvents.concat(
            ordered.named(own.name) if self._by_file else ordered for own, ordered in parts
        )
        if not len(ordered):
            return
        keyed = len(ordered) - len(parts[-1][1])
        chosen = np.append(
            np.argsort(ordered.times[:keyed], kind="stable"), np.arange(keyed, len(ordered))
        )
        hashes = np.empty(len(ordered), np.uint64)
        for i, (kind, table) in enumerate(ordered.events.items()):
            if table.height:
                hashes[ordered.kinds == i] = fingerprints(kind, table)
        seen = self._repeats.seen(hashes[chosen])
        if seen.any():
            ends = np.cumsum([len(ordered) for _, ordered in parts])
            counts = np.bincount(ends.searchsorted(chosen[seen], "right"), minlength=len(parts))
            for (stats, _), count in zip(parts, counts.tolist(), strict=True):
                count_repeats(stats, count)
            chosen = chosen[~seen]
        count = math.ceil(len(chosen) / self._batch)
        for part in np.array_split(chosen, count) if count else ():
            self._ready.append(numbered(ordered, part, self._order))
            self._order += len(part)
