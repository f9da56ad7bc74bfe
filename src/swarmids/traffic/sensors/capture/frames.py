"""Cuts the bytes of a pcap or pcapng file into captured frames."""

import struct

import numpy as np
from numba import int64, njit, uint64

from swarmids.traffic.sensors.capture import PCAP, PCAPNG

# The captured bytes lie from `start` to `end`; `length` is the frame's size on the wire.
FRAME = np.dtype([("time", "f8"), ("start", "i8"), ("end", "i8"), ("length", "i8"), ("link", "i8")])
_INTERFACE = np.dtype([("link", "i8"), ("snap", "i8"), ("ticks", "u8"), ("epoch", "f8")])
_LARGEST_FRAME, _LARGEST_BLOCK, _MOST_INTERFACES = 1 << 20, 1 << 24, 1 << 12
_SMALLEST_RECORD = 16
_INTERFACE_BLOCK, _OLD_PACKET_BLOCK, _SIMPLE_PACKET_BLOCK, _PACKET_BLOCK = 1, 2, 3, 6
_TIME_RESOLUTION, _TIME_OFFSET = 9, 14  # an interface's options
# A kernel says how many bytes the next record needs, or else why it stopped.
_AT_HEADER, _DAMAGED = 0, -1


class Framer:
    """Takes a capture piece by piece. Kernels walk the packets; the few headers are read here."""

    def __init__(self) -> None:
        self.position = 0  # in the file, of the first byte that is not yet read
        self.unread = bytearray()
        self.damaged = False
        self._needed = 1
        self._order = "<"
        self._packet_header = 0  # its size in pcap; 0 in pcapng
        self._interfaces = np.zeros(0, _INTERFACE)
        self._time = 0.0

    def feed(self, chunk: bytes) -> tuple[bytes, np.ndarray]:
        """Some bytes, and the frames in them that this chunk has made whole."""
        if len(self.unread) + len(chunk) < self._needed:
            self.unread += chunk
            return b"", np.zeros(0, FRAME)
        data = b"".join((self.unread, chunk))
        octets = np.frombuffer(data, np.uint8)
        frames = np.empty(len(data) // _SMALLEST_RECORD, FRAME)
        at = count = 0
        needed = _AT_HEADER
        while needed == _AT_HEADER:
            if self.position + at:
                place = (octets, at, self._order == ">", self._interfaces, frames, count)
                if self._packet_header:
                    at, count, needed = _walk_pcap(*place, self._packet_header)
                else:
                    at, count, needed = _walk_pcapng(*place, self._time)
                self._time = frames["time"][count - 1] if count else self._time
            if needed == _AT_HEADER:
                size = self._read_header(memoryview(data)[at:])
                if 0 < size <= len(data) - at:
                    at += size
                else:
                    needed = size
        self.position += at
        self.unread, self._needed, self.damaged = bytearray(data[at:]), needed, needed == _DAMAGED
        return data, frames[:count]

    def _read_header(self, data: memoryview) -> int:
        """The size of the header that `data` begins with, which is taken in if it is whole."""
        if len(data) < 12:
            return 12
        for order in "<>":
            magic, _, byte_order = struct.unpack_from(f"{order}III", data)
            if magic in PCAP:
                if len(data) >= 24:
                    ticks, self._packet_header = PCAP[magic]
                    snap, link = struct.unpack_from(f"{order}II", data, 16)
                    self._order = order
                    self._interfaces = np.array([(link & 0xFFFF, snap, ticks, 0)], _INTERFACE)
                return 24
            if magic == PCAPNG and byte_order == 0x1A2B3C4D:
                size = struct.unpack_from(f"{order}I", data, 4)[0]
                if size < 28 or size > _LARGEST_BLOCK:
                    return _DAMAGED
                if len(data) >= size:
                    self._order, self._packet_header = order, 0
                    self._interfaces = np.zeros(0, _INTERFACE)
                return size
        kind, size = struct.unpack_from(f"{self._order}II", data)
        if kind != _INTERFACE_BLOCK or self._packet_header or not 20 <= size <= len(data):
            return _DAMAGED
        return size if self._add_interface(data[8 : size - 4]) else _DAMAGED

    def _add_interface(self, body: memoryview) -> bool:
        link, snap = struct.unpack_from(f"{self._order}H2xI", body)
        ticks, epoch, at = 10**6, 0, 8
        while at + 4 <= len(body):
            option, size = struct.unpack_from(f"{self._order}HH", body, at)
            value = body[at + 4 : at + 4 + size]
            if option == _TIME_RESOLUTION and len(value) == 1:
                ticks = 2 ** (value[0] & 0x7F) if value[0] & 0x80 else 10 ** value[0]
            elif option == _TIME_OFFSET and len(value) == 8:
                epoch = struct.unpack(f"{self._order}q", value)[0]
            at += 4 + size + -size % 4
        if ticks >= 2**64 or len(self._interfaces) == _MOST_INTERFACES:
            return False
        added = np.array([(link, snap, ticks, epoch)], _INTERFACE)
        self._interfaces = np.concatenate((self._interfaces, added))
        return True


@njit
def _u32(data: np.ndarray, at: int, big_endian: bool) -> int:
    if big_endian:
        return data[at] << 24 | data[at + 1] << 16 | data[at + 2] << 8 | int64(data[at + 3])
    return data[at + 3] << 24 | data[at + 2] << 16 | data[at + 1] << 8 | int64(data[at])


@njit(cache=True, nogil=True, error_model="numpy")
def _walk_pcap(
    data: np.ndarray,
    at: int,
    big_endian: bool,
    interfaces: np.ndarray,
    frames: np.ndarray,
    count: int,
    header: int,
) -> tuple[int, int, int]:
    while at + header <= len(data):
        seconds, ticks = _u32(data, at, big_endian), _u32(data, at + 4, big_endian)
        captured, length = _u32(data, at + 8, big_endian), _u32(data, at + 12, big_endian)
        # Where files were joined end to end, a magic number and version 2.4 follow a packet.
        if seconds >> 16 == 0xA1B2 and ticks == (0x20004 if big_endian else 0x40002):
            return at, count, _AT_HEADER
        if captured > _LARGEST_FRAME or captured + length == 0:
            return at, count, _DAMAGED
        if at + header + captured > len(data):
            return at, count, header + captured
        frame = frames[count]
        frame.time = seconds + ticks / interfaces[0].ticks
        frame.start, frame.end = at + header, at + header + captured
        frame.length, frame.link = max(length, captured), interfaces[0].link
        at, count = frame.end, count + 1
    return at, count, header


@njit(cache=True, nogil=True, error_model="numpy")
def _walk_pcapng(
    data: np.ndarray,
    at: int,
    big_endian: bool,
    interfaces: np.ndarray,
    frames: np.ndarray,
    count: int,
    time: float,
) -> tuple[int, int, int]:
    """A simple packet block has no time, and is given that of the packet before it."""
    while at + 12 <= len(data):
        kind, size = _u32(data, at, big_endian), _u32(data, at + 4, big_endian)
        if kind == PCAPNG:
            return at, count, _AT_HEADER
        if size < 12 or size > _LARGEST_BLOCK:
            return at, count, _DAMAGED
        if at + size > len(data):
            return at, count, size
        if _u32(data, at + size - 4, big_endian) != size:
            return at, count, _DAMAGED
        if kind == _INTERFACE_BLOCK:
            return at, count, _AT_HEADER
        if kind in (_PACKET_BLOCK, _OLD_PACKET_BLOCK, _SIMPLE_PACKET_BLOCK):
            simple = kind == _SIMPLE_PACKET_BLOCK
            start = at + (12 if simple else 28)
            room = at + size - 4 - start
            number = 0 if simple else _u32(data, at + 8, big_endian)
            if kind == _OLD_PACKET_BLOCK:  # half of the word counts dropped packets
                number = number >> 16 if big_endian else number & 0xFFFF
            if room < 0 or number >= len(interfaces):
                return at, count, _DAMAGED
            interface, length = interfaces[number], _u32(data, start - 4, big_endian)
            if simple:
                captured = min(length, room, interface.snap if interface.snap else room)
            else:
                captured = _u32(data, at + 20, big_endian)
                ticks = uint64(
                    _u32(data, at + 12, big_endian) << 32 | _u32(data, at + 16, big_endian)
                )
                time = interface.epoch + ticks // interface.ticks
                time += ticks % interface.ticks / interface.ticks
            if captured > room:
                return at, count, _DAMAGED
            frame = frames[count]
            frame.time, frame.start, frame.end = time, start, start + captured
            frame.length, frame.link = max(length, captured), interface.link
            count += 1
        at += size
    return at, count, 12
