"""Joins the TCP segments that hold a DNS message, a TLS handshake or an HTTP request.

TLS and HTTP are known by their first bytes, on any port. A kernel picks those segments and the
few after them, so that Python never sees the bulk of the traffic.
"""

import re
from collections import OrderedDict
from dataclasses import dataclass, field

import numpy as np
from numba import int64, njit

from swarmids.traffic.sensors.capture import dns, http, tls
from swarmids.traffic.sensors.capture.packets import DECODED, TCP
from swarmids.traffic.sensors.capture.tls import CLIENT_HELLO, HANDSHAKE, SERVER_HELLO

_PASSED, _FOLLOWING, _DNS, _CLIENT, _SERVER, _REQUEST = range(6)  # what a segment is, or opens
_DNS_PORT = dns.PORT
_MOST_SEGMENTS, _MOST_BYTES = 16, 1 << 15  # read after an opening
_MOST_STREAMS, _MOST_NAMES = 1 << 10, 1 << 14  # that wait for more bytes; for a certificate
_OPENING = np.dtype([(name, "i8") for name in ("stream", "seq", "left")])
_METHODS = tuple(int.from_bytes(f"{method} "[:4].encode()) for method in http.METHODS)
_ODD_BYTE = re.compile(rb"[^ -~]")


@dataclass(slots=True)
class _Stream:
    kind: int
    packet: bytes  # its first, as a row of `PACKET`
    seq: int  # of the next byte
    cut: bool = False  # whether the snap length has shortened the latest segment
    data: bytearray = field(default_factory=bytearray)
    early: dict[int, tuple[bytes, int]] = field(default_factory=dict)  # segments after a gap


@dataclass
class Found:
    """Each item begins with the number of the packet that completed it."""

    dns: list[tuple[int, bytes]] = field(default_factory=list)
    # Then the client's first packet, and the event's own columns.
    tls: list[tuple] = field(default_factory=list)
    http: list[tuple] = field(default_factory=list)
    cut: int = 0  # hellos and requests that lost their name to the snap length


class Streams:
    def __init__(self) -> None:
        self._openings = np.zeros(1 << 16, _OPENING)
        self._waiting: OrderedDict[int, _Stream] = OrderedDict()
        self._hellos: OrderedDict[int, tuple[bytes, str | None]] = OrderedDict()
        self._found = Found()

    def add(self, data: bytes, packets: np.ndarray, streams: np.ndarray, final: bool) -> Found:
        self._found = Found()
        kinds = np.zeros(len(packets), np.int8)
        _pick(np.frombuffer(data, np.uint8), packets, streams, self._openings, kinds)
        picked = np.flatnonzero(kinds)
        columns = (kinds, streams, *(packets[name] for name in ("seq", "start", "end", "length")))
        for at, kind, key, seq, start, end, length in zip(
            picked.tolist(), *(column[picked].tolist() for column in columns), strict=True
        ):
            if kind > _DNS or (kind == _DNS and key not in self._waiting):
                if key in self._waiting or len(self._waiting) == _MOST_STREAMS:
                    self._give_up(key if key in self._waiting else next(iter(self._waiting)), at)
                self._waiting[key] = _Stream(kind, packets[at : at + 1].tobytes(), seq)
            if key in self._waiting:
                self._extend(key, at, seq, data[start:end], length)
        while final and self._waiting:
            self._give_up(next(iter(self._waiting)), len(packets))
        return self._found

    def _extend(self, key: int, at: int, seq: int, segment: bytes, length: int) -> None:
        stream = self._waiting[key]
        if 0 < (seq - stream.seq) % 2**32 < 2**31:
            stream.early[seq] = segment[: _MOST_BYTES // 8], length
            if len(stream.early) == _MOST_SEGMENTS // 2:  # the gap will not be filled
                self._give_up(key, at)
            return
        while (known := (stream.seq - seq) % 2**32) < length:
            stream.data += segment[known:]
            stream.seq = (seq + length) % 2**32
            stream.cut = len(segment) < length
            if stream.kind == _DNS:
                self._read_dns(stream, at)
            elif self._read(key, stream, at, stream.cut or len(stream.data) > _MOST_BYTES):
                del self._waiting[key]
                return
            if stream.seq not in stream.early:
                return
            seq, (segment, length) = stream.seq, stream.early.pop(stream.seq)

    def _give_up(self, key: int, at: int) -> None:
        stream = self._waiting.pop(key)
        if stream.kind != _DNS:
            self._read(key, stream, at, last=True)

    def _read_dns(self, stream: _Stream, at: int) -> None:
        """Over TCP, each message follows its length."""
        while len(stream.data) > 2:
            stop = 2 + int.from_bytes(stream.data[:2])
            if stop > len(stream.data) and not stream.cut:
                return
            self._found.dns.append((at, bytes(stream.data[2:stop])))
            del stream.data[:stop]
        if stream.cut:
            stream.data.clear()

    def _read(self, key: int, stream: _Stream, at: int, last: bool) -> bool:
        """Whether the stream is finished with. With `last`, no more of it is to come."""
        data = bytes(stream.data)
        try:
            if stream.kind == _REQUEST:
                if request := http.request(data, last):
                    self._found.http.append((at, stream.packet, *map(_text, request)))
            elif stream.kind == _CLIENT:
                if (name := tls.server_name(data)) is not None:
                    self._hellos[key] = hello = stream.packet, _text(name)
                    self._found.tls.append((at, *hello, None))
                    if len(self._hellos) > _MOST_NAMES:
                        self._hellos.popitem(last=False)
            elif key ^ 1 in self._hellos and (verdict := tls.self_signed(data)) is not None:
                self._found.tls.append((at, *self._hellos.pop(key ^ 1), verdict))
        except EOFError:
            self._found.cut += stream.cut and stream.kind != _SERVER
            return last
        return True


def _text(raw: bytes) -> str | None:
    return _ODD_BYTE.sub(lambda odd: b"\\x%02x" % odd[0][0], raw[:1024]).decode() or None


@njit(cache=True, nogil=True)
def _pick(
    data: np.ndarray,
    packets: np.ndarray,
    streams: np.ndarray,
    openings: np.ndarray,
    kinds: np.ndarray,
) -> None:
    for i in range(len(packets)):
        packet = packets[i]
        if packet.status != DECODED or packet.proto != TCP or packet.start == packet.end:
            continue
        at, kind = packet.start, _PASSED
        if at + 6 <= packet.end:
            word = data[at] << 24 | data[at + 1] << 16 | data[at + 2] << 8 | int64(data[at + 3])
            if word >> 16 == HANDSHAKE << 8 | 3 and data[at + 2] <= 4:
                kind = _CLIENT if data[at + 5] == CLIENT_HELLO else kind
                kind = _SERVER if data[at + 5] == SERVER_HELLO else kind
            elif word in _METHODS:
                kind = _REQUEST
        elif data[at] == HANDSHAKE and packet.dst_port != _DNS_PORT != packet.src_port:
            kind = _CLIENT  # perhaps split this early, to slip past a filter
        opening = openings[streams[i] & len(openings) - 1]
        known = opening.stream == streams[i] + 1  # so that an empty place matches no stream
        # An opening that is no further on than the last has been sent again.
        if kind and (not known or 0 < packet.seq - opening.seq & 0xFFFFFFFF < 1 << 31):
            opening.stream, opening.seq, opening.left = streams[i] + 1, packet.seq, _MOST_SEGMENTS
            kinds[i] = kind
        elif known and opening.left:
            opening.left -= 1
            kinds[i] = _FOLLOWING
        elif not known and _DNS_PORT in (packet.src_port, packet.dst_port):
            kinds[i] = _DNS
