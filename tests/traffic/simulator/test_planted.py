import numpy as np
import polars as pl
import pytest

from swarmids.traffic.simulator import Site, planted
from swarmids.traffic.simulator.attacks import ATTACKS
from swarmids.traffic.simulator.site import DATABASE, WEB

HOST = "10.1.0.10"


def plant(attack, *arguments, day=0, **options):
    site = Site(hosts=60, day=day)
    case = attack(site, site.desktops[0], *arguments, **options)
    return case, site.events()


def covered(case, events):
    """The connections that the ground truth speaks of."""
    flows = events.connections.filter(pl.col("src").is_in(case["hosts"]))
    for column, key in (("dst", "peers"), ("dst_port", "ports")):
        flows = flows.filter(pl.col(column).is_in(case[key])) if case[key] else flows
    return flows.sort("start")


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"over": "http", "named": True},
        {"over": "udp", "answered": False},
        {"over": "tcp", "answered": False, "named": True},
        {"over": "dns"},
        {"proxied": True},
        {"named": True, "addresses": 8},
        {"addresses": 4},
        {"server": DATABASE, "port": 8443},
    ],
)
def test_a_beacon_keeps_its_timer_and_its_servers(options):
    case, events = plant(planted.beacon, period=120, jitter=0.25, hour=2, hours=20, **options)
    calls = covered(case, events)
    assert case["hosts"] == [HOST]
    assert calls.height == pytest.approx(600, abs=15)
    assert calls["start"].diff().is_between(89.8, 150.2).all()
    assert calls["dst"].n_unique() == options.get("addresses", 1)
    assert (calls["state"] == "unanswered").all() == (not options.get("answered", True))
    assert bool(events.dns.height) == bool(
        {"named", "proxied"} & {*options} or "dns" in options.values()
    )
    assert plant(planted.beacon, period=120, day=1, **options)[0] == case


def test_a_tunnel_has_valid_names_which_the_resolver_repeats():
    _, events = plant(planted.dns_tunnel, queries=50, length=150)
    assert events.dns.group_by("name").len()["len"].to_list() == [2] * 50
    assert events.dns["name"].str.contains(r"^\w{24}\.\w{63}\.\w{63}\.t\.[\w-]+\.example$").all()
    assert set(plant(planted.dns_tunnel, direct=True)[1].dns["src"]) == {HOST}


@pytest.mark.parametrize("words", [False, True])
def test_generated_domains_do_not_exist(words):
    asked = plant(planted.dga, names=80, words=words)[1].dns.filter(src=HOST)
    assert (asked["name"].n_unique(), set(asked["rcode"])) == (80, {"NXDOMAIN"})


@pytest.mark.parametrize(
    ("attack", "options", "total", "expected"),
    [
        (planted.mining, {"hours": 5, "named": True}, "duration", 5 * 3600),
        (planted.shell, {"hours": 2}, "duration", 2 * 3600),
        (planted.exfiltration, {"megabytes": 50, "parts": 10}, "sent_bytes", 50e6),
        (planted.exfiltration, {"megabytes": 50, "named": True}, "sent_bytes", 50e6),
        (planted.icmp_tunnel, {"bursts": 60, "echoes": 100}, "sent_packets", 6000),
    ],
)
def test_sessions_have_the_size_asked_for(attack, options, total, expected):
    assert covered(*plant(attack, **options))[total].sum() == pytest.approx(expected, rel=0.25)


@pytest.mark.parametrize(("by", "port"), [("service", 445), ("wmi", 135), ("winrm", 5985)])
def test_lateral_movement_reaches_each_target(by, port):
    case, events = plant(planted.lateral_movement, DATABASE + np.arange(3), by=by)
    assert sorted(set(covered(case, events).filter(dst_port=port)["dst"])) == case["peers"]
    assert len(case["peers"]) == 3


def test_spam_goes_to_many_servers():
    mail = covered(*plant(planted.spam, messages=100))
    assert mail.height == 100
    assert mail["dst"].n_unique() > 30


@pytest.mark.parametrize("name", ATTACKS)
def test_a_loud_attack_names_the_host_to_look_at(name):
    site = Site(hosts=60)
    case = planted.loud_attack(site, name, site.desktops[0], WEB)
    flows = site.events().connections
    assert flows.height >= 14
    assert list(set(flows["dst" if name == "flood" else "src"])) == case["hosts"]
    assert (flows["sent_bytes"] <= flows["bytes"]).all()


def test_a_flood_has_a_new_source_for_each_flow():
    case, events = plant(planted.spoofed_flood, flows=140_000)
    assert events.connections["src"].n_unique() == 140_000
    assert events.connections["src"].str.contains(r"^(198\.1[89]|100\.64)\.").all()
    assert case == {"kind": "flood", "hosts": [HOST], "peers": None, "ports": None}
