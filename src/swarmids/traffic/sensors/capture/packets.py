"""Decodes each frame's headers, through any tunnels, down to the innermost IP packet.

Numba checks no bounds, so every read here follows a comparison with `end`.
"""

import numpy as np
from numba import int64, njit

PACKET = np.dtype(
    [
        ("time", "f8"),
        *((half, "i8") for half in ("src_high", "src_low", "dst_high", "dst_low")),
        ("bytes", "i8"),  # IP bytes on the wire
        ("seq", "i8"),
        ("ack", "i8"),
        ("start", "i8"),  # of the captured part of the TCP or UDP payload
        ("end", "i8"),
        ("length", "i8"),  # of that payload on the wire
        ("src_port", "i4"),
        ("dst_port", "i4"),
        ("proto", "i2"),
        ("tcp_flags", "i2"),
        ("status", "i4"),
    ]
)
# What a datagram's first fragment said, for the later ones, which carry no ports.
FIRST_FRAGMENT = np.dtype([("key", "i8"), ("seq", "i8"), ("src_port", "i4"), ("dst_port", "i4")])
ICMP, TCP, UDP, ICMP6, SCTP = 1, 6, 17, 58, 132
FRAGMENT = 256  # stands for the protocol of fragments whose first was not seen

# A packet's status. The rest of a tunnel's datagram is `COUNTED` with its first fragment.
DECODED, COUNTED, ARP, NOT_IP, CUT, MALFORMED, UNKNOWN_LINK, UNKNOWN_TYPE, BAD_TIME = range(9)
# Decoding goes from layer to layer. A layer is named by its EtherType, or by one of these.
_ETHERNET, _PPP, _IPV4, _IPV6, _ANY_IP = 0x6558, 0x880B, 0x0800, 0x86DD, 0x10000
_DONE = 0x20000  # plus the status
_VLAN, _MPLS, _PPPOE = (0x8100, 0x88A8, 0x9100, 0x9200), (0x8847, 0x8848), 0x8864
# Discovery, authentication, link control, storage, industrial and home-network protocols.
_NOT_IP = (
    *(0x0842, 0x6002, 0x8035, 0x809B, 0x80F3, 0x8137, 0x8808, 0x8809, 0x8863, 0x886C, 0x887B),
    *(0x888E, 0x8892, 0x8899, 0x88A2, 0x88A4, 0x88B8, 0x88BA, 0x88CC, 0x88D9, 0x88E1, 0x88E3),
    *(0x88F7, 0x8902, 0x8906, 0x890D, 0x8912, 0x8914, 0x893A, 0x9000),
)
_MOST_LAYERS = 32
_LATEST_TIME = 1e11
_IN_TUNNEL = -1  # for a first fragment's ports


@njit
def _u16(data: np.ndarray, at: int) -> int:
    return data[at] << 8 | int64(data[at + 1])


@njit
def _u32(data: np.ndarray, at: int) -> int:
    return _u16(data, at) << 16 | _u16(data, at + 2)


@njit(cache=True, nogil=True)
def decode(data: np.ndarray, frames: np.ndarray, firsts: np.ndarray, packets: np.ndarray) -> None:
    """Fill a packet for each frame. `firsts` lasts between calls; its size is a power of two."""
    for i in range(len(frames)):
        frame, packet = frames[i], packets[i]
        packet.time = frame.time
        layer, at = _link(data, frame.start, frame.end, frame.link)
        for _ in range(_MOST_LAYERS):
            if layer >= _DONE:
                break
            if layer in (_IPV4, _IPV6, _ANY_IP):
                layer, at = _ip(data, at, frame.end, frame.start + frame.length, firsts, packet)
            else:
                layer, at = _below_ip(data, at, frame.end, layer)
        packet.status = layer - _DONE if layer >= _DONE else MALFORMED
        if packet.status == CUT and frame.length == frame.end - frame.start:
            packet.status = MALFORMED
        if not 0 <= frame.time <= _LATEST_TIME:
            packet.status = BAD_TIME


@njit
def _link(data: np.ndarray, at: int, end: int, link: int) -> tuple[int, int]:
    """The first layer and its place, by the LINKTYPE numbers of tcpdump.org."""
    if link == 1:
        return _ETHERNET, at
    if link in (12, 14, 101, 228, 229):
        return _ANY_IP, at
    if link in (0, 108):  # BSD loopback, whose numbers for IPv6 differ between systems
        return _ANY_IP, at + 4
    if link in (9, 50):
        return _PPP, at
    if link in (113, 276):  # Linux cooked, versions 1 and 2
        size, kind = (16, 14) if link == 113 else (20, 0)
        if at + size > end:
            return _DONE + CUT, at
        return _u16(data, at + kind), at + size
    return _DONE + UNKNOWN_LINK, at


@njit
def _below_ip(data: np.ndarray, at: int, end: int, layer: int) -> tuple[int, int]:
    """The layer within this one, and its place."""
    if layer == _ETHERNET or layer in _VLAN:
        at += 14 if layer == _ETHERNET else 4
        return (_u16(data, at - 2) if at <= end else _DONE + CUT), at
    if layer in _MPLS:
        if at + 5 > end:
            return _DONE + CUT, at
        if not data[at + 2] & 1:  # more labels follow
            return layer, at + 4
        version = data[at + 4] >> 4
        if version in (4, 6):
            return _ANY_IP, at + 4
        return _ETHERNET, at + (8 if version == 0 else 4)  # a pseudowire, and its control word
    if layer == _PPPOE:
        return _PPP, at + 6
    if layer == _PPP:
        if at + 4 > end:
            return _DONE + CUT, at
        at += 2 if _u16(data, at) == 0xFF03 else 0
        kind, at = (int64(data[at]), at + 1) if data[at] & 1 else (_u16(data, at), at + 2)
        if kind in (0x21, 0x57):
            return _ANY_IP, at
        return _DONE + (NOT_IP if kind >= 0x8000 else UNKNOWN_TYPE), at
    if 0 < layer <= 1500:  # a length: IEEE 802.2 follows, which holds an EtherType only in SNAP
        if at + 8 <= end and _u32(data, at) == 0xAAAA0300 and _u16(data, at + 4) == 0:
            return _u16(data, at + 6), at + 8
        return _DONE + NOT_IP, at
    if layer == 0x0806:
        return _DONE + ARP, at
    return _DONE + (NOT_IP if layer in _NOT_IP else UNKNOWN_TYPE), at


@njit
def _ip(
    data: np.ndarray, at: int, end: int, wire_end: int, firsts: np.ndarray, packet: np.record
) -> tuple[int, int]:
    """Read an IP packet into `packet`. If it is a tunnel's, give the layer within."""
    if at + 20 > end:
        return _DONE + CUT, at
    begin, version = at, data[at] >> 4
    fragment = identity = 0  # the offset in bytes, plus 1 if more fragments follow
    if version == 4:
        size, proto = _u16(data, at + 2), int64(data[at + 9])
        identity, field = _u16(data, at + 4), _u16(data, at + 6)
        fragment = (field & 0x1FFF) << 3 | field >> 13 & 1
        packet.src_high = packet.dst_high = 0
        packet.src_low = 0xFFFF << 32 | _u32(data, at + 12)
        packet.dst_low = 0xFFFF << 32 | _u32(data, at + 16)
        at += (data[at] & 15) * 4
    elif version == 6:
        if at + 40 > end:
            return _DONE + CUT, at
        size, proto = _u16(data, at + 4), int64(data[at + 6])
        size += 40 if size else 0
        packet.src_high = _u32(data, at + 8) << 32 | _u32(data, at + 12)
        packet.src_low = _u32(data, at + 16) << 32 | _u32(data, at + 20)
        packet.dst_high = _u32(data, at + 24) << 32 | _u32(data, at + 28)
        packet.dst_low = _u32(data, at + 32) << 32 | _u32(data, at + 36)
        at += 40
    else:
        return _DONE + MALFORMED, at
    # Authentication headers, and IPv6's hop-by-hop, routing, fragment and destination headers.
    while fragment < 8 and (proto == 51 or (version == 6 and proto in (0, 43, 44, 60))):
        if at + 8 > end:
            return _DONE + CUT, at
        step = 8 + data[at + 1] * (4 if proto == 51 else 8)
        if proto == 44:
            step, fragment, identity = 8, _u16(data, at + 2) & 0xFFF9, _u32(data, at + 4)
        proto, at = int64(data[at]), at + step
    size = size if size else wire_end - begin  # left at 0 for the network card to fill in
    if not 20 <= at - begin <= size:
        return _DONE + MALFORMED, at
    end = min(end, begin + size)  # without the link's padding
    packet.bytes, packet.proto = size, proto
    packet.src_port = packet.dst_port = packet.tcp_flags = packet.seq = packet.ack = 0
    packet.start = packet.end = packet.length = 0
    if fragment >= 8:
        if fragment >> 3 == 1 and proto == TCP and at + 6 <= end:  # scanners split the header
            packet.tcp_flags = data[at + 5]
        return _DONE + _join_fragment(firsts, identity, packet), at
    layer, inner = _tunnel(data, at, end, proto)
    if layer == _DONE:
        layer += _transport(data, at, end, begin + size, fragment == 1, packet)
    else:
        packet.src_port = _IN_TUNNEL
    if fragment and layer <= _DONE:
        for key in _fragment_keys(identity, packet):
            first = firsts[key >> 32 & len(firsts) - 1]
            first.key, first.seq = key, packet.seq
            first.src_port, first.dst_port = packet.src_port, packet.dst_port
    return layer, inner


@njit
def _fragment_keys(identity: int, packet: np.record) -> tuple[int, int]:
    """Hashes of the datagram, and of its hosts alone, for fragments that overtake the first."""
    key = int64(packet.proto)
    for half in (packet.src_high, packet.src_low, packet.dst_high, packet.dst_low):
        key = (key ^ key >> 29 ^ half) * 0x2545F4914F6CDD1D
    return (key + identity + 1) * 0x2545F4914F6CDD1D, key


@njit
def _join_fragment(firsts: np.ndarray, identity: int, packet: np.record) -> int:
    for key in _fragment_keys(identity, packet):
        first = firsts[key >> 32 & len(firsts) - 1]
        if first.key == key:
            packet.src_port, packet.dst_port, packet.seq = first.src_port, first.dst_port, first.seq
            return COUNTED if first.src_port == _IN_TUNNEL else DECODED
    packet.proto, packet.tcp_flags = FRAGMENT, 0
    return DECODED


@njit
def _tunnel(data: np.ndarray, at: int, end: int, proto: int) -> tuple[int, int]:
    """The layer that this IP payload carries and its place, or `_DONE` if it is no tunnel."""
    if proto in (4, 41):
        return _ANY_IP, at
    if proto == 47 and at + 4 <= end and _u16(data, at) & 0x4007 == 0:  # GRE, version 0
        flags, kind = data[at], _u16(data, at + 2)
        numbered = flags >> 4 & 1
        at += 4 * (1 + (flags >> 7) + (flags >> 5 & 1) + numbered)
        if kind == 0x88BE:  # ERSPAN I has no sequence number and no header, unlike II
            return _ETHERNET, at + 8 * numbered
        if kind == 0x22EB:  # ERSPAN III, whose last bit announces a subheader
            return _ETHERNET, at + (20 if at + 12 <= end and data[at + 11] & 1 else 12)
        if kind in (_ETHERNET, _IPV4, _IPV6) or kind in _MPLS:
            return kind, at
    # A server's reply may go to a tunnel's port by chance, so the header must fit too.
    elif proto == UDP and at + 16 <= end and _u16(data, at) >= 1024:
        port, flags, kind = _u16(data, at + 2), data[at + 8], _u16(data, at + 10)
        if port in (4789, 8472) and flags & 0x7F == 0x08 and data[at + 15] == 0:  # VXLAN
            return _ETHERNET, at + 16
        if port == 6081 and flags < 0x40 and kind in (_ETHERNET, _IPV4, _IPV6):  # Geneve
            return kind, at + 16 + 4 * flags
    return _DONE, at


@njit
def _transport(
    data: np.ndarray, at: int, end: int, wire_end: int, fragment: bool, packet: np.record
) -> int:
    if packet.proto in (ICMP, ICMP6):
        if at >= end:
            return CUT
        packet.src_port, packet.dst_port = _icmp_ports(packet.proto, int64(data[at]))
    elif packet.proto in (TCP, UDP, SCTP):
        if at + 4 > end:
            return CUT
        packet.src_port, packet.dst_port = _u16(data, at), _u16(data, at + 2)
        header = 8
        if packet.proto == TCP:
            packet.seq = _u32(data, at + 4) if at + 8 <= end else 0
            if at + 14 > end:
                return DECODED if fragment else CUT
            packet.ack, packet.tcp_flags = _u32(data, at + 8), data[at + 13]
            header = max(20, (data[at + 12] >> 4) * 4)
        packet.start, packet.end = min(at + header, end), end
        packet.length = max(0, wire_end - at - header)
    return DECODED


@njit
def _icmp_ports(proto: int, kind: int) -> tuple[int, int]:
    """Ports that mirror each other in a request and its reply. The first one's low byte is the
    message's type, and it is 256 more in a reply."""
    if proto == ICMP and kind in (0, 8):
        return (8, 256) if kind == 8 else (256, 8)
    requests = (13, 15, 17) if proto == ICMP else (128, 133, 135)
    if kind in requests:
        return kind, 256 + kind + 1
    if kind - 1 in requests:
        return 256 + kind, kind - 1
    return kind, 512
