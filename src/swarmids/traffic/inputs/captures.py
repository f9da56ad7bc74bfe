"""The events of a capture file, but for those that were read of it before."""

import json
from collections.abc import Iterator

from swarmids.tables.formats.files import CHUNK_BYTES
from swarmids.traffic.events import Events
from swarmids.traffic.inputs.bookmarks import Bookmark, digest, head_digest
from swarmids.traffic.inputs.feeds import FileFeed
from swarmids.traffic.inputs.ordered import OrderedEvents
from swarmids.traffic.inputs.repeats import count_repeats
from swarmids.traffic.inputs.unpacking import TAIL, Unpacked
from swarmids.traffic.sensors.capture import read_capture


class CaptureFeed(FileFeed):
    """A capture can only be read from its beginning, so its bookmark is a count of events."""

    _events: Iterator[Events] | None = None

    def read(self, size: int) -> Events:
        try:
            self._events = self._events or self._read(self.unpacked())
        except OSError as error:
            self.fail(error)
            return Events()
        return next(self._events)

    def _read(self, source: Unpacked) -> Iterator[Events]:
        head, stats = source.head, self.stats
        bookmark = Bookmark(
            head_digest(head, len(head)), len(head), digest(head[-TAIL:]), "capture"
        )
        self.bookmark = self.shared.bookmarks.at(bookmark.key)
        given, length = json.loads(self.bookmark.progress) if self.bookmark else (0, 0)
        count, used, exhausted = 0, stats.used, False

        def chunks() -> Iterator[bytes]:
            nonlocal exhausted
            yield from iter(lambda: source.read(CHUNK_BYTES), b"")
            exhausted = True

        still_open = Events()  # when the capture ends. If it grows, these come again.
        for events in read_capture(chunks(), stats):
            if exhausted:
                still_open = Events.concat([still_open, events])
                continue
            known, count = min(max(given - count, 0), len(events)), count + len(events)
            if count > given:
                self.move_bookmark(bookmark._replace(progress=json.dumps([count, length])))
            yield OrderedEvents.of(events).split(known)[1].events if known else events
        if count < given or source.offset == length:  # a copy, or a beginning, of one read before
            count_repeats(stats, stats.used - used)
            still_open = Events()
        else:
            self.move_bookmark(bookmark._replace(progress=json.dumps([count, source.offset])))
        self.end(source.problem)
        yield still_open
