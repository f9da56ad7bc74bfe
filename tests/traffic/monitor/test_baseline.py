import json
from ipaddress import ip_network

import numpy as np
import polars as pl
import pytest

from swarmids.sources.models import load_model
from swarmids.support.errors import InputError
from swarmids.traffic.analyzers.analyzer import INCIDENT_SCORE
from swarmids.traffic.monitor import learning
from swarmids.traffic.monitor.learning import learn_baseline
from swarmids.traffic.monitor.monitor import Monitor, Settings
from swarmids.traffic.simulator import Site, merge, simulate_office, write_zeek
from swarmids.traffic.simulator.planted import beacon, dns_tunnel
from tests.flow_logs import HEADER, PROBE, port_scan, row

HOSTILE = ("192.0.2.", "198.51.100.", "203.0.113.")  # planted attacks' servers


def findings(path, baseline=None):
    monitor = Monitor([path], Settings(model=baseline))
    return [each for step in monitor.steps() for each in step.alerts]


def incidents(found):
    return {(each.host, each.kind, each.severity) for each in found if each.is_incident}


def learnt(path, **settings):
    return learn_baseline([path], Settings(**settings)).baseline


def written(path, rows):
    path.write_text(HEADER + rows)
    return path


def office(folder, day, attacked):
    site = Site(hosts=25, day=day, hours=12)
    if attacked:
        beacon(site, site.desktops[0], period=300, hour=2)
        dns_tunnel(site, site.desktops[1], queries=400, hour=9)
    write_zeek(merge(simulate_office(hosts=25, day=day, hours=12), site.events()), folder)
    return folder


@pytest.mark.parametrize(
    "case",
    ["c2-comfoo", "dns-dnscat2", "dns-iodine", "flood-snmp", "guess-ftp-fast", "icmp-tunnel"],
)
def test_a_real_attack_survives_a_baseline_of_its_own_log(real, case):
    cases = json.loads(real("traffic/cases.json").read_text())
    folder = real(f"traffic/{next(each['folder'] for each in cases if each['name'] == case)}")
    baseline, without, _ = learn_baseline([folder], Settings())
    assert incidents(without)
    assert incidents(findings(folder, baseline)) == incidents(without)


def test_in_a_simulated_office_usual_leads_go_and_incidents_stay(tmp_path):
    logs = office(tmp_path, 0, attacked=True)
    baseline, without, _ = learn_baseline([logs], Settings())
    found = findings(logs, baseline)
    assert {"beacon", "dns-tunnel"} <= {kind for _, kind, _ in incidents(found)}
    assert incidents(found) == incidents(without)
    assert all(each.evidence["in_baseline"] for each in found)
    assert any(not each.is_incident for each in without)
    assert all(each.is_incident for each in found)


def test_a_server_that_is_new_raises_the_score(tmp_path):
    baseline = learnt(office(tmp_path / "monday", 0, attacked=False))
    logs = office(tmp_path / "tuesday", 1, attacked=True)
    before, after = findings(logs), findings(logs, baseline)
    assert {each[:2] for each in incidents(before)} <= {each[:2] for each in incidents(after)}
    old, new = (
        next(f for f in found if any(peer.startswith(HOSTILE) for peer in f.peers))
        for found in (before, after)
    )
    assert new.evidence["new_server"] and new.score > old.score


def test_a_known_attacker_is_shown_even_as_a_lead(tmp_path):
    baseline = learnt(written(tmp_path / "long", port_scan("10.0.0.9", ports=300)))
    shorter = (written(tmp_path / str(n), port_scan("10.0.0.9", ports=n)) for n in range(5, 99, 3))
    log, (lead,) = next((log, found) for log in shorter if (found := findings(log)))
    assert not lead.is_incident
    assert [each.host for each in findings(log, baseline)] == ["10.0.0.9"]
    assert findings(log, learnt(log)) == []
    # One host's usual probes of a machine excuse no other's.
    other = written(tmp_path / "other", port_scan("10.0.0.8", ports=int(log.name)))
    assert [each.host for each in findings(other, learnt(log))] == ["10.0.0.8"]


def test_limits_are_those_of_hosts_without_a_finding(tmp_path):
    quiet = "".join(port_scan(f"10.0.1.{n}", ports=3, at=10 * n) for n in range(20))
    log = written(tmp_path / "log", quiet + port_scan("10.0.0.9", ports=300, at=500))
    baseline = learnt(log, home=[ip_network("10.0.0.0/16")])
    baseline.save(tmp_path / "model")
    loaded = load_model(tmp_path / "model")
    assert (loaded.limits["port-scan"], loaded.home) == (3, baseline.home)
    (scan,) = (each for each in findings(log, loaded) if each.kind == "port-scan")
    assert "usually at most 3" in scan.reason


def test_past_its_room_a_baseline_keeps_the_busiest_servers(tmp_path, monkeypatch):
    busy = "".join(row(i, dst=f"192.0.2.{i % 3}") for i in range(30))
    sweep = "".join(row(40 + i, dst=f"10.9.0.{i}", **PROBE) for i in range(200))
    wanted = learnt(written(tmp_path / "busy", busy)).servers
    monkeypatch.setattr(learning, "MOST_SERVERS", 10)
    servers = learnt(written(tmp_path / "both", busy + sweep)).servers
    assert len(servers) == 10
    assert len(wanted) == 3 and np.isin(wanted, servers).all()


def test_no_score_is_lowered(tmp_path):
    baseline = learnt(written(tmp_path / "log", row()))
    scores = pl.DataFrame({"score": np.linspace(0, 1, 11)})
    known, new = (
        baseline.boost_new_servers(scores.with_columns(server=pl.lit(server, pl.UInt64)))["score"]
        for server in (int(baseline.servers[0]), 1)
    )
    assert known.equals(scores["score"])
    assert (new[1:-1] > known[1:-1]).all() and (new[0], new[-1]) == (0, 1)


def test_being_new_makes_an_incident_only_of_a_bare_address(tmp_path):
    baseline = learnt(written(tmp_path / "log", row()))
    leads = pl.DataFrame({"name_id": [7, None, None], "dns_logged": [True, False, True]})
    leads = leads.with_columns(score=0.3, server=pl.lit(1, pl.UInt64))
    scores = baseline.boost_new_servers(leads)["score"]
    assert (scores > 0.3).all()
    assert (scores >= INCIDENT_SCORE).to_list() == [False, False, True]


def test_an_empty_log_makes_no_baseline(tmp_path):
    with pytest.raises(InputError, match="no flows or DNS queries to learn from"):
        learnt(written(tmp_path / "log", ""))
