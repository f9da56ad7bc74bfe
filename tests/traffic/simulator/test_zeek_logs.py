import polars as pl
from polars.testing import assert_frame_equal

from swarmids.traffic.events import Events
from swarmids.traffic.inputs.reader import Reader
from swarmids.traffic.sensors.building import build
from swarmids.traffic.simulator import simulate_office, write_zeek

ENDS = {"start": 1.5e9, "src": "2001:db8::1", "dst": "2001:db8::2", "proto": "udp", "dst_port": 53}


def rewritten(events, folder):
    write_zeek(events, folder)
    return Events.concat(Reader([folder]))


def test_the_reader_gives_back_the_office(tmp_path):
    office = simulate_office(hosts=40, hours=11)
    for kind, table in rewritten(office, tmp_path).items():
        written, read = (
            each.drop("order", "source").sort("uid") for each in (getattr(office, kind), table)
        )
        assert_frame_equal(written, read, rel_tol=0, abs_tol=1e-5)


def test_a_name_cannot_add_a_field_or_a_row(tmp_path):
    asked = build("dns", pl.DataFrame([ENDS | {"name": 'a\t"b\nc', "type": "TXT"}]))
    read = rewritten(Events(dns=asked), tmp_path).dns
    assert [path.name for path in tmp_path.iterdir()] == ["dns.log"]
    assert read.select("src", "type").rows() == [("2001:db8::1", "TXT")]


def test_counts_without_a_direction_keep_their_sum_and_state(tmp_path):
    rows = [
        ENDS | {"src_port": port, "state": state, "packets": 5, "bytes": 501}
        for port, state in ((2000, "established"), (2001, "unanswered"))
    ]
    read = rewritten(Events(connections=build("connections", pl.DataFrame(rows))), tmp_path)
    assert read.connections.select("state", "packets", "sent_packets", "bytes").rows() == [
        ("established", 5, 3, 501),
        ("unanswered", 5, 5, 501),
    ]
