"""A block's lines as offsets, so that they are sorted out without a Python object for each."""

from dataclasses import dataclass

import numpy as np
from numba import njit

LONGEST_RECORD = 1 << 20
BLANK, COMMENT, OBJECT, WORDS, DATA = range(5)
_NEWLINE, _HASH, _BRACE, _DOT, _COLON, _SPACE, _QUOTE, _RETURN = b'\n#{.: "\r'
# Empty rows of a spreadsheet, and what stands between the records of a JSON array.
_FILLER = np.array([c in b' \t\r,;|"[]}' for c in range(256)])
_SEPARATOR = np.array([c in b" \t,;|" for c in range(256)])
_CAPITAL = np.array([65 <= c <= 90 for c in range(256)])
_DIGIT = np.array([c in b"0123456789" for c in range(256)])


@dataclass(frozen=True, eq=False)
class Spans:
    """Stretches of a block, in order: its lines less their newlines, or its JSON records."""

    block: bytes
    begins: np.ndarray
    ends: np.ndarray

    @staticmethod
    def lines(block: bytes) -> "Spans":
        ends = np.flatnonzero(np.frombuffer(block, np.uint8) == _NEWLINE)
        return Spans(block, np.concatenate(([0], ends + 1))[:-1], ends)

    def __len__(self) -> int:
        return len(self.begins)

    def __getitem__(self, which: np.ndarray | slice) -> "Spans":
        return Spans(self.block, self.begins[which], self.ends[which])

    @property
    def data(self) -> np.ndarray:
        return np.frombuffer(self.block, np.uint8)

    def text(self, place: int) -> bytes:
        return self.block[self.begins[place] : self.ends[place]]

    def joined(self) -> bytes:
        """A line for each span. Newlines within a span become spaces."""
        return _joined(self.data, self.begins, self.ends).tobytes()

    def joined_lines(self) -> bytes:
        """The same for spans that are lines, which mostly lie side by side already."""
        if len(self) and np.array_equal(self.begins[1:], self.ends[:-1] + 1):
            return self.block[self.begins[0] : self.ends[-1] + 1]
        return self.joined()

    def widths(self, separator: str) -> np.ndarray:
        """The number of cells in each line."""
        return _widths(self.data, self.begins, self.ends, np.uint8(ord(separator)))

    def kinds(self) -> np.ndarray:
        """For each line BLANK, COMMENT, OBJECT, WORDS (perhaps a header) or DATA."""
        return _kinds(self.data, self.begins, self.ends)


def without_padding(text: bytes, separator: str) -> bytes:
    """The lines, less the spaces and carriage returns at either end of each cell."""
    return _without_padding(np.frombuffer(text, np.uint8), np.uint8(ord(separator))).tobytes()


@njit(cache=True, nogil=True)
def _without_padding(data: np.ndarray, separator: np.uint8) -> np.ndarray:
    text = np.empty_like(data)
    at = cell = content_end = 0  # in `text`: the next byte, and the bounds of the cell's content
    for byte in data:
        if byte == separator or byte == _NEWLINE:  # noqa: SIM109
            text[np.uint64(content_end)] = byte
            at = cell = content_end = content_end + 1
        elif byte != _SPACE and byte != _RETURN:
            text[np.uint64(at)] = byte
            at = content_end = at + 1
        elif at > cell:
            text[np.uint64(at)], at = byte, at + 1
    return text[:content_end]


@njit(cache=True, nogil=True)
def _joined(data: np.ndarray, begins: np.ndarray, ends: np.ndarray) -> np.ndarray:
    text = np.empty((ends - begins + 1).sum(), np.uint8)
    at = 0
    for row in range(len(begins)):
        span, into = data[begins[row] : ends[row]], text[at:]
        for place in range(len(span)):
            into[place] = _SPACE if span[place] == _NEWLINE else span[place]
        into[len(span)] = _NEWLINE
        at += len(span) + 1
    return text


@njit(cache=True, nogil=True)
def _widths(
    data: np.ndarray, begins: np.ndarray, ends: np.ndarray, separator: np.uint8
) -> np.ndarray:
    widths = np.empty(len(begins), np.int32)
    for row in range(len(begins)):
        line, width = data[begins[row] : ends[row]], np.int32(1)
        for place in range(len(line)):
            width = np.int32(width + (line[place] == separator))
        widths[row] = width
    return widths


@njit(cache=True, nogil=True)
def _kinds(data: np.ndarray, begins: np.ndarray, ends: np.ndarray) -> np.ndarray:
    kinds = np.full(len(begins), DATA, np.uint8)
    for row in range(len(begins)):
        first, end = begins[row], ends[row]
        if end - first >= 3 and data[first] == 0xEF and data[first + 1] == 0xBB:
            first += 3  # a byte-order mark
        while first < end and _FILLER[data[first]]:
            first += 1
        if first == end:
            kinds[row] = BLANK
        elif data[first] == _HASH and not _CAPITAL[data[first + 1]]:  # as in a spreadsheet's #N/A
            kinds[row] = COMMENT
        elif data[first] == _BRACE:
            kinds[row] = OBJECT
        else:
            # A header has five names or more, and nothing like a time, an address or a JSON key.
            separators = 0
            for at in range(first + 1, end - 1):
                number = _DIGIT[data[at + 1]] and (data[at] == _DOT or data[at] == _COLON)
                if number or (data[at] == _COLON and data[at - 1] == _QUOTE):
                    separators = 0
                    break
                separators += _SEPARATOR[data[at]]
            if separators >= 4:
                kinds[row] = WORDS
    return kinds
