"""The question of each DNS message, and the addresses that answer it (RFC 1035)."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from numba import int64, njit

from swarmids.traffic.addresses import spell_addresses
from swarmids.traffic.sensors.capture.packets import DECODED, UDP

PORT = 53
_TYPES = {
    **{1: "A", 2: "NS", 5: "CNAME", 6: "SOA", 10: "NULL", 12: "PTR", 13: "HINFO", 15: "MX"},
    **{16: "TXT", 25: "KEY", 28: "AAAA", 33: "SRV", 35: "NAPTR", 43: "DS", 46: "RRSIG"},
    **{47: "NSEC", 48: "DNSKEY", 52: "TLSA", 64: "SVCB", 65: "HTTPS", 99: "SPF", 249: "TKEY"},
    **{251: "IXFR", 252: "AXFR", 255: "ANY", 257: "CAA"},
}
_RCODES = dict(
    enumerate((None, "NOERROR", "FORMERR", "SERVFAIL", "NXDOMAIN", "NOTIMP", "REFUSED"), start=-1)
)
_MESSAGE = np.dtype([(name, "i8") for name in ("packet", "type", "rcode")])  # rcode -1: a query
_ADDRESS = np.dtype([(name, "i8") for name in ("message", "high", "low")])
_A, _AAAA = 1, 28
_HEADER, _LONGEST_NAME, _SMALLEST_ADDRESS_RECORD = 12, 255, 15
_NEWLINE, _DOT, _BACKSLASH, _X = b"\n.\\x"
_HEX = np.frombuffer(b"0123456789abcdef", np.uint8)


def read(
    data: bytes, packets: np.ndarray, over_tcp: list[tuple[int, bytes]]
) -> tuple[pl.DataFrame | None, int]:
    """The `packet`, `name`, `type`, `rcode` and `answers` of each message, or None without any.

    A message that is cut short is read as far as it goes. The number is of those packets that
    lost their question to the snap length.
    """
    on_port = (packets["src_port"] == PORT) | (packets["dst_port"] == PORT)
    causes = np.flatnonzero(on_port & (packets["proto"] == UDP) & (packets["status"] == DECODED))
    starts, ends = packets["start"][causes], packets["end"][causes]
    shortened = causes[ends - starts < packets["length"][causes]]
    if over_tcp:
        completing, joined = zip(*over_tcp, strict=True)
        edges = np.cumsum([len(data), *map(len, joined)])
        data, causes = b"".join((data, *joined)), np.append(causes, completing)
        order = np.argsort(causes, kind="stable")
        starts, ends = np.append(starts, edges[:-1])[order], np.append(ends, edges[1:])[order]
        causes = causes[order]
    if not len(causes):
        return None, 0
    ports = (packets["dst_port"][causes], packets["src_port"][causes])
    places = np.column_stack((causes, starts, ends, *ports))
    messages = np.empty(len(places), _MESSAGE)
    addresses = np.empty((ends - starts).sum() // _SMALLEST_ADDRESS_RECORD, _ADDRESS)
    text = np.empty(4 * np.minimum(ends - starts, _LONGEST_NAME + 1).sum(), np.uint8)
    count, found, written = _parse(np.frombuffer(data, np.uint8), places, messages, addresses, text)
    messages, addresses = messages[:count], addresses[:found]
    cut = len(np.setdiff1d(shortened, messages["packet"]))
    if not count:
        return None, cut
    table = pl.DataFrame(
        {
            "packet": messages["packet"],
            "name": pl.Series([text[:written].tobytes().decode()]).str.split("\n")[0][:count],
            "type": _named(messages["type"], _TYPES, "TYPE"),
            "rcode": _named(messages["rcode"], _RCODES, "RCODE"),
            "answers": _answers(addresses, count),
        }
    )
    return table, cut


def _named(codes: np.ndarray, names: Mapping[int, str | None], prefix: str) -> pl.Series:
    distinct, places = np.unique(codes, return_inverse=True)
    words = [names.get(code, f"{prefix}{code}") for code in distinct.tolist()]
    return pl.Series(words, dtype=pl.String).gather(places)


def _answers(addresses: np.ndarray, count: int) -> pl.Series:
    """Each message's addresses, joined by commas."""
    text = spell_addresses(addresses["high"], addresses["low"])
    lists = pl.DataFrame({"message": addresses["message"], "text": text}).group_by("message")
    joined = lists.agg(pl.col("text").str.join(","))
    empty = pl.repeat(None, count, dtype=pl.String, eager=True)
    return empty.scatter(joined["message"], joined["text"])


@njit
def _number(data: np.ndarray, at: int, size: int) -> int:
    value = 0
    for i in range(at, at + size):
        value = value << 8 | data[i]
    return value


@njit(cache=True, nogil=True)
def _parse(
    data: np.ndarray,
    places: np.ndarray,
    messages: np.ndarray,
    addresses: np.ndarray,
    text: np.ndarray,
) -> tuple[int, int, int]:
    """A row of `places` has a message's packet, start, end, and the ports to and from."""
    count = found = written = 0
    for i in range(len(places)):
        start, end = places[i, 1], places[i, 2]
        if start + _HEADER >= end:
            continue
        is_response, opcode = data[start + 2] >> 7, data[start + 2] >> 3 & 15
        server_port = places[i, 3 + is_response]
        if opcode or _number(data, start + 4, 2) != 1 or server_port != PORT:
            continue
        at, stop = _spell_name(data, start + _HEADER, end, text, written)
        if at + 2 > end:
            continue
        message, written = messages[count], stop
        message.packet, message.type = places[i, 0], _number(data, at, 2)
        message.rcode = data[start + 3] & 15 if is_response else -1
        at += 4
        for _ in range(_number(data, start + 6, 2) * is_response):
            while at < end and 0 < data[at] < 64:  # a name ends with an empty label or a pointer
                at += 1 + data[at]
            at += 2 if at < end and data[at] else 1
            if at + 10 > end:
                break
            kind, size, at = _number(data, at, 2), _number(data, at + 8, 2), at + 10
            if at + size <= end and ((kind == _A and size == 4) or (kind == _AAAA and size == 16)):
                address = addresses[found]
                address.message, address.high = count, 0
                if kind == _A:
                    address.low = 0xFFFF << 32 | _number(data, at, 4)
                else:
                    address.high = _number(data, at, 8)
                    address.low = _number(data, at + 8, 8)
                found += 1
            at += size
        count += 1
    return count, found, written


@njit
def _spell_name(
    data: np.ndarray, at: int, end: int, text: np.ndarray, written: int
) -> tuple[int, int]:
    """Write a line with the name in lower case, and odd bytes as `\\xNN`, as Zeek does.

    Gives the places after the name and after the line. The first is `end` if there is no name.
    """
    first, limit = at, min(end, at + _LONGEST_NAME)
    while data[at]:
        stop = at + 1 + data[at]
        if data[at] > 63 or stop >= limit:
            return end, written
        if at > first:
            text[written] = _DOT
            written += 1
        for i in range(at + 1, stop):
            byte = int64(data[i])
            if 32 <= byte < 127 and byte != _DOT and byte != _BACKSLASH:
                text[written] = byte + 32 if 65 <= byte <= 90 else byte
                written += 1
            else:
                text[written], text[written + 1] = _BACKSLASH, _X
                text[written + 2], text[written + 3] = _HEX[byte >> 4], _HEX[byte & 15]
                written += 4
        at = stop
    text[written] = _NEWLINE
    return at + 1, written + 1
