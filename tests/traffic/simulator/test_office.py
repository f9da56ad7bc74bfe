from ipaddress import ip_address, ip_network

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from swarmids.traffic.addresses import parse_addresses
from swarmids.traffic.events import SCHEMAS
from swarmids.traffic.simulator import Site, simulate_office
from swarmids.traffic.simulator.site import DAY, FIRST_DAY, HOUR

ENDS = ["uid", "start", "src", "src_port", "dst", "dst_port", "proto"]


@pytest.fixture(scope="module")
def days():
    return [simulate_office(hosts=60, day=day, seed=3) for day in range(2)]


def test_it_is_seeded(days):
    again, other = (simulate_office(hosts=60, seed=seed) for seed in (3, 4))
    for kind, table in again.items():
        assert_frame_equal(table, getattr(days[0], kind))
    assert set(other.dns["name"]) != set(again.dns["name"])


def test_events_are_valid_and_in_the_order_of_writing(days):
    written = []
    for events in days:
        for kind, table in events.items():
            assert table.schema == SCHEMAS[kind]
            assert table["order"].is_sorted()
            assert parse_addresses(table["dst"])["low"].equals(table["dst_low"])
            end = pl.col("start") + (pl.col("duration") if "duration" in table else 0)
            written.append(table.select("order", end))
    written = pl.concat(written).sort("order")
    assert written["order"].is_unique().all()
    assert written["start"].is_sorted()
    flows = days[0].connections
    assert (flows["sent_bytes"] >= 28 * flows["sent_packets"]).all()
    assert (flows["bytes"] >= flows["sent_bytes"]).all()
    assert (flows["bytes"] <= 1500 * flows["packets"]).all()
    assert (flows["src"] != flows["dst"]).all()


def test_the_logs_agree(days):
    events = days[0]
    assert events.connections["uid"].is_unique().all()
    for table in (events.dns, events.tls, events.http):
        assert table.height > 1000
        assert table.join(events.connections, ENDS, how="anti").is_empty()
    outbound = events.tls.filter(pl.col("dst").str.starts_with("198."))
    answers = events.dns.select("src", "name", dst="answers", asked="start")
    known = outbound.join(answers, ["src", "name", "dst"]).filter(pl.col("asked") < pl.col("start"))
    assert known["uid"].n_unique() == outbound.height


def test_resolvers_forward_outside_names_only(days):
    forwarded = days[0].dns.filter(pl.col("dst").str.starts_with("198."))
    asked = days[0].dns.filter(pl.col("dst").str.starts_with("10."))
    assert set(forwarded["src"]) == set(asked["dst"])
    kept = set(asked["name"]) - set(forwarded["name"])
    assert all(name.endswith(("corp.office.example", ".10.in-addr.arpa")) for name in kept)


def test_no_address_or_name_is_anybodys(days):
    reserved = [ip_network(net) for net in ("10.0.0.0/8", "198.18.0.0/15", "224.0.0.0/4")]
    flows = days[0].connections
    assert all(
        any(ip_address(end) in net for net in reserved) for end in {*flows["src"], *flows["dst"]}
    )
    names = pl.concat([table["name"] for table in (days[0].dns, days[0].tls, days[0].http)])
    assert names.str.contains(r"\.(example|in-addr\.arpa|\d+)$").all()


def test_an_exact_timer_runs_on_through_midnight(days):
    calls = pl.concat([events.tls for events in days]).filter(
        src="10.1.0.10", name="agent.endpointguard.example"
    )
    assert calls["start"].diff().drop_nulls().to_numpy() == pytest.approx([1200] * 143, abs=0.5)


def test_laptops_come_and_go_and_stay_home_at_weekends():
    monday, sunday = Site(day=0), Site(day=6)
    start, hosts = monday.timer(monday.workstations, 60)
    assert set(hosts[start < 3 * HOUR]) == set(monday.desktops)
    assert len(set(hosts)) > 0.8 * len(monday.workstations)
    assert len(set(sunday.timer(sunday.workstations, 60)[1])) < 0.45 * len(sunday.workstations)


def test_jitter_bounds_each_gap():
    start, timer = Site().ticks(np.array([0, 50]), np.array([DAY, 40]), 100, 0.3)
    assert set(timer) == {0}
    assert start[-1] > DAY - 131
    assert [np.diff(start).min(), np.diff(start).max()] == pytest.approx([70, 130], abs=1)


def test_the_smallest_office_ends_on_time():
    flows = simulate_office(hosts=25, day=5, hours=2).connections
    assert flows["start"].min() >= FIRST_DAY + 5 * DAY
    last = (flows["start"] + flows["duration"]).max()
    assert last - FIRST_DAY - 5 * DAY == pytest.approx(2 * HOUR, abs=20)
    with pytest.raises(ValueError, match="25 to"):
        simulate_office(hosts=24)
