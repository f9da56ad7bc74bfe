"""Reads the first lines of each file: whether it is a log, and when the merge is to open it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from swarmids.support.archive import MANIFEST
from swarmids.support.errors import InputError
from swarmids.support.own_files import is_own_file
from swarmids.tables.formats.files import contents, has_members
from swarmids.traffic.events import Events
from swarmids.traffic.input_stats import InputStats
from swarmids.traffic.inputs.bookmarks import digest
from swarmids.traffic.inputs.captures import CaptureFeed
from swarmids.traffic.inputs.diagnostics import not_a_log
from swarmids.traffic.inputs.feeds import FileFeed, LogFeed, Shared, header_of
from swarmids.traffic.inputs.files import begins_as_traffic
from swarmids.traffic.inputs.listing import InputFile
from swarmids.traffic.inputs.merge import FIRST_ROWS, opening_time
from swarmids.traffic.inputs.pooling import PooledLogs, form_of
from swarmids.traffic.inputs.splitting import first_lines
from swarmids.traffic.inputs.unpacking import HEAD
from swarmids.traffic.sensors.capture import is_capture, read_capture
from swarmids.traffic.sensors.joining import Joiner

FIRST_LINES = FIRST_ROWS + 16  # with room for a header
_AT_ONCE = 500  # files whose first lines are held
_OWN_ALERT = re.compile(rb'"(incident|swarmids)": ?\{|"vendor_name": ?"swarmids"')
_NAME_LOGS = re.compile("dns|ssl|tls|http")
# Zeek's bulkier logs of other things. One that has such a name and begins so is not read on.
_OTHER_LOGS = re.compile(
    "analyzer|dce_rpc|dhcp|dpd|files|kerberos|ldap(_search)?|notice|ntlm|ntp|ocsp|quic|rdp|sip"
    "|smb_(files|mapping)|smtp|snmp|software|ssh|syslog|tunnel|weird|x509"
)


@dataclass
class Preview:
    feed: FileFeed
    lines: bytes = b""
    form: bytes | None = None  # if it can be pooled


class Previewer:
    def __init__(self, shared: Shared, stats_of: Callable[[str], InputStats]) -> None:
        self.shared, self._stats_of = shared, stats_of
        self.bundles: list[
            InputFile
        ] = []  # zip and tar files, whose members lie in the scratch folder
        self._scratch: TemporaryDirectory[str] | None = None
        self._members = 0

    def close(self) -> None:
        if self._scratch:
            self._scratch.cleanup()
        self._scratch, self.bundles = None, []

    def of(self, files: list[InputFile]) -> list[Preview]:
        """A feed for each file that is not our own. Those with nothing to be read have ended."""
        found, unknown = [], []
        for at in range(0, len(files), _AT_ONCE):
            some = [each for file in files[at : at + _AT_ONCE] for each in self._opened(file)]
            unknown += [each for each in self._unpooled(some) if not self._recognised(each)]
            found += some
        for each in unknown:  # last, since any other file may have the header that this one lacks
            self._retry(each)
        return found

    def _opened(self, file: InputFile) -> Iterator[Preview]:
        feed: FileFeed = LogFeed(file, InputStats(file.name), self.shared)
        assert isinstance(feed, LogFeed)
        try:
            if file.error:
                raise file.error
            source = feed.unpacked()
            head = source.head
            if not file.named and _is_our_own(head, file.path):
                feed.end()
                return
            if has_members(head):
                yield from self._members_of(feed)
                return
            feed.stats = self._stats_of(file.name)
            feed.stats.problem = ""
            if is_capture(head):
                feed.close()
                feed = CaptureFeed(file, feed.stats, self.shared)
                feed.head = digest(head)
                feed.stats.sensor, feed.has_connections = "capture", True
                first = Events.concat(read_capture([head], InputStats(file.name)))
                feed.clock = opening_time(Events(tls=first.connections))
                yield Preview(feed)
                return
            source, _ = feed.resume(source)
            lines = first_lines(source, FIRST_LINES)
            if not lines and source.ended and (self.shared.growing or not feed.bookmark):
                feed.end(source.problem)
            form = None if feed.bookmark else form_of(lines, file.series)
            yield Preview(feed, lines, form)
        except OSError as error:
            feed.stats = self._stats_of(file.name)
            feed.fail(error)
            yield Preview(feed)
        finally:
            feed.close()

    def _members_of(self, feed: FileFeed) -> Iterator[Preview]:
        """Members are copied out, since the merge reads several of them side by side."""
        bundle = feed.file
        self._scratch = self._scratch or TemporaryDirectory(prefix="swarmids-")
        self.bundles.append(bundle)
        try:
            for content in contents(bundle.path, bundle.name):
                if not begins_as_traffic(content.start):
                    stats = self._stats_of(content.name)
                    stats.problem = not_a_log(content.name) if content.start else ""
                    member = replace(bundle, name=content.name, named=False)
                    other = LogFeed(member, stats, self.shared)
                    other.ended = True
                    yield Preview(other)
                    continue
                self._members += 1
                path = Path(self._scratch.name, str(self._members), Path(content.name).name)
                path.parent.mkdir()
                with path.open("wb") as copy:
                    copy.writelines(content.chunks)
                status = path.stat()
                yield from self._opened(InputFile(path, content.name, status, bundle.given))
        except InputError as error:
            feed.stats = self._stats_of(bundle.name)
            feed.end(str(error))
            yield Preview(feed)

    def _unpooled(self, previews: Iterable[Preview]) -> Iterator[Preview]:
        """Deals with those that can be parsed together, and gives the others."""
        by_form = defaultdict(list)
        for each in previews:
            if isinstance(each.feed, LogFeed) and not each.feed.ended:
                by_form[each.form].append(each)
        for form, group in by_form.items():
            if form is None or len(group) == 1:
                yield from group
                continue
            names = [each.feed.file.name for each in group]
            pooled = PooledLogs([each.lines for each in group], names, self.shared)
            for each, events in zip(group, pooled.unjoined(), strict=True):
                if len(events):
                    self._accept(each, events, pooled.stats.sensor, pooled.header)
                elif _is_other_log(each.feed.file, pooled.stats):
                    each.feed.stats.sensor = pooled.stats.sensor
                    rows = each.lines.count(b"\n") - (b"\n" + each.lines).count(b"\n#")
                    each.feed.stats.unused[next(iter(pooled.stats.unused))] += rows
                    each.feed.end()
                else:
                    yield each

    def _recognised(self, each: Preview) -> bool:
        feed = each.feed
        assert isinstance(feed, LogFeed)
        events, trial, header = self._trial(each, feed.header)
        if feed.bookmark is None and (trial.sensor is None or not trial.understood):
            return False
        self._accept(each, events, trial.sensor, header)
        if _is_other_log(feed.file, trial):
            feed.stats.unused.update(trial.unused)
            feed.end()
        return True

    def _retry(self, each: Preview) -> None:
        feed = each.feed
        assert isinstance(feed, LogFeed)
        if header := self.shared.bookmarks.headers.get(feed.file.series):
            events, trial, _ = self._trial(each, header)
            if trial.used > trial.skipped.total():
                feed.header = header
                self._accept(each, events, trial.sensor, header)
                return
        if each.lines.count(b"\n") == FIRST_LINES:  # a long title, or a record on many lines
            with suppress(OSError), closing(feed):
                each.lines = first_lines(feed.unpacked(), HEAD)
        events, trial, header = self._trial(each, "")
        # So far a log may hold only the beginning of its header.
        empty = all(line.startswith(b"#") for line in each.lines.split(b"\n") if line.strip())
        if trial.sensor or feed.file.named:
            self._accept(each, events, trial.sensor, header)
        else:
            feed.end("" if empty else not_a_log(trial.name))
        each.lines = b""

    def _trial(self, each: Preview, header: str) -> tuple[Events, InputStats, str]:
        stats, joiner = InputStats(each.feed.file.name), Joiner()
        parser = self.shared.parser(stats, header, joiner)
        events = Events.concat([parser.parse(each.lines), parser.finish(), joiner.flush()])
        return events, stats, header_of(parser.snapshot())

    def _accept(self, each: Preview, first: Events, sensor: str | None, header: str) -> None:
        feed = each.feed
        feed.stats.sensor = sensor or feed.stats.sensor
        # In a log of all kinds of event, the first connection may come late.
        one_kind = sensor == "zeek" and b'"_path"' not in each.lines
        one_kind |= bool(_NAME_LOGS.search(feed.file.path.name))
        feed.has_connections = not (one_kind and len(first) and first.connections.is_empty())
        each.lines = b""
        midway = feed.bookmark.clock if feed.bookmark else None
        feed.clock = opening_time(first) if midway is None else midway
        if sensor and feed.bookmark is None:
            self.shared.bookmarks.keep_header(feed.file.series, header)


def _is_other_log(file: InputFile, trial: InputStats) -> bool:
    unused = trial.sensor == "zeek" and not trial.used and len(trial.unused) == 1
    return unused and bool(_OTHER_LOGS.fullmatch(Path(file.series).name))


def _is_our_own(head: bytes, path: Path) -> bool:
    """Whether it is a model, a state, a file of alerts or verdicts, a report or metrics."""
    if head.startswith((b"<", b"row,", b"# HELP")):
        return is_own_file(path)
    if head.startswith(b"{"):
        return bool(_OWN_ALERT.search(head, 0, 1 << 13))
    return has_members(head) and MANIFEST.encode() in head[:64]
