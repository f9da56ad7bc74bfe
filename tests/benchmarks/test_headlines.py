"""The figures that the manual gives for traffic do not slip."""

from functools import cache

import pytest

from benchmarks import endurance, office, scoreboard, tuning
from benchmarks.cases import (
    BENIGN,
    INCIDENT,
    MISSED,
    load_cases,
    per_host_day,
    read,
    totals,
    verdict,
)
from swarmids.traffic.simulator import Site, merge, simulate_office

LOUD = {"port-scan", "host-scan", "ping-sweep", "flood", "password-guessing"}


@cache
def findings(path):
    return tuning.findings(read(path), None)


def named(alerts):
    return [(alert["incident"]["class"], alert["incident"]["host"]) for alert in alerts]


@pytest.fixture
def cases(real):
    real("traffic/cases.json")
    return load_cases()


def test_the_real_attacks_are_found(cases):
    attacks = [case for case in cases if case["kind"] != BENIGN]
    verdicts = [(case, verdict(findings(case["folder"]), case)) for case in attacks]
    counts = totals(verdicts)
    assert counts["all"][INCIDENT] >= 46
    assert counts["c2"][INCIDENT] >= 18
    assert not counts["all"][MISSED]
    assert all(counts[kind].keys() == {INCIDENT} for kind in ("flood", "guessing"))


def test_the_real_benign_days_raise_little(cases):
    benign = [(case, findings(case["folder"])) for case in cases if case["kind"] == BENIGN]
    assert per_host_day((case, found["incidents"]) for case, found in benign) <= 0.02
    assert per_host_day((case, found["leads"]) for case, found in benign) <= 0.6


def test_three_days_of_a_server_on_the_internet_give_an_incident_for_each_attacker(real):
    incidents = named(findings(real("traffic/c2-rita-missing-host"))["incidents"])
    assert 22 <= len(set(incidents)) <= len(incidents) <= 45
    assert [host for kind, host in incidents if kind not in LOUD] == ["73.54.23.243"]


@pytest.mark.parametrize(
    ("name", "kind", "host"),
    [
        ("zeek/vertical-scan.json.conn.log", "port-scan", "192.168.1.9"),
        ("zeek/ctu-njrat-230-1.conn.log.labeled", "beacon", "192.168.1.115"),
        ("zeek/ctu-sme-11-0222.conn.log.labeled", "beacon", "192.168.1.107"),
        ("zeek/iot23-34-1.conn.log.labeled", "beacon", "192.168.1.195"),
        ("zeek/iot23-34-1.conn.log.labeled", "flood", "71.61.66.148"),
        ("pcap/icmp-sweep.pcap", "ping-sweep", "192.168.1.109"),
        ("pcap/ddos-synflood.pcap", "flood", "10.10.10.10"),
        ("pcap/ssh-bruteforce.pcap", "password-guessing", "147.32.80.40"),
        ("pcap/beacon-simulated.pcap", "beacon", "147.32.80.37"),
        *(
            (f"one-capture/{form}", "host-scan", "192.168.2.16")
            for form in ("capture.pcap", "zeek.conn.log", "suricata.eve.json", "argus.csv")
        ),
    ],
)
def test_the_loud_attacks_among_the_flow_logs_are_incidents(real, name, kind, host):
    assert (kind, host) in named(findings(real(f"flows/{name}"))["incidents"])


def test_a_quick_part_of_the_scoreboard_runs_the_command(cases, capsys):
    scoreboard.main(["--quick"])
    lines = capsys.readouterr().out.splitlines()
    for case in scoreboard.smallest(cases):
        line = next(line for line in lines if line.startswith(f"{case['name']} "))
        assert case["kind"] == BENIGN or verdict(findings(case["folder"]), case) in line


def test_a_simulated_office_raises_little_and_its_attacks_are_found():
    site, clean = Site(500), simulate_office(500)
    planted = office.plant_all(site)
    assert len(tuning.findings(clean, None)["incidents"]) <= 5
    found = tuning.findings(merge(clean, site.events()), None)
    counts = totals((case, verdict(found, case)) for case in planted.values())["all"]
    assert counts[INCIDENT] >= 28
    assert counts[MISSED] <= 2


def test_a_slow_beacon_is_found_across_restarts_and_a_flood():
    days, cases = endurance.run(days=4, hosts=40, flood=400_000)
    flood, beacon = (endurance.first_alert(days, cases[name]) for name in ("flood", "beacon"))
    assert beacon["first_seen"] < flood["first_seen"] < beacon["raised"]
    alerts = [(a["incident"]["id"], a["alert"]["rev"]) for day in days for a in day.alerts]
    assert len(set(alerts)) == len(alerts)
