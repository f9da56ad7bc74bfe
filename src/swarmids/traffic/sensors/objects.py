"""Finds JSON records: a line each, behind a syslog prefix, in arrays, or spread over lines."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
from numba import njit

from swarmids.traffic.sensors.lines import LONGEST_RECORD, Spans

_DEEPEST = 60
_LONGEST_SPREAD = 1 << 18  # bytes of one record that is spread over lines
_QUOTE, _ESCAPE, _COLON, _OPEN, _CLOSE, _OPEN_LIST, _CLOSE_LIST = b'"\\:{}[]'
_HITS = np.uint64(reduce(lambda key, byte: key * 257 + byte, b"hits"))  # as the kernel hashes it
_SPACE = np.array([c in b" \t\r" for c in range(256)])
_STRUCTURE = np.array([c in b'":{}[]' for c in range(256)])
_PRIME = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Objects:
    records: Spans
    shapes: np.ndarray  # a hash of each record's keys, but for those within its lists
    broken: np.ndarray  # where each record begins that is cut off, too long or too deep
    plain: np.ndarray  # whether each line is outside any record
    unfinished: int  # where a record begins that the next block may finish, or -1


def find_objects(lines: Spans) -> Objects:
    most = int(np.count_nonzero(lines.data == _OPEN))
    found, broken, plain, unfinished = _find(lines.data, lines.begins, lines.ends, most)
    begins, ends, shapes = found
    return Objects(Spans(lines.block, begins, ends), shapes, broken, plain, unfinished)


@njit(cache=True, nogil=True)
def _find(
    data: np.ndarray, begins: np.ndarray, ends: np.ndarray, most: int
) -> tuple[tuple[np.ndarray, np.ndarray, np.ndarray], np.ndarray, np.ndarray, int]:
    """Only matches brackets and quotes. Polars does the parsing, but gives up at a bad line."""
    firsts, lasts = np.empty(most, np.int64), np.empty(most, np.int64)
    shapes, broken = np.empty(most, np.uint64), np.empty(most, np.int64)
    plain = np.ones(len(begins), np.bool_)
    found = lost = depth = lists = first = first_line = indent = 0
    spread, in_hits, shape, key = False, False, np.uint64(0), np.uint64(0)
    for row in range(len(begins)):
        at, end = begins[row], ends[row]
        while at < end and _SPACE[data[at]]:
            at += 1
        while at < end and _SPACE[data[end - 1]]:
            end -= 1
        margin = at - begins[row]
        if depth and at < end:
            # Within a record, a line is indented further, or starts with a key or a bracket.
            inside = data[at] == _QUOTE or data[at] == _CLOSE or data[at] == _CLOSE_LIST
            if not (inside or margin > indent) or at - first > _LONGEST_SPREAD:
                broken[lost], lost, depth = first, lost + 1, 0
        plain[row] = depth == 0
        while at < end:
            byte = data[np.uint64(at)]
            at += 1
            if not _STRUCTURE[byte]:
                continue
            if depth == 0:
                if byte == _OPEN:
                    depth, lists, shape, key = 1, 0, np.uint64(0), np.uint64(0)
                    first, first_line, indent, spread = at - 1, begins[row], margin, at == end
                    plain[row] = False
            elif byte == _QUOTE:
                key = np.uint64(0)  # a hash of the latest string, which a colon shows to be a key
                while at < end and data[np.uint64(at)] != _QUOTE:
                    if data[np.uint64(at)] == _ESCAPE and at + 1 < end:
                        key, at = key + np.uint64(1), at + 1
                    key, at = key * np.uint64(257) + data[np.uint64(at)], at + 1
                at += 1
            elif byte == _COLON:
                if not lists:
                    shape += key
                    shape = (shape ^ shape >> np.uint64(29)) * _PRIME + np.uint64(depth)
            elif byte in (_OPEN, _OPEN_LIST):
                hits = key == _HITS
                in_hits = hits if depth == 1 else in_hits
                if hits and in_hits and depth == 2 and byte == _OPEN_LIST:
                    depth = 0  # Elasticsearch's answer: the records are the items of hits.hits
                    continue
                depth, lists = depth + 1, lists + (byte == _OPEN_LIST)
                if depth > _DEEPEST:
                    spread = False
                    break
            else:
                depth, lists = depth - 1, lists - (byte == _CLOSE_LIST)
                if depth == 0 and at - first > LONGEST_RECORD:
                    broken[lost], lost = first, lost + 1
                elif depth == 0:
                    firsts[found], lasts[found], shapes[found] = first, at, shape
                    found += 1
        if depth and (not spread or at > end):
            broken[lost], lost, depth = first, lost + 1, 0
    unfinished = max(first_line, lasts[found - 1] if found else 0) if depth else -1
    return (firsts[:found], lasts[:found], shapes[:found]), broken[:lost], plain, unfinished
