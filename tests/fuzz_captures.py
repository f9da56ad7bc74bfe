"""Feeds damaged captures to the reader: `NUMBA_BOUNDSCHECK=1 python -m tests.fuzz_captures 9999`.

Set NUMBA_CACHE_DIR to an empty folder too, since cached kernels check no bounds.
"""

import random
import struct
import sys
from contextlib import suppress

import numpy as np

from swarmids.traffic.sensors.capture import dns, http, packets, tls
from swarmids.traffic.sensors.capture.frames import FRAME
from tests import captures as c
from tests.captures import CLIENT, CLIENT6, SERVER, SERVER6, ethernet, ip
from tests.fuzz.damage import with_odd_bytes


def words(*values):
    return struct.pack(f">{len(values)}H", *values)


def outer(proto, payload):
    return ethernet(ip("198.51.100.1", "198.51.100.2", proto, payload))


def ppp(packet, kind):
    return words(0x21 if kind == 0x0800 else 0x57) + packet


LABELS = words(1, 0x0040, 2, 0x0140)
# A link type, and how to wrap an IP packet `p` whose EtherType is `k`.
WRAPPINGS = {
    "raw": (101, lambda p, k: p),
    "ethernet": (1, ethernet),
    "loopback": (0, lambda p, k: b"\x02\0\0\0" + p),
    "ppp": (50, lambda p, k: b"\xff\x03" + ppp(p, k)),
    "cooked": (113, lambda p, k: words(0, 1, 6, 1, 2, 3, 0, k) + p),
    "cooked 2": (276, lambda p, k: words(k, 0, 0, 2, 1, 6, 1, 2, 3, 0) + p),
    "snap": (1, lambda p, k: ethernet(words(0xAAAA, 0x0300, 0, k) + p, 8 + len(p))),
    "vlan": (1, lambda p, k: ethernet(words(7, k) + p, 0x8100)),
    "802.1ad": (1, lambda p, k: ethernet(words(7, 0x8100, 8, k) + p, 0x88A8)),
    "mpls": (1, lambda p, k: ethernet(LABELS + p, 0x8847)),
    "pseudowire": (1, lambda p, k: ethernet(LABELS + bytes(4) + ethernet(p, k), 0x8847)),
    "pppoe": (1, lambda p, k: ethernet(words(0x1100, 9, len(p) + 2) + ppp(p, k), 0x8864)),
    "ip in ip": (1, lambda p, k: outer(4 if k == 0x0800 else 41, p)),
    "gre": (1, lambda p, k: outer(47, words(0xB000, k) + bytes(12) + p)),
    "gre bridge": (1, lambda p, k: outer(47, words(0x2000, 0x6558, 0, 1) + ethernet(p, k))),
    "erspan 1": (1, lambda p, k: outer(47, words(0, 0x88BE) + ethernet(p, k))),
    "erspan 2": (
        1,
        lambda p, k: outer(47, words(0x1000, 0x88BE, 0, 1, 0x1000, 1, 0, 0) + ethernet(p, k)),
    ),
    "erspan 3": (
        1,
        lambda p, k: outer(
            47, words(0x1000, 0x22EB, 0, 1, 0x2000, 1, 0, 0, 0, 1) + bytes(8) + ethernet(p, k)
        ),
    ),
    "vxlan": (
        1,
        lambda p, k: outer(17, c.datagram(50001, 4789, words(0x0800, 0, 0, 256) + ethernet(p, k))),
    ),
    "geneve": (
        1,
        lambda p, k: outer(
            17, c.datagram(50001, 6081, words(0x0100, 0x6558, 0, 256, 0, 0) + ethernet(p, k))
        ),
    ),
}
ANSWER = c.dns_message([b"a", b"test"], 1, 0, [(5, b"\x01b\0"), (1, bytes(4)), (28, bytes(16))])
HELLO = c.tls_records(c.client_hello(b"a.test"))
FLIGHT = c.tls_records(c.server_flight(b"a", b"a"))
REQUEST = b"GET http://a.test/ HTTP/1.1\r\nHost: a.test\r\nUser-Agent: b\r\n\r\n"
# Something for each kind of event.
MIXED = [
    *(c.up("S"), c.down("SA"), c.up("PA", HELLO[:50], 1), c.up("PA", HELLO[50:], 51)),
    c.down("PA", FLIGHT, 1),
    ip(CLIENT6, SERVER6, 17, c.datagram(50000, 53, c.dns_message([b"a", b"test"]))),
    ip(SERVER6, CLIENT6, 17, c.datagram(53, 50000, ANSWER), more=True),
    ip(SERVER6, CLIENT6, 17, bytes(24), offset=96),
    c.down("PA", c.sized(2, ANSWER), ports=(50001, 53)),
    ip(CLIENT, SERVER, 1, b"\x08" + bytes(7)),
    (700, c.up("PA", REQUEST, ports=(50002, 80))),
    *(c.up("A"), c.up("FA"), c.down("FA"), c.up("A"), c.up("S", seq=9)),
]


def fuzz(seed):
    rng, inner = random.Random(seed), [frame for _, frame in c.timed(MIXED)]
    firsts = np.zeros(4, packets.FIRST_FRAGMENT)
    # A frame at a time, so that a read past its end is a read past the array's.
    for link, wrap in WRAPPINGS.values():
        frame = with_odd_bytes(wrap(rng.choice(inner), 0x0800), rng)
        row = np.array([(0, 0, len(frame), len(frame) + rng.choice([0, 99]), link)], FRAME)
        packet = np.zeros(1, packets.PACKET)
        packets.decode(np.frombuffer(frame, np.uint8), row, firsts, packet)
        assert 0 <= packet["start"][0] <= packet["end"][0] <= len(frame)
    for _ in range(5):
        packet = np.zeros(1, packets.PACKET)
        packet["src_port"] = 53
        dns.read(b"", packet, [(0, with_odd_bytes(ANSWER, rng))])
        for parse, stream in ((tls.server_name, HELLO), (tls.self_signed, FLIGHT)):
            with suppress(EOFError):
                parse(with_odd_bytes(stream, rng))
        with suppress(EOFError):
            http.request(with_odd_bytes(REQUEST, rng), last=True)
    frames = [(time, with_odd_bytes(frame, rng)) for time, frame in c.timed(MIXED * 2)]
    form = rng.choice([c.pcap, c.pcapng])
    events, account = c.read(
        with_odd_bytes(form(rng.choice([MIXED, frames])), rng), rng.choice([900, 9999])
    )
    assert events.connections["packets"].sum() <= account.used


if __name__ == "__main__":
    for seed in range(int(sys.argv[1])):
        fuzz(seed)
