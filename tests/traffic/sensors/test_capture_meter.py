"""Where one connection ends and the next begins."""

import random

import pytest

from swarmids.traffic.input_stats import InputStats
from swarmids.traffic.sensors.capture import meter, read_capture
from tests import captures as c
from tests.captures import CLIENT, SERVER, T0, down, ip, pcap, read, up

HANDSHAKE = [up("S", seq=5), down("SA", ack=6), up("A")]
CLOSE = [up("FA"), down("FA"), up("A")]


def flows(frames, *columns):
    return read(pcap(frames))[0].connections.select(columns).rows()


def udp(port, src=CLIENT, dst=SERVER, dst_port=123):
    return ip(src, dst, 17, c.datagram(port, dst_port))


def icmp(kind, src=CLIENT, dst=SERVER):
    return ip(src, dst, 1, bytes([kind]) + bytes(7))


@pytest.mark.parametrize(
    ("frames", "expected"),
    [
        ([(t, up("S", seq=5)) for t in (0, 1, 3, 7, 15, 31, 63)], [("unanswered", 7)]),
        ([up("S", seq=5), up("S", seq=900)], [("unanswered", 1)] * 2),
        ([up("S"), down("RA")] * 3, [("rejected", 6)]),
        ([up("S"), down("SA"), up("R")], [("reset", 3)]),
        (HANDSHAKE, [("established", 3)]),
        ([*HANDSHAKE, *CLOSE] * 2, [("closed", 6)] * 2),
        ([*HANDSHAKE, up("S", seq=900)], [("established", 3), ("unanswered", 1)]),
        ([up("S", seq=1), down("S", seq=2), up("SA"), down("SA")], [("established", 4)]),
        ([down("SA", ack=6), up("S", seq=5), up("A")], [("established", 3)]),
        ([up("PA"), down("A"), *HANDSHAKE], [("other", 2), ("established", 3)]),
        ([*HANDSHAKE, up("FA"), (300, down("FA"))], [("closed", 5)]),
        ([(0, udp(9)), (59, udp(9)), (120, udp(9))], [("unanswered", 2), ("unanswered", 1)]),
    ],
)
def test_states_and_bounds_of_connections(frames, expected):
    assert flows(frames, "src", "state", "packets") == [(CLIENT, *row) for row in expected]


@pytest.mark.parametrize(
    ("frames", "src"),
    [
        ([down("PA"), up("A")], CLIENT),
        ([down("SA", ports=(2000, 4444)), up("A", ports=(2000, 4444))], CLIENT),
        ([down("PA", ports=(2000, 4444)), up("A", ports=(2000, 4444))], SERVER),
        ([down("PA")], SERVER),
        ([down("SA"), up("R")], SERVER),  # reflected at the client, which never called
    ],
)
def test_without_a_handshake_the_first_speaker_stays_unless_the_client_is_evident(frames, src):
    assert flows(frames, "src", "state") == [(src, "other")]


def test_reflected_datagrams_are_not_the_victims_queries():
    assert flows([udp(123, SERVER, CLIENT, 50000)], "src", "state") == [(SERVER, "unanswered")]


def test_a_ping_exchange_is_one_flow_for_each_host_that_asks():
    frames = [icmp(0, SERVER, CLIENT), icmp(8), icmp(0, SERVER, CLIENT)]
    frames += [icmp(8, SERVER, CLIENT), icmp(3)]
    assert flows(frames, "src", "src_port", "dst_port", "state", "packets", "sent_packets") == [
        (CLIENT, 8, 0, "established", 3, 1),
        (SERVER, 8, 0, "unanswered", 1, 1),
        (CLIENT, 3, 0, "unanswered", 1, 1),
    ]


def test_a_session_with_keep_alives_is_one_connection_that_reports_its_totals():
    alive = [(t, packet) for t in range(300, 1801, 300) for packet in (up("A"), down("A"))]
    others = [(t, udp(t)) for t in range(1, 9000, 20)]
    frames = sorted([*c.timed(HANDSHAKE), *alive, (9000, up("A")), *others], key=lambda f: f[0])
    events, _ = read(pcap(frames))
    totals = [(600, 6), (1200, 10), (1800, 14), (9000, 16)]
    assert events.ongoing.select("duration", "packets").rows() == totals
    assert events.connections.filter(proto="tcp").select("duration", "packets").rows() == totals[3:]


@pytest.mark.parametrize("leap", [-86400, -3000, 3000, 86400])
def test_a_stray_time_ends_no_other_flow_and_stops_no_clock(leap):
    frames = [*c.timed(HANDSHAKE), *((t, udp(1)) for t in range(1, 9))]
    frames += [(leap, up("A")), (leap, udp(2)), (9, udp(1)), (10, up("A")), (11, udp(3))]
    frames += [(t, udp(4)) for t in range(20, 100, 10)]
    found = flows(frames, "src_port", "duration", "packets")
    assert sorted(found) == [(1, 8, 9), (2, 0, 1), (3, 0, 1), (4, 70, 8), (50000, 10, 5)]
    assert [row[0] for row in found[-2:]] == [50000, 4]  # the others timed out on the way


def test_flows_still_time_out_after_the_clock_steps_back():
    frames = [*HANDSHAKE, *((t - 10**6, udp(t)) for t in range(0, 300, 10))]
    chunks = [pcap(frames)]
    assert len(next(read_capture(chunks, InputStats("live")))) == 1 + 23


def test_a_flood_pushes_out_its_own_flows_and_loses_no_packet(monkeypatch):
    monkeypatch.setattr(meter, "MOST_FLOWS", 64)
    flood = [
        ip(f"172.16.{n // 250}.{n % 250}", SERVER, 6, c.segment(n, 80, "S")) for n in range(999)
    ]
    early, late = read_capture([pcap([*HANDSHAKE, *flood, *CLOSE])], InputStats("flood"))
    assert (len(early), len(late)) == (1000 - 64, 64)
    assert late.connections.filter(src=CLIENT).select("state", "packets").rows() == [("closed", 6)]


def test_the_meter_agrees_with_a_dictionary(monkeypatch):
    monkeypatch.setattr(meter, "MOST_FLOWS", 128)  # so that chains are shared
    rng, time, frames, live, expected = random.Random(0), 0, [], {}, []
    for _ in range(4000):
        time += rng.choice([0] * 20 + [1] * 20 + [45, 200])
        ends = [(CLIENT, rng.randrange(2000, 2010)), (SERVER, rng.randrange(2000, 2010))]
        rng.shuffle(ends)
        (src, src_port), (dst, dst_port) = ends
        frames.append((time, udp(src_port, src, dst, dst_port)))
        flow = live.get(frozenset(ends))
        if not flow or time - flow[0] - flow[1] > 60:
            flow = live[frozenset(ends)] = [time, 0, src, src_port, dst_port, 0, 0]
            expected.append(flow)
        flow[1], flow[5], flow[6] = time - flow[0], flow[5] + 1, flow[6] + (src == flow[2])
    columns = ("start", "duration", "src", "src_port", "dst_port", "packets", "sent_packets")
    assert sorted(flows(frames, *columns)) == sorted((T0 + t, *rest) for t, *rest in expected)
