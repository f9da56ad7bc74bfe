"""Parses many small logs in one go, since a call of the parser costs as much as thousands of rows.

This is done for Zeek's logs, in which each line is one event whatever the lines around it.
"""

import json
import re
from collections import deque
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import polars as pl

from swarmids.traffic.account import Account
from swarmids.traffic.events import Events
from swarmids.traffic.inputs.feeds import LogFeed, Shared
from swarmids.traffic.inputs.merge import BLOCK
from swarmids.traffic.sensors.joining import Joiner

SMALL = BLOCK // 2  # bytes of a log that is worth pooling
_HEADER = re.compile(rb"(?:#.*\n)*")
_OPENED = re.compile(rb"#open.*\n")
_KEY = re.compile(rb'"(conn_state|trans_id|established|trans_depth)"')  # one of each JSON log


def form_of(block: bytes) -> bytes | None:
    """What the logs that can be parsed together have in common."""
    if not re.search(rb"id[._]orig_h", block[:2000]):
        return None
    if block.startswith(b"{"):
        key = _KEY.search(block, 0, block.find(b"\n"))
        return key and key[0]
    return _OPENED.sub(b"", block[: _header_end(block)]) or None


def parse_together(
    blocks: Sequence[bytes], names: Sequence[str], shared: Shared
) -> list[tuple[Events, str]] | None:
    """Each block's events and header; None unless every row is good and all are of one kind."""
    bodies = [memoryview(block)[_header_end(block) : _rows_end(block)] for block in blocks]
    counts = [int(np.count_nonzero(np.frombuffer(body, np.uint8) == ord("\n"))) for body in bodies]
    account = Account("\0")
    parser = shared.parser(account, joiner=Joiner())
    events = parser.parse(b"".join([blocks[0][: _header_end(blocks[0])], *bodies]))
    kind, table = max(events.items(), key=lambda item: item[1].height)
    if account.sensor != "zeek" or not account.used == table.height == sum(counts) > 0:
        return None
    files = pl.Series(names).gather(np.repeat(np.arange(len(names)), counts))
    unnamed = pl.col("source") == account.name
    table = table.with_columns(source=pl.when(unnamed).then(files).otherwise("source"))
    header, starts = json.dumps(parser.memory()), np.cumsum([0, *counts]).tolist()
    parts = zip(starts, counts, strict=False)
    return [(Events(**{kind: table.slice(at, count)}), header) for at, count in parts]


class Pool:
    """Small logs of one form, in the order in which the merge will open them."""

    def __init__(self, form: bytes, shared: Shared) -> None:
        self.form, self.shared = form, shared
        self.feeds: deque[LogFeed] = deque()

    def parse_from(self, first: LogFeed) -> None:
        """Reads this log and the next ones, and leaves each its events."""
        feeds, blocks, size, feed = [], [], 0, first
        while True:
            if feed.source is None and not feed.ended:
                with suppress(OSError):  # it is met again when the file's turn comes
                    block = feed.fetch(SMALL)
                    size += len(block)
                    whole = feed.source and feed.source.ended and feed.place is None
                    if whole and form_of(block) == self.form:
                        feeds.append(feed)
                        blocks.append(block)
                if feed.source is None:
                    feed.close()
            if size >= BLOCK or not self.feeds:
                break
            feed = self.feeds.popleft()
        names = [feed.account.name for feed in feeds]
        if len(feeds) > 1 and (parts := parse_together(blocks, names, self.shared)):
            for feed, part in zip(feeds, parts, strict=True):
                feed.block, feed.parsed = b"", part


def _header_end(block: bytes) -> int:
    header = _HEADER.match(block)
    return header.end() if header else 0


def _rows_end(block: bytes) -> int:
    last = block.rfind(b"\n", 0, -1) + 1
    return last if block.startswith(b"#close", last) else len(block)
