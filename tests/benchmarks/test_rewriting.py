import numpy as np
import polars as pl
import pytest

from benchmarks import rewriting
from benchmarks.cases import CLASSES
from benchmarks.office import plant_all
from benchmarks.variations import VARIATIONS, vary
from swarmids.traffic.simulator import Site, merge, planted, simulate_office
from swarmids.traffic.simulator.site import DAY, FIRST_DAY, HOUR


@pytest.fixture(scope="module")
def infected():
    """Six hours of an office, where a host calls a named server each minute from 1:00 to 5:00."""
    site = Site(hosts=25, hours=6)
    case = planted.beacon(site, site.desktops[0], period=60, jitter=0, named=True, hour=1, hours=4)
    return merge(simulate_office(hosts=25, hours=6), site.events()), case


def gaps(events, case):
    return np.diff(rewriting.split(events, case)[0].connections["start"].sort())


def test_the_attack_is_its_calls_and_the_look_ups_of_its_server(infected):
    attack, rest = rewriting.split(*infected)
    assert attack.connections.height == attack.tls.height == pytest.approx(240, abs=1)
    assert set(attack.dns["name"]) == set(attack.tls["name"])
    assert len(attack) + len(rest) == len(infected[0])
    assert infected[1]["peers"][0] not in rest.connections["dst"]


def test_a_new_period_leaves_other_traffic_alone(infected):
    events, case = infected
    slower = rewriting.stretch(events, case, 10)
    assert gaps(slower, case) == pytest.approx([600] * 143, abs=2)  # for a day
    before, after = (rewriting.split(log, case)[1].connections for log in (events, slower))
    assert before.drop("order").equals(after.drop("order"))


def test_jitter_moves_a_call_together_with_its_name(infected):
    varied = rewriting.jitter(*infected, 0.5)
    spaced = gaps(varied, infected[1])
    assert [spaced.min(), spaced.max()] == pytest.approx([30, 90], abs=2)
    assert varied.tls.join(varied.connections, ["uid", "start"], how="anti").is_empty()


def test_a_new_port_is_in_the_events_and_the_case(infected):
    events, case = rewriting.move_port(*infected, 8081)
    attack = rewriting.split(events, case)[0]
    assert case["ports"] == [8081]
    assert attack.tls.height == rewriting.split(*infected)[0].tls.height
    assert set(attack.dns["dst_port"]) == {53}


def test_a_shorter_attack_is_in_as_long_a_log(infected):
    shorter = rewriting.shorten(*infected, 0.25)
    assert len(gaps(shorter, infected[1])) == 59
    assert rewriting.span(shorter) == rewriting.span(infected[0])


def test_a_cut_log_has_part_of_an_open_connection():
    site = Site()
    planted.shell(site, site.desktops[0], hour=1, hours=4)
    whole = site.events()
    before, after = (
        log.connections.row(0, named=True)
        for log in (whole, rewriting.cut(whole, FIRST_DAY + 2 * HOUR + 1))
    )
    assert (after["duration"], after["state"]) == (HOUR, "established")
    assert after["sent_bytes"] == pytest.approx(before["sent_bytes"] / 4, abs=1)


def test_mixing_moves_the_attack_to_a_host_and_time_of_the_other_log(infected):
    other = simulate_office(hosts=25, day=2, seed=1, hours=8)
    mixed, case = rewriting.mix(*infected, other)
    attack, rest = rewriting.split(mixed, case)
    assert case["hosts"] != infected[1]["hosts"]
    assert (len(attack), len(rest)) == (len(rewriting.split(*infected)[0]), len(other))
    assert np.mean(rewriting.span(attack)) == pytest.approx(FIRST_DAY + 2 * DAY + 4 * HOUR, abs=60)
    assert mixed.connections.filter(pl.col("src") == case["hosts"][0])["src_low"].n_unique() == 1


def test_variations_apply_where_they_make_sense():
    site = Site()
    case = planted.dns_tunnel(site, site.desktops[0], queries=30)
    events = site.events()
    applied = [name for name in [*VARIATIONS][:-1] if vary(name, events, case, None)]
    assert applied == ["same", "cut"]


def test_each_attack_in_the_office_has_events_and_a_host_of_its_own():
    site = Site(hosts=120)
    cases = plant_all(site).values()
    events = site.events()
    assert len({case["hosts"][0] for case in cases}) == len(cases)
    assert events.connections["uid"].is_unique().all()
    for case in cases:
        assert case["kind"] in CLASSES
        assert rewriting.split(events, case)[0].connections.height
