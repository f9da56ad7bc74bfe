import io
import random
from itertools import accumulate

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from swarmids.traffic.events import Events
from swarmids.traffic.input_stats import InputStats
from swarmids.traffic.sensors import joining
from swarmids.traffic.sensors.joining import Joiner
from swarmids.traffic.sensors.logs import LogParser
from tests.flow_logs import flows_of, parse
from tests.traffic.sensors.samples import ARGUS, SERVER, START

CLIENT = "10.0.0.1"
HEADER = "firstSeen,duration,proto,srcAddr,srcPort,dstAddr,dstPort,flags,packets,bytes,routerIP\n"


def sent(at, flags="", packets=1, lasts=0, proto=6, ports=(50000, 443), ends=None, **more):
    (src, dst), size = ends or (CLIENT, SERVER), packets * more.get("size", 100)
    return (
        f"{START + at},{lasts},{proto},{src},{ports[0]},{dst},{ports[1]},{flags},{packets},{size},"
        f"{more.get('router', '10.9.9.1')}\n"
    )


def reply(at, flags="", packets=1, lasts=0, proto=6, ports=(50000, 443), **more):
    return sent(at, flags, packets, lasts, proto, ports[::-1], (SERVER, CLIENT), **more)


def exchange(at, *values, **more):
    return sent(at, *values, **more) + reply(at, *values, **more)


def status(at, state, packets=18, lasts=4.5, proto="tcp"):
    ends = f"{CLIENT},50000,  ->,{SERVER},22"
    return f"{START + at},{lasts},{proto},{ends},{state},{packets},{packets * 114},114,1\n"


def summary(text):
    return flows_of(text).sort("start").select("src", "packets", "state").rows()


def session(minutes):
    return "".join(exchange(60 * i, "A" if i else "SA", 50, 59) for i in range(minutes))


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (sent(0, "S"), (CLIENT, 1, "unanswered")),
        (sent(0), (CLIENT, 1, "unanswered")),
        (reply(0, proto=17, ports=(50000, 53)), (SERVER, 1, "unanswered")),
        (reply(0, "SA"), (SERVER, 1, "other")),
        (reply(0, "RA") + sent(0, "S"), (CLIENT, 2, "rejected")),
        (reply(0, size=40) + sent(0, size=60), (CLIENT, 2, "rejected")),
        (reply(0, "A", 9) + sent(0.1, "A", 9), (CLIENT, 18, "other")),
        # Flags, and then time, outrank ports: a scan from port 53, and active FTP.
        (
            reply(0, "RA", ports=(53, 40000)) + sent(0, "S", ports=(53, 40000)),
            (CLIENT, 2, "rejected"),
        ),
        (
            reply(0.1, "SAF", 5, ports=(20, 40000)) + sent(0, "SAF", 5, ports=(20, 40000)),
            (CLIENT, 10, "closed"),
        ),
        (
            reply(0.1, proto=17, ports=(123, 123)) + sent(0, proto=17, ports=(123, 123)),
            (CLIENT, 2, "established"),
        ),
        (session(3) + exchange(180, "FA", 2), (CLIENT, 304, "closed")),
        (session(1) + exchange(200, "A") + exchange(400, "A"), (CLIENT, 104, "established")),
        ("".join(exchange(60 * i, "SA", 50, 59) for i in range(3)), (CLIENT, 300, "established")),
        ("".join(exchange(60 * i, "", 50, 59, 17) for i in range(3)), (CLIENT, 300, "established")),
        (session(3) * 2, (CLIENT, 300, "established")),
        (sent(0, "S") * 2, (CLIENT, 1, "unanswered")),
        (
            exchange(0, "SAF", 5) + exchange(0.01, "SAF", 5, router="10.9.9.2"),
            (CLIENT, 10, "closed"),
        ),
    ],
)
def test_one_connection(rows, expected):
    assert summary(HEADER + rows) == [expected]


@pytest.mark.parametrize(
    ("call", "state"),
    [
        (lambda at: exchange(at, proto=17, ports=(123, 123)), "established"),
        (lambda at: exchange(at, "SAF", 5, 1), "closed"),
        (lambda at: exchange(at, "SA", 5, 1), "established"),
        (lambda at: exchange(at, "", 5, 1), "established"),
        (lambda at: sent(at, "S", 3, 3), "unanswered"),
        (lambda at: sent(at, "", 3, 3), "unanswered"),
        (lambda at: sent(at, size=60) + reply(at, size=40), "rejected"),
    ],
)
@pytest.mark.parametrize("period", [5, 64])
def test_calls_from_a_fixed_port_stay_apart(call, state, period):
    flows = flows_of(HEADER + "".join(call(period * i) for i in range(50)))
    assert flows["state"].to_list() == [state] * 50


def test_each_reply_finds_its_own_request():
    requests = "".join(sent(20 * i, proto=17, size=60 + i) for i in range(4))
    replies = "".join(reply(20 * i, proto=17, size=100 * i) for i in (3, 1, 2))
    assert flows_of(HEADER + requests + replies).sort("start")["bytes"].to_list() == [
        *(60, 161, 262, 363)
    ]


def test_aws_rows_are_paired_in_any_order():
    rows = [
        f"2 1 eni-1 {ends} 6 9 900 {START + 10 * i} {START + 10 * i + 5} ACCEPT OK\n"
        for i in range(60)
        for ends in (f"{CLIENT} {SERVER} {40000 + i} 443", f"{SERVER} {CLIENT} 443 {40000 + i}")
    ]
    random.Random(0).shuffle(rows)
    assert summary("".join(rows)) == [(CLIENT, 18, "established")] * 60


@pytest.mark.parametrize(
    ("first", "middle", "last"), [("CON", "CON", "FIN"), ("SA_SA", "A_A", "FA_FA")]
)
def test_argus_status_rows_are_one_connection(first, middle, last):
    rows = status(0, first) + "".join(status(at, middle) for at in (5, 10, 200)) + status(205, last)
    flows = flows_of(ARGUS + rows + status(212, last if first == "CON" else "FSA_FSA"))
    assert flows.select("duration", "packets", "bytes", "state").rows() == [
        (209.5, 90, 9000, "closed"),
        (4.5, 18, 1800, "closed"),
    ]


def test_a_long_connection_reports_its_totals_and_ends_when_the_log_moves_on():
    later = "".join(sent(9000 + i, "S", ports=(i, 80)) for i in range(1, 5))
    events = LogParser(InputStats("log")).parse((HEADER + session(25) + later).encode())
    assert events.ongoing["duration"].to_list() == [659, 1259]
    assert events.connections.select("duration", "packets").rows() == [(1499, 2500)]


def test_a_stray_time_parts_no_pair():
    stray = sent(86400, "S", ports=(1, 1)) + sent(-86400, "S", ports=(2, 2))
    rows = sent(0, "S") + stray + reply(0, "RA") + sent(1, "S") + reply(1, "RA")
    assert flows_of(HEADER + rows).filter(dst_port=443)["state"].to_list() == ["rejected"] * 2


def test_what_is_open_outlives_a_flush_and_a_stored_memory():
    joiner = Joiner()
    LogParser(InputStats("one"), joiner=joiner).parse(
        (HEADER + session(2) + sent(99, proto=17)).encode()
    )
    events = joiner.flush(keep_open=True)
    assert (*events.connections["proto"], *events.ongoing["packets"]) == ("udp", 200)
    joiner.snapshot().write_parquet(stored := io.BytesIO())
    joiner = Joiner(pl.read_parquet(stored.getvalue()))
    LogParser(InputStats("two"), joiner=joiner).parse((HEADER + exchange(120, "FA")).encode())
    assert joiner.flush().connections.select("packets", "state").rows() == [(202, "closed")]
    assert joiner.snapshot().is_empty()


def test_a_flood_fills_no_more_than_the_room_and_spares_what_is_open(monkeypatch):
    monkeypatch.setattr(joining, "MOST_PENDING", 100)
    flood = "".join(sent(60, "S", ports=(port, 80)) for port in range(3000))
    parser = LogParser(InputStats("log"), joiner=(joiner := Joiner()))
    events = parser.parse((HEADER + session(1) + flood + exchange(60, "FA")).encode())
    assert joiner.snapshot().height <= 100
    flows = Events.concat([events, joiner.flush()]).connections
    assert (flows.height, flows.filter(dst_port=443)["packets"].to_list()) == (3001, [102])


@pytest.mark.parametrize("seed", range(3))
def test_blocks_change_nothing_and_no_packet_is_lost(seed, monkeypatch):
    monkeypatch.setattr(joining, "MOST_PENDING", 20)
    rng = random.Random(seed)
    rows = [
        rng.choice([sent, reply])(
            7 * i,
            rng.choice(["S", "SA", "A", "A", "FA", "R", ""]),
            packets=i,
            lasts=rng.choice([0, 5, 700]),
            proto=rng.choice([6, 17]),
            ports=(rng.randrange(50000, 50009), 443),
        )
        for i in range(1, 301)
    ]
    whole, _ = parse(HEADER + "".join(rows))
    assert whole.connections["packets"].sum() == 300 * 301 / 2
    assert whole.connections.height < 300
    for (_, table), (_, other) in zip(
        whole.items(), parse(HEADER + "".join(rows), 13)[0].items(), strict=True
    ):
        assert_frame_equal(table, other)


def test_each_of_many_calls_is_given_at_the_first_tick_after_its_wait():
    # Ten calls a second keep 1,200 pending, on several of the kernel's pages.
    rows = [sent(number // 10, "S", ports=(1024 + number, 80)) for number in range(3000)]
    offsets = list(accumulate(map(len, rows), initial=len(HEADER)))
    parser = LogParser(InputStats("log"), joiner=Joiner())
    given = parser.parse((HEADER + "".join(rows)).encode()).connections
    # A call waits 120 s. The clock reaches a tick of 10 s with the third row of that second.
    due = {number: (number // 100 + 13) * 100 + 2 for number in range(3000)}
    expected = [(1024 + number, offsets[row]) for number, row in due.items() if row < len(rows)]
    assert given.select("src_port", "order").rows() == expected
