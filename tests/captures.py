"""Builds packets and capture files, and reads them back."""

import struct
from ipaddress import ip_address

from swarmids.traffic.events import Events
from swarmids.traffic.input_stats import InputStats
from swarmids.traffic.sensors.capture import read_capture

T0 = 1_700_000_000
CLIENT, SERVER = "10.0.0.1", "192.0.2.1"
CLIENT6, SERVER6 = "2001:db8::1", "fe80::ff:0:2"
RAW_IP = 101
_FLAGS = {"F": 1, "S": 2, "R": 4, "P": 8, "A": 16}


def ip(src, dst, proto, payload, *, size=None, identity=0, offset=0, more=False, options=b""):
    ends = ip_address(src).packed + ip_address(dst).packed
    if ":" in src:
        if offset or more:
            proto, payload = 44, struct.pack(">BxHI", proto, offset | more, identity) + payload
        size = len(payload) if size is None else size
        return struct.pack(">IHBB", 6 << 28, size, proto, 64) + ends + payload
    header = 20 + len(options)
    size = header + len(payload) if size is None else size
    fields = (0x40 | header // 4, size, identity, more << 13 | offset // 8, 64, proto)
    return struct.pack(">BxHHHBB2x", *fields) + ends + options + payload


def segment(src_port, dst_port, flags, payload=b"", seq=0, ack=0):
    bits = sum(_FLAGS[flag] for flag in flags)
    return struct.pack(">HHIIBBH4x", src_port, dst_port, seq, ack, 0x50, bits, 8192) + payload


def datagram(src_port, dst_port, payload=b""):
    return struct.pack(">HHH2x", src_port, dst_port, 8 + len(payload)) + payload


def up(flags, payload=b"", seq=0, ports=(50000, 443)):
    """A TCP packet from the client."""
    return ip(CLIENT, SERVER, 6, segment(*ports, flags, payload, seq))


def down(flags, payload=b"", seq=0, ports=(50000, 443), ack=0):
    return ip(SERVER, CLIENT, 6, segment(*ports[::-1], flags, payload, seq, ack))


def ethernet(payload, kind=0x0800):
    return bytes(range(2, 14)) + struct.pack(">H", kind) + payload


def timed(frames):
    """Pairs of seconds after T0 and a frame. A frame without a time follows 1/64 s later."""
    time = -1 / 64
    for frame in frames:
        time, frame = frame if isinstance(frame, tuple) else (time + 1 / 64, frame)
        yield time, frame


def pcap(frames, link=RAW_IP, order="<", nanoseconds=False, snap=65535):
    magic, ticks = (0xA1B23C4D, 10**9) if nanoseconds else (0xA1B2C3D4, 10**6)
    parts = [struct.pack(f"{order}IHH8xII", magic, 2, 4, snap, link)]
    for time, frame in timed(frames):
        fields = (T0 + int(time // 1), round(time % 1 * ticks), len(frame[:snap]), len(frame))
        parts.append(struct.pack(f"{order}4I", *fields) + frame[:snap])
    return b"".join(parts)


def block(kind, body, order="<"):
    body += bytes(-len(body) % 4)
    size = struct.pack(f"{order}I", 12 + len(body))
    return struct.pack(f"{order}I", kind) + size + body + size


def section(order="<"):
    return block(0x0A0D0D0A, struct.pack(f"{order}IHHq", 0x1A2B3C4D, 1, 0, -1), order)


def interface(link=RAW_IP, order="<", resolution=6, epoch=0):
    options = struct.pack(
        f"{order}HH5s3xHHB3xHHq4x", 2, 5, b"eth10", 9, 1, resolution, 14, 8, epoch
    )
    return block(1, struct.pack(f"{order}H2xI", link, 0) + options, order)


def packet_block(frame, ticks, number=0, order="<"):
    fields = (number, *divmod(ticks, 2**32), len(frame), len(frame))
    return block(6, struct.pack(f"{order}5I", *fields) + frame, order)


def pcapng(frames, link=RAW_IP, order="<"):
    blocks = (packet_block(f, round((T0 + t) * 10**6), 0, order) for t, f in timed(frames))
    return section(order) + interface(link, order) + b"".join(blocks)


def dns_message(labels, kind=1, rcode=None, answers=()):
    """A query, or with `rcode` a response. Each answer is a type and its bytes."""
    flags = 0x0100 if rcode is None else 0x8180 | rcode
    name = b"".join(bytes([len(label)]) + label for label in labels) + b"\0"
    records = (struct.pack(">HHHIH", 0xC00C, t, 1, 60, len(data)) + data for t, data in answers)
    head = struct.pack(">4H4x", 7, flags, 1, len(answers))
    return head + name + struct.pack(">HH", kind, 1) + b"".join(records)


def sized(width, body):
    return len(body).to_bytes(width) + body


def tls_records(handshake, size=1 << 14):
    pieces = (handshake[at : at + size] for at in range(0, len(handshake), size))
    return b"".join(b"\x16\x03\x03" + sized(2, piece) for piece in pieces)


def client_hello(name, padding=40):
    extensions = b"\x00\x15" + sized(2, bytes(padding))
    if name:
        extensions += b"\x00\x00" + sized(2, sized(2, b"\x00" + sized(2, name)))
    body = b"\x03\x03" + bytes(32) + sized(1, bytes(32)) + sized(2, b"\x13\x01") + sized(1, b"\0")
    return b"\x01" + sized(3, body + sized(2, extensions))


def server_flight(issuer, subject):
    """A server's hello and a certificate, of which only the outline is right."""

    def element(tag, body):
        return bytes([tag]) + (sized(1, body) if len(body) < 128 else b"\x82" + sized(2, body))

    fields = (b"algorithm", issuer, b"validity", subject, bytes(300))
    signed = element(0xA0, b"\x02\x01\x02") + element(2, b"\x07")
    signed += b"".join(element(0x30, field) for field in fields)
    chain = sized(3, sized(3, element(0x30, element(0x30, signed))))
    return b"\x02" + sized(3, b"\x03\x03" + bytes(36)) + b"\x0b" + sized(3, chain)


def read(data, chunk=1 << 20):
    """All the events of a capture's bytes, and its account."""
    stats = InputStats("test.pcap")
    chunks = (data[at : at + chunk] for at in range(0, len(data), chunk))
    return Events.concat(read_capture(chunks, stats)), stats
