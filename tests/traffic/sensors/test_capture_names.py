"""DNS, TLS and HTTP in captures."""

import ssl
from contextlib import suppress
from ipaddress import ip_address
from itertools import pairwise

import pytest

from tests import captures as c
from tests.captures import CLIENT, SERVER, T0, dns_message, down, ip, pcap, read, tls_records, up

HELLO = tls_records(c.client_hello(b"Far.Example.", padding=1800))


def query(message):
    return ip(CLIENT, SERVER, 17, c.datagram(50000, 53, message))


def response(message):
    return ip(SERVER, CLIENT, 17, c.datagram(53, 50000, message))


def pieces(stream, *cuts, send=up, seq=2**32 - 9, **options):
    edges = pairwise((0, *cuts, len(stream)))
    return [send("PA", stream[a:b], (seq + a) % 2**32, **options) for a, b in edges]


def test_queries_and_their_answers_are_the_clients():
    addresses = [(1, ip_address("203.0.113.9").packed), (28, ip_address("2001:db8::9").packed)]
    frames = [
        query(dns_message([b"WWW", b"Example"])),
        response(dns_message([b"www", b"example"], 1, 0, [(5, b"\x01a\xc0\x10"), *addresses])),
        response(dns_message([b"gone"], 16, 3)),
        query(dns_message([], 65399)),
    ]
    lookups = read(pcap(frames))[0].dns
    assert set(lookups["src", "src_port", "dst", "dst_port"].rows()) == {
        (CLIENT, 50000, SERVER, 53)
    }
    assert lookups["name", "type", "rcode", "answers"].rows() == [
        ("www.example", "A", None, None),
        ("www.example", "A", "NOERROR", "203.0.113.9,2001:db8::9"),
        ("gone", "TXT", "NXDOMAIN", None),
        (None, "TYPE65399", None, None),
    ]


def test_odd_bytes_in_a_name_are_spelt_out():
    longest = [b"\xff" * 63] * 3 + [b"\xff" * 61]
    frames = [query(dns_message(name, 10)) for name in ([b"a\xe9\n.\\", b"t"], longest)]
    assert read(pcap(frames))[0].dns["name"].to_list() == [
        r"a\xe9\x0a\x2e\x5c.t",
        ".".join(r"\xff" * len(label) for label in longest),
    ]


def test_what_is_no_dns_on_its_port_is_only_a_connection():
    loop = dns_message([])[:12] + b"\xc0\x0c\x00\x01\x00\x01"
    frames = [query(b"x" * 40), query(b""), query(loop), query(dns_message([b"a" * 63] * 4))]
    events, stats = read(pcap(frames))
    assert (events.dns.height, events.connections.height, stats.problem) == (0, 1, "")


def test_dns_over_tcp_is_joined_across_segments():
    stream = b"".join(c.sized(2, dns_message([name, b"test"])) for name in (b"a", b"b", b"c"))
    first, second, third = pieces(stream, 1, 60, ports=(50000, 53))
    frames = [first, third, second, second, query(dns_message([b"d"]))]
    assert read(pcap(frames))[0].dns["name", "proto"].rows() == [
        *((f"{name}.test", "tcp") for name in "abc"),
        ("d", "udp"),
    ]


@pytest.mark.parametrize(
    "frames",
    [
        pieces(HELLO),
        pieces(HELLO) * 2,
        pieces(HELLO, 1400) * 2,
        pieces(HELLO, 2, 4, len(HELLO) - 5),
        [pieces(HELLO, 600, 1200)[n] for n in (0, 2, 0, 1)],
        [pieces(HELLO, 900)[0], pieces(HELLO, 600)[1]],
        pieces(tls_records(c.client_hello(b"far.example"), size=50), 70),
        pieces(HELLO, ports=(50000, 53)),
    ],
)
def test_a_hello_gives_its_name_once_however_it_is_split(frames):
    sessions = read(pcap(frames))[0].tls
    assert sessions["start", "src", "name", "self_signed"].rows() == [
        (T0, CLIENT, "far.example", None)
    ]


@pytest.mark.parametrize("name", ["real.example", None])
def test_the_hello_of_openssl(name):
    context, sent = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), ssl.MemoryBIO()
    context.check_hostname = False
    with suppress(ssl.SSLWantReadError):
        context.wrap_bio(ssl.MemoryBIO(), sent, server_hostname=name).do_handshake()
    assert read(pcap(pieces(sent.read(), 100)))[0].tls["name"].to_list() == [name]


@pytest.mark.parametrize("issuer", [b"itself", b"an authority"])
def test_a_visible_certificate_adds_whether_it_is_self_signed(issuer):
    flight = tls_records(c.server_flight(issuer, b"itself"), size=42)
    sessions = read(pcap(pieces(HELLO) + pieces(flight, 47, 90, send=down)))[0].tls
    assert sessions["start", "src", "name", "self_signed"].rows() == [
        (T0, CLIENT, "far.example", None),
        (T0, CLIENT, "far.example", issuer == b"itself"),
    ]


@pytest.mark.parametrize("cuts", [(), (7,), (12, 25)])
@pytest.mark.parametrize(
    ("head", "expected"),
    [
        (
            b"POST /a HTTP/1.1\r\nHOST: A.test:8080\r\nReferer: /b\r\nUser-Agent: c\x1b\r\n\r\n",
            ("a.test", "POST", r"c\x1b", "/b"),
        ),
        (b"CONNECT b.test:443 HTTP/1.1\r\nHost: proxy\r\n\r\n", ("b.test", "CONNECT", None, None)),
        (b"GET http://u:p@[2001:db8::1]:81/a HTTP/1.0\n\n", ("2001:db8::1", "GET", None, None)),
        (b"PUT /a file HTTP/1.0\r\n\r\nHost: body.test\r\n", (None, "PUT", None, None)),
        (b"GET /unfinished HTTP/1.1\r\nHost: c.test\r\nUser-Ag", ("c.test", "GET", None, None)),
    ],
)
def test_http_requests_on_any_port(head, expected, cuts):
    requests = read(pcap(pieces(head, *cuts, ports=(50000, 4444))))[0].http
    assert requests["name", "method", "user_agent", "referrer"].rows() == [expected]


def test_a_connection_may_hold_several_requests_and_then_tls():
    heads = [b"GET / HTTP/1.1\r\nHost: a.test\r\n\r\n", b"CONNECT far.example:443 HTTP/1.1\r\n\r\n"]
    other = b"OPTIONS rtsp://camera RTSP/1.0\r\n\r\n"
    frames = [up("PA", data, 100 * n) for n, data in enumerate([other, *heads, HELLO])]
    events, _ = read(pcap(frames))
    assert events.http["name"].to_list() == ["a.test", "far.example"]
    assert events.tls["name"].to_list() == ["far.example"]


def test_names_lost_to_the_snap_length_are_told_and_not_guessed():
    frames = [
        query(dns_message([b"a" * 60, b"test"])),
        response(dns_message([b"short"], 1, 0, [(1, bytes([203, 0, 113, n])) for n in range(9)])),
        up("PA", HELLO),
        up("PA", b"GET /" + b"a" * 24 + b" HTTP/1.1\r\nHost: cut.off.test\r\n\r\n", ports=(1, 80)),
    ]
    events, stats = read(pcap(frames, snap=96))
    assert events.dns["name", "answers"].rows() == [("short", "203.0.113.0,203.0.113.1")]
    assert (events.tls.height, events.http.height, stats.used) == (0, 0, 4)
    assert "snap length cut off 3 of the names" in stats.problem
