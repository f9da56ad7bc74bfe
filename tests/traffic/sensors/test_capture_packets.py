"""Links, tunnels, fragments and short snap lengths."""

import pytest

from tests import captures as c
from tests.captures import CLIENT, CLIENT6, SERVER, SERVER6, ethernet, ip, pcap, read
from tests.fuzz_captures import WRAPPINGS

ENDS = [(CLIENT, SERVER), (CLIENT6, SERVER6)]


def flows(frames, *columns, **form):
    return read(pcap(frames, **form))[0].connections.select(columns).rows()


@pytest.mark.parametrize("ends", ENDS)
@pytest.mark.parametrize("name", WRAPPINGS)
def test_the_innermost_packet_is_metered(name, ends):
    link, wrap = WRAPPINGS[name]
    call = ip(*ends, 6, c.segment(50000, 22, "S"))
    refusal = ip(*ends[::-1], 6, c.segment(22, 50000, "RA"))
    frames = [wrap(packet, 0x86DD if ":" in ends[0] else 0x0800) for packet in (call, refusal)]
    found = flows(frames, "src", "dst", "dst_port", "state", "bytes", link=link)
    assert found == [(*ends, 22, "rejected", 2 * len(call))]


def test_what_only_resembles_a_tunnel_is_a_flow():
    frames = [
        ip(SERVER, CLIENT, 17, c.datagram(53, 4789, b"\x08" + bytes(60))),
        ip(SERVER, CLIENT, 17, c.datagram(3478, 6081, b"\x01\x01" + bytes(60))),
        ip(CLIENT, SERVER, 47, b"\x30\x01\x88\x0b" + bytes(40)),  # PPTP
    ]
    assert flows(frames, "proto", "dst_port") == [("udp", 4789), ("udp", 6081), ("gre", 0)]


def test_options_and_extension_headers_are_stepped_over():
    chain = b"\x2b\x00" + bytes(6) + b"\x33\x01" + bytes(14) + b"\x3a\x01" + bytes(10)
    frames = [
        ip(CLIENT, SERVER, 1, b"\x08" + bytes(7), options=b"\x01" * 8),
        ip(CLIENT6, SERVER6, 0, chain + b"\x80" + bytes(7)),
    ]
    assert flows(frames, "proto", "src_port") == [("icmp", 8), ("ipv6-icmp", 128)]


@pytest.mark.parametrize("ends", ENDS)
@pytest.mark.parametrize("size", [None, 0])  # 0 is left for the network card to fill in
def test_bytes_are_those_on_the_wire(ends, size):
    packet = ip(*ends, 6, c.segment(50000, 443, "PA", bytes(3000)), size=size)
    assert flows([ethernet(packet)], "bytes", link=1, snap=68) == [(len(packet),)]


def test_padding_is_not_counted():
    assert flows([ethernet(c.up("S") + bytes(6))], "bytes", link=1) == [(40,)]


@pytest.mark.parametrize("ends", ENDS)
def test_later_fragments_join_the_flow_of_their_first(ends):
    frames = [ip(*ends, 17, c.datagram(7, n, bytes(8)), identity=n, more=True) for n in (1, 2)]
    frames += [ip(*ends, 17, bytes(16), identity=n, offset=16) for n in (1, 1, 2)]
    frames.append(ip(*ends, 17, bytes(16), identity=3, offset=16))  # ahead of its first
    assert flows(frames, "dst_port", "packets") == [(1, 3), (2, 3)]


def test_a_flood_of_bare_fragments_counts_but_calls_no_port():
    frames = [ip(SERVER, CLIENT, 17, bytes([n] * 80), identity=n, offset=1480) for n in range(200)]
    assert flows(frames, "proto", "state", "bytes") == [("fragment", "other", 20000)]


def test_a_syn_split_within_its_header_is_a_call():
    syn = c.segment(50000, 22, "S", seq=99)
    frames = [ip(CLIENT, SERVER, 6, syn[n : n + 8], offset=n, more=n < 16) for n in (0, 8, 16)]
    assert flows(frames, "dst_port", "state", "packets") == [(22, "unanswered", 3)]


def test_a_fragmented_tunnel_gives_only_the_flow_within():
    inner = c.up("PA", bytes(200))
    outer = ("198.51.100.1", "198.51.100.2", 4)
    frames = [ip(*outer, inner[:80], more=True), ip(*outer, inner[80:], offset=80)]
    assert flows(frames, "src", "bytes") == [(CLIENT, 240)]


def test_every_packet_is_accounted_for():
    frames = [
        ethernet(c.up("S")),
        ethernet(bytes(28), 0x0806),
        ethernet(bytes(28), 0x88CC),
        ethernet(b"\x42\x42\x03" + bytes(35), 38),  # spanning tree
        ethernet(bytes(28), 0x88E5),  # MACsec, which hides IP
        ethernet(b"\x41" + c.up("S")[1:]),
        ethernet(c.up("S")[:25]),
        ethernet(ip(CLIENT6, SERVER6, 6, c.segment(1, 2, "S")), 0x86DD),
    ]
    stats = read(pcap(frames, link=1, snap=60), chunk=100)[1]
    assert (stats.used, stats.unused) == (1, {"ARP": 1, "frames that are not IP": 2})
    assert stats.skipped == {
        "unknown network protocol": 1,
        "malformed headers": 2,
        "headers cut off by the snap length": 1,
    }
    assert stats.first_skipped.startswith("packet 5: 02 03 04")
    assert read(pcap(frames, link=127))[1].skipped == {"unsupported link type 127": 8}
