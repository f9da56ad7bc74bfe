"""The forms of capture files, whole and damaged."""

import os
import struct
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from swarmids.traffic.events import SCHEMAS
from swarmids.traffic.input_stats import InputStats
from swarmids.traffic.sensors.capture import is_capture, read_capture
from tests import captures as c
from tests.captures import T0, pcap, pcapng, read, up
from tests.fuzz_captures import MIXED


def same(first, second):
    return all(a.equals(b) for (_, a), (_, b) in zip(first.items(), second.items(), strict=True))


def knock(port):
    return up("S", ports=(50000, port))


@pytest.mark.parametrize("order", "<>")
def test_every_form_gives_the_same_events(order):
    expected, _ = read(pcap(MIXED))
    assert all(table.height and table.schema == SCHEMAS[kind] for kind, table in expected.items())
    forms = [pcap(MIXED, order=order, nanoseconds=fine) for fine in (False, True)]
    for data in (*forms, pcapng(MIXED, order=order)):
        events, stats = read(data)
        assert is_capture(data) and same(events, expected)
        assert stats == InputStats("test.pcap", "capture", used=len(MIXED))


@pytest.mark.parametrize("head", [b"", b"\xd4\xc3\xb2", b"#separator \\x09", b"\n\r\r"])
def test_other_files_are_no_captures(head):
    assert not is_capture(head)


@pytest.mark.parametrize("form", [pcap, pcapng])
@pytest.mark.parametrize("chunk", [1, 61, 1000])
def test_events_do_not_depend_on_the_chunks(form, chunk):
    events, stats = read(form(MIXED), chunk)
    assert same(events, read(form(MIXED))[0]) and not stats.problem
    orders = [table["order"] for _, table in events.items()]
    assert all(order.is_sorted() for order in orders)
    assert pl.concat(orders).sort().to_list() == list(range(len(events)))


def test_names_come_when_seen_and_connections_when_they_end():
    hello = pcap([up("PA", c.tls_records(c.client_hello(b"a.test")))])
    chunks = [hello, b"", pcap([(700 + n, knock(22)) for n in range(4)])[24:]]
    parts = read_capture(chunks, InputStats("live"))
    counts = [(part.tls.height, part.connections["dst_port"].to_list()) for part in parts]
    assert counts == [(1, []), (0, []), (0, [443]), (0, [22])]


def test_sections_and_interfaces_keep_their_own_links_and_clocks():
    old = struct.pack(">HH4I", 0, 9, 0, 4000, 40, 40) + knock(4)
    data = b"".join(
        [
            c.section() + c.interface(resolution=9) + c.interface(1, resolution=0x80 | 10),
            c.packet_block(knock(1), T0 * 10**9 + 250_000_000),
            c.block(5, bytes(20)),  # statistics
            c.packet_block(c.ethernet(knock(2)), T0 * 1024 + 512, number=1),
            c.block(3, struct.pack("<I", 40) + knock(3)),
            c.section(">") + c.interface(order=">", resolution=3, epoch=T0) + c.block(2, old, ">"),
        ]
    )
    flows = read(data)[0].connections.select("dst_port", pl.col("start") - T0)
    assert sorted(flows.rows()) == [(1, 0.25), (2, 0.5), (3, 0.5), (4, 4)]


def test_files_joined_end_to_end_are_all_read():
    second = pcap([c.ethernet(knock(2))], link=1, nanoseconds=True)
    events, stats = read(pcap([knock(1)]) + second, chunk=7)
    assert events.connections["dst_port"].to_list() == [1, 2] and not stats.problem


@pytest.mark.parametrize("form", [pcap, pcapng])
@pytest.mark.parametrize(
    ("tail", "word"), [(None, "truncated"), (bytes(99), "damaged"), (b"\xfe" * 99, "damaged")]
)
def test_a_broken_file_is_read_as_far_as_it_goes(form, tail, word):
    whole = form([knock(1), knock(2)])
    data = whole + tail if tail else form([knock(1), knock(2), knock(3)])[:-1]
    events, stats = read(data, chunk=50)
    assert events.connections["dst_port"].to_list() == [1, 2]
    assert f"{word} after byte {len(whole)}," in stats.problem


def test_an_empty_capture_is_whole_and_half_a_header_is_not():
    assert read(pcap([]))[1] == read(pcapng([]))[1] == InputStats("test.pcap", "capture")
    assert "truncated" in read(pcap([])[:20])[1].problem


def test_a_time_that_no_date_can_show_is_skipped():
    events, stats = read(pcapng([knock(1)]) + c.packet_block(knock(2), 2**64 - 1))
    assert (len(events), stats.skipped) == (1, {"impossible time": 1})


def test_hostile_bytes_stay_within_bounds(tmp_path):
    checked = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "tests.fuzz_captures", "150"]
    done = subprocess.run(
        command, cwd=Path(c.__file__).parents[1], env=checked, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


def test_real_captures_give_the_counts_that_wireshark_does(real):
    events, stats = read(real("flows/pcap/browsing-espn.pcapng").read_bytes())
    assert (stats.used, events.connections["packets"].sum()) == (956, 956)
    assert (events.dns.height, events.http.height) == (28, 61)
    events, _ = read(real("flows/pcap/ddos-synflood.pcap").read_bytes())
    assert events.connections["state"].value_counts().rows() == [("unanswered", 37669)]
