"""From the bytes of any sensor's log, in pieces of any size, to flows."""

import json
import logging
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial

import polars as pl

from swarmids.support.errors import InputError
from swarmids.traffic.sensors import argus, suricata, zeek
from swarmids.traffic.sensors.cells import Header
from swarmids.traffic.sensors.flow import SCHEMA

log = logging.getLogger(__name__)

# Gives a block's flows, and the number of its rows that should have been flows.
Parse = Callable[[bytes, str], tuple[pl.DataFrame, int]]

LONGEST_LINE = 1 << 24
MOST_LINES_ABOVE = 100  # before the header or the first event
_MARK = re.compile(rb"(?i)id\.orig_h|srcaddr")  # in every header line
_OTHER_EVENT = re.compile(rb'\{.*"event_type".*\}\s*')
_SPACES = b"   "  # IoT-23 has these for tabs before its labels


class NotAFlowLog(InputError):
    """The input is something else, such as a table."""


@contextmanager
def needing(features: Iterable[str]) -> Iterator[None]:
    """Adds a model's features to the refusal of an input that holds no flows."""
    try:
        yield
    except NotAFlowLog as error:
        raise InputError(f"{error} It lacks what the model needs: {', '.join(features)}.") from None


def recognise(line: bytes) -> Parse | None:
    """The parser for a log that has this header or event, if it is a sensor's."""
    text = line.decode("utf-8-sig", errors="replace").strip()
    if text.startswith("{"):
        try:
            event = json.loads(text)
        except (ValueError, RecursionError):
            return None
        if "id.orig_h" in event:
            if "_path" not in event and not {"conn_state", "orig_pkts"} <= event.keys():
                zeek.check_fields(event)
            return zeek.parse_json
        is_eve = "event_type" in event and event.keys() & {"flow", "flow_id", "stats"}
        return suricata.parse_json if is_eve else None
    if text.startswith("#fields") and _SPACES in line and "\t" in text:
        parse = recognise(line.replace(_SPACES, b"\t"))
        return parse and (lambda block, label: parse(block.replace(_SPACES, b"\t"), label))
    separator = max("\t,;|", key=text.count)
    names = tuple(name.strip(' "').lower() for name in text.rstrip(separator).split(separator))
    if names[0] == "#fields":
        zeek.check_fields(names)
        return partial(zeek.parse_table, Header(names[1:], separator, exact=True))
    if set(zeek.NEEDED) <= set(names):  # as `zeek-cut -m` and exports write it
        return partial(zeek.parse_table, Header(names, separator))
    if {"starttime", "srcaddr", "dstaddr"} <= set(names):
        argus.check_fields(names)
        return partial(argus.parse_table, Header(names, separator))
    return None


def parse_log(
    name: str, pieces: Iterable[bytes], label: str | None = None
) -> Iterator[pl.DataFrame]:
    """A batch of flows for each piece, empty if the piece completes no line."""
    parser, rest = _Parser(name, label or "label"), b""
    for piece in pieces:
        block, newline, rest = (rest + piece).rpartition(b"\n")
        if len(rest) > LONGEST_LINE:
            raise NotAFlowLog(f"{name} has a line of over 16 MB, so it is not a flow log.")
        yield parser.parse(block + newline)
    if rest:
        yield parser.parse(rest + b"\n")
    parser.finish()


class _Parser:
    """Follows a log through its headers, which recur where files were joined or rotated."""

    def __init__(self, name: str, label: str) -> None:
        self.name, self.label = name, label
        self.current: Parse | None = None
        self.lines = self.flows = self.skipped = self.reported = self.above = 0
        self.first_skipped = ""
        self.mark = b""  # a name as the header spells it; JSON has no header

    def parse(self, block: bytes) -> pl.DataFrame:
        parts: list[pl.DataFrame] = []
        while block and self.current is None:
            line, _, rest = block.partition(b"\n")
            if self._adopt(line):
                if b"{" in line:
                    break  # an event
                self.mark = _MARK.findall(line)[0]
            self._pass_over(line)
            block = rest
        if self.mark:
            done = 0
            for begin, end in _lines_with(self.mark, block):
                parts += self._rows(block[done:begin])
                done = end if self._adopt(block[begin:end]) else begin
                self.lines += done == end
            block = block[done:]
        parts += self._rows(block)
        if self.flows and self.skipped >= max(2 * self.reported, 1):
            self._report()  # a stream may never finish
        flows = [part for part in parts if len(part)]
        return pl.concat(flows) if flows else pl.DataFrame(schema=SCHEMA)

    def finish(self) -> None:
        if self.current is None and self.above:
            raise self._not_a_log()
        if self.skipped and not self.flows:
            raise InputError(
                f"No row of {self.name} can be read as a flow, from {self.first_skipped}. "
                "Give the log as the sensor wrote it, with times in seconds or with the year first."
            )
        if self.skipped > self.reported:
            self._report()
        if not self.flows:
            log.warning(f"{self.name} holds no flows.")

    def _adopt(self, line: bytes) -> bool:
        try:
            parse = recognise(line)
        except InputError as error:
            raise InputError(f"{self.name}, line {self.lines + 1}: {error}") from None
        self.current = parse or self.current
        return parse is not None

    def _pass_over(self, line: bytes) -> None:
        self.lines += 1
        self.above += self.current is None and line.strip()[:1] not in b"#"
        if self.current is None and b'":' in line and not _OTHER_EVENT.fullmatch(line):
            self._skip(1, self.lines, line)  # a broken event
        if self.current is None and self.lines > MOST_LINES_ABOVE:
            raise self._not_a_log()

    def _rows(self, block: bytes) -> list[pl.DataFrame]:
        if not block or self.current is None:
            return []
        flows, rows = self.current(block, self.label)
        if rows > len(flows):
            lines = block.split(b"\n")
            place = 0 if self.skipped else _first_unreadable(self.current, lines)
            self._skip(rows - len(flows), self.lines + place + 1, lines[place])
        self.lines += block.count(b"\n")
        self.flows += len(flows)
        return [flows]

    def _skip(self, count: int, number: int, line: bytes) -> None:
        self.skipped += count
        excerpt = line.decode(errors="replace").strip().replace("\t", " ")[:60]
        self.first_skipped = self.first_skipped or f"line {number} ({excerpt!r})"

    def _report(self) -> None:
        self.reported = self.skipped
        log.warning(
            f"{self.name}: skipped {self.skipped:,} bad row{'s' * (self.skipped > 1)} so far, "
            f"the first at {self.first_skipped}."
        )

    def _not_a_log(self) -> NotAFlowLog:
        return NotAFlowLog(
            f"{self.name} is not a flow log. Give Zeek's conn.log or Argus's binetflow, each from "
            "its header line on, Suricata's eve.json, or a capture. A stream must be plain text."
        )


def _lines_with(mark: bytes, block: bytes) -> Iterator[tuple[int, int]]:
    """Where each line that may be a header begins and ends."""
    end = 0
    while (at := block.find(mark, end)) >= 0:
        end = block.find(b"\n", at) + 1
        yield block.rfind(b"\n", 0, at) + 1, end


def _first_unreadable(parse: Parse, lines: list[bytes]) -> int:
    """Found by halving, since the parsers give only counts."""
    low, high = 0, len(lines)
    while high - low > 1:
        middle = (low + high) // 2
        flows, rows = parse(b"\n".join(lines[low:middle]) + b"\n", "label")
        low, high = (low, middle) if rows > len(flows) else (middle, high)
    return low
