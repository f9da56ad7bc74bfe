"""IP addresses as two 64-bit halves and as text, so that a host is one host however it is spelt.

IPv4 lies at ::ffff:0:0/96. The text is that of `ipaddress`, and IPv4 is never shown mapped.
"""

import numpy as np
import polars as pl
from numba import njit

_BAD, _PLAIN, _RESPELL = 0, 1, 2
IPV4_MAPPED = 0xFFFF << 32  # the low half of ::ffff:0:0
_LONGEST = 39  # characters in a canonical address
_DOT, _COLON, _ZERO, _SPACE, _PERCENT, _OPEN, _CLOSE, _NEWLINE = b".:0 %[]\n"
_DIGITS = np.frombuffer(b"0123456789abcdef", np.uint8)
_HEX = np.array([int(chr(c), 16) if c in b"0123456789abcdefABCDEF" else -1 for c in range(256)])


def parse_addresses(text: pl.Series) -> pl.DataFrame:
    """The columns `text`, `high` and `low`. Where a cell is no address, they are null, 0 and 0."""
    text = text.cast(pl.String)
    lengths = (text.fill_null("") if text.null_count() else text).str.len_bytes().to_numpy()
    joined = text.str.join("").cast(pl.Binary).item() if len(text) else b""
    high, low, forms = _parse(np.frombuffer(joined, np.uint8), lengths.astype(np.int64))
    odd = np.flatnonzero(forms != _PLAIN)
    if len(odd):
        spelt = spell_addresses(high[odd], low[odd]).set(pl.Series(forms[odd] == _BAD), None)
        places = np.zeros(len(text), np.uint32)
        places[odd] = np.arange(len(odd))
        text = text.zip_with(pl.Series(forms == _PLAIN), spelt.gather(places))
    return pl.DataFrame({"text": text, "high": high, "low": low})


def spell_addresses(high: np.ndarray, low: np.ndarray) -> pl.Series:
    """The text of the addresses that have these UInt64 halves."""
    if not len(high):
        return pl.Series(dtype=pl.String)
    lines = _spell(np.array(high, np.uint64), np.array(low, np.uint64))
    return pl.Series([lines.tobytes().decode()]).str.split("\n")[0]


@njit(cache=True, nogil=True)
def _parse(data: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    high, low = np.zeros(len(lengths), np.uint64), np.zeros(len(lengths), np.uint64)
    forms = np.zeros(len(lengths), np.uint8)
    groups, spelt = np.zeros(8, np.int64), np.empty(_LONGEST + 1, np.uint8)
    after = 0
    for row in range(len(lengths)):
        begin, end = after, after + lengths[row]
        after = end
        while begin < end and data[begin] == _SPACE:
            begin += 1
        while begin < end and data[end - 1] == _SPACE:
            end -= 1
        value, padded = _dotted(data, begin, end)
        if value >= 0:
            low[row] = IPV4_MAPPED | value
            forms[row] = _RESPELL if padded or end - begin != lengths[row] else _PLAIN
        elif _groups(data, begin, end, groups):
            for place in range(4):
                high[row] = high[row] << np.uint64(16) | np.uint64(groups[place])
                low[row] = low[row] << np.uint64(16) | np.uint64(groups[place + 4])
            length = _write(spelt, 0, high[row], low[row], groups)
            same = length == lengths[row]
            for at in range(length if same else 0):
                same &= spelt[at] == data[after - length + at]
            forms[row] = _PLAIN if same else _RESPELL
    return high, low, forms


@njit(cache=True, nogil=True, inline="always")
def _dotted(data: np.ndarray, begin: int, end: int) -> tuple[int, bool]:
    """An IPv4 address or -1, and whether it has leading zeros, which exports add to sort by."""
    value = octet = digits = dots = 0
    padded = False
    for at in range(begin, end):
        digit = data[at] - _ZERO
        if 0 <= digit <= 9 and digits < 3:
            padded |= digits > 0 and octet == 0
            octet, digits = octet * 10 + digit, digits + 1
        elif data[at] == _DOT and digits and octet < 256:
            value, octet, digits, dots = value << 8 | octet, 0, 0, dots + 1
        else:
            return -1, False
    return (value << 8 | octet if dots == 3 and digits and octet < 256 else -1), padded


@njit(cache=True, nogil=True)
def _groups(data: np.ndarray, begin: int, end: int, groups: np.ndarray) -> bool:
    """Fills in the eight groups of an IPv6 address, if this is one."""
    if end - begin > 2 and data[begin] == _OPEN and data[end - 1] == _CLOSE:
        begin, end = begin + 1, end - 1
    for at in range(begin, end - 1):
        if data[at] == _PERCENT:  # a zone names the sensor's interface, not the host
            end = at
            break
    count, gap, at = 0, -1, begin
    if end - begin >= 2 and data[at] == _COLON and data[at + 1] == _COLON:
        gap, at = 0, at + 2
    while at < end:
        first, value = at, 0
        while at < end and at - first < 4 and _HEX[data[at]] >= 0:
            value, at = value << 4 | _HEX[data[at]], at + 1
        if at == first or count == 8:
            return False
        if at < end and data[at] == _DOT:
            value, _ = _dotted(data, first, end)
            if value < 0 or count > 6:
                return False
            groups[count], groups[count + 1] = value >> 16, value & 0xFFFF
            count += 2
            break
        groups[count] = value
        count += 1
        if at < end:
            if data[at] != _COLON or at + 1 == end:
                return False
            at += 1
            if data[at] == _COLON and gap < 0:
                gap, at = count, at + 1
    if gap < 0 or count == 8:
        return gap < 0 and count == 8
    for place in range(7, gap - 1, -1):
        origin = place - (8 - count)
        groups[place] = groups[origin] if origin >= gap else 0
    return True


@njit(cache=True, nogil=True)
def _spell(high: np.ndarray, low: np.ndarray) -> np.ndarray:
    """A line for each address, with no newline after the last."""
    text = np.empty(len(high) * (_LONGEST + 1), np.uint8)
    groups = np.empty(8, np.int64)
    at = 0
    for row in range(len(high)):
        at = _write(text, at, high[row], low[row], groups)
        text[at] = _NEWLINE
        at += 1
    return text[: at - 1]


@njit(cache=True, nogil=True, inline="always")
def _write(text: np.ndarray, at: int, high: int, low: int, groups: np.ndarray) -> int:
    """Writes an address from `at` on, and returns where it ends. `groups` is for scratch."""
    if high == 0 and np.int64(low) >> 32 == 0xFFFF:
        for place in range(4):
            octet = np.int64(low) >> (24 - 8 * place) & 0xFF
            if octet >= 100:
                text[at], at = _ZERO + octet // 100, at + 1
            if octet >= 10:
                text[at], at = _ZERO + octet // 10 % 10, at + 1
            text[at], text[at + 1] = _ZERO + octet % 10, _DOT
            at += 2
        return at - 1
    # The first of the longest runs of two or more zero groups is left out (RFC 5952).
    gap, longest, run = 8, 1, 0
    for place in range(8):
        groups[place] = np.int64(high if place < 4 else low) >> (48 - 16 * (place % 4)) & 0xFFFF
        run = run + 1 if groups[place] == 0 else 0
        if run > longest:
            gap, longest = place - run + 1, run
    for place in range(8):
        if place == gap:
            text[at] = text[at + 1] = _COLON
            at += 2
        if gap <= place < gap + longest:
            continue
        if place and place != gap + longest:
            text[at], at = _COLON, at + 1
        for shift in range(12, -1, -4):
            if groups[place] >> shift or not shift:
                text[at], at = _DIGITS[groups[place] >> shift & 0xF], at + 1
    return at
