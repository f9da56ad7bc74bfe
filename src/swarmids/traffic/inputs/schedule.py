"""Polls the paths, and gives the merge the files that hold something new."""

import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from swarmids.traffic.inputs.captures import CaptureFeed
from swarmids.traffic.inputs.diagnostics import Diagnostics
from swarmids.traffic.inputs.feeds import FileFeed, LogFeed, Shared
from swarmids.traffic.inputs.listing import listed
from swarmids.traffic.inputs.merge import Feed, Merge
from swarmids.traffic.inputs.open_files import OpenFiles
from swarmids.traffic.inputs.pooling import SMALL, Pool
from swarmids.traffic.inputs.preview import Preview, Previewer

# Seconds. A followed capture is read from its beginning whenever it has grown, so it must rest.
CAPTURE_AT_REST = 10.0


class Schedule:
    def __init__(
        self,
        paths: Sequence[Path],
        shared: Shared,
        diagnostics: Diagnostics,
        merge: Merge,
        follow: bool,
        in_order: bool,
    ) -> None:
        self.shared, self._paths, self._diagnostics, self._merge = shared, paths, diagnostics, merge
        self._follow, self._in_order = follow, in_order
        self._previewer, self._open_files = Previewer(shared, diagnostics.of), OpenFiles()
        self._feeds: list[FileFeed] = []  # of this poll, that have not ended
        self._present: set[str] | None = None  # the signatures that it found, until it is tidied
        self.files = [file.path for file in listed(paths, rotated=shared.growing)]
        self.rest = 0.0  # seconds to wait before the next poll, so that polling costs little

    @property
    def is_done(self) -> bool:
        return not self._feeds

    def poll(self, pipes: Mapping[int, Feed]) -> None:
        """The pipes are given by their position among the paths."""
        began, bookmarks = time.process_time(), self.shared.bookmarks
        files = listed(self._paths, rotated=self.shared.growing)
        files = self._open_files.around(files) if self._follow else files
        self.rest = min(5 * (time.process_time() - began), 2.0) if len(files) > 1000 else 0.0
        self._present = {file.signature for file in files}
        for file in files:
            if bookmark := bookmarks.at(bookmarks.finished.get(file.signature, "")):
                self._diagnostics.known(bookmark.sensor)
        found = self._previewer.of(
            [file for file in files if file.signature not in bookmarks.finished]
        )
        self._diagnostics.previewed([(each.feed.file, each.feed.stats) for each in found])
        for each in found:
            self._diagnostics.known(each.feed.bookmark.sensor if each.feed.bookmark else None)
        found = [each for each in found if not (each.feed.ended or self._is_growing(each.feed))]
        self._feeds = [each.feed for each in found]
        self._arrange(found, pipes)

    def tidy(self) -> None:
        """Once a poll's files are read, forgets those that are gone."""
        self._diagnostics.report_problems(feed.file for feed in self._feeds if feed.ended)
        self._feeds = [feed for feed in self._feeds if not feed.ended]
        if self._present is not None and not self._feeds:
            bookmarks = self.shared.bookmarks
            for bundle in self._previewer.bundles:
                bookmarks.finished.setdefault(bundle.signature, bookmarks.latest)
            if bookmarks.finished.keys() - self._present:
                bookmarks.forget_all_but(self._present)
            self._previewer.close()
            self._present = None

    def close(self) -> None:
        for feed in self._feeds:
            feed.close()
        self._open_files.close()
        self._previewer.close()

    def _is_growing(self, feed: FileFeed) -> bool:
        if self._follow and isinstance(feed, CaptureFeed) and 0 <= feed.file.age < CAPTURE_AT_REST:
            self._diagnostics.warn_once(
                f"{feed.file.name} will be read once it has stopped growing. "
                "To watch packets as they come, pipe the capture in."
            )
            return True
        return False

    def _arrange(self, found: list[Preview], pipes: Mapping[int, Feed]) -> None:
        given = {each.feed: each.feed.file.given for each in found}
        positions = given | {pipe: at for at, pipe in pipes.items()}
        feeds = sorted(positions, key=lambda feed: (positions[feed] * self._in_order, feed.clock))
        previews: dict[Feed, Preview] = {each.feed: each for each in found}
        last: dict[str, Feed] = {}  # of each queue of feeds that follow one another
        pools: dict[bytes, Pool] = {}
        heads, following = set(), []
        for feed in feeds:
            each = previews.get(feed)
            # A copy waits for its original, to go on from the bookmark where that ends.
            head = each.feed.head if each else feed.stats.name
            queue = "" if self._in_order and feed.has_connections else head
            if before := last.get(queue):
                before.followers.append(feed)
                following.append(feed)
            form = each.form if each and head not in heads else None
            if form and isinstance(feed, LogFeed) and feed.file.size < SMALL:
                # A pool's logs are read at one go, so no other may have to come between them.
                if form not in pools or (before and pools[form].feeds[-1] is not before):
                    pools[form] = Pool(form, self.shared)
                feed.pool = pools[form]
                feed.pool.feeds.append(feed)
            last[queue] = feed
            heads.add(head)
        self._merge.add(feeds, following)
