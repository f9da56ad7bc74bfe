import pytest

from swarmids.traffic.findings import CRITICAL, HIGH, LEAD, MEDIUM
from swarmids.traffic.incidents import tracker
from tests.traffic.analyzers.test_contract import ATTACKS, FAR
from tests.traffic.scenes import EPOCH, PC, STRANGER, conn, found, letters, query, scan, slow_beacon

DAY = 86_400


def later(at):
    return [conn(at + i, "10.0.0.9", FAR[i]) for i in range(5)]


def test_an_incident_is_written_again_as_it_grows_and_when_it_ends():
    alerts = found(scan(5000) + later(2 * DAY), live=True, leads=False)
    assert [each.status for each in alerts] == ["new", "updated", "updated", "ended"]
    assert [each.alerts for each in alerts] == [0, 1, 2, 3]
    assert [each.flows for each in alerts][::3] == [20, 5000]
    assert 200 <= alerts[1].flows < 250
    assert len({each.id for each in alerts}) == 1
    assert {each.raised for each in alerts} == {EPOCH + 19 * 0.05}


def test_a_lead_becomes_an_incident_under_its_id():
    rows, _ = ATTACKS["dga"]
    alerts = found(rows, live=True)
    assert [each.severity for each in alerts] == [LEAD, HIGH, CRITICAL, CRITICAL]
    assert len({each.id for each in alerts}) == 1
    assert alerts[0].raised < alerts[1].raised == alerts[-1].raised


def test_a_campaign_that_returns_every_hour_is_one_incident_and_after_days_another():
    hourly = [row for hour in range(72) for row in scan(at=3600 * hour)]
    (campaign,) = found(hourly)
    assert campaign.flows == len(hourly)
    first, second = found(hourly + scan(at=6 * DAY))
    assert first.id != second.id
    assert campaign.id in (first.id, second.id)


def test_severity_follows_harm_and_not_size():
    findings = found(scan(5000) + scan(25, src="10.0.0.66") + ATTACKS["dns-tunnel"][0])
    assert [(each.host, each.severity) for each in findings] == [
        (PC, CRITICAL),
        ("10.0.0.66", HIGH),
        (STRANGER, MEDIUM),
    ]


def test_a_hosts_weak_findings_add_up():
    beacon = slow_beacon(7)
    missing = [query(i, f"{d}.com", rcode="NXDOMAIN") for i, d in enumerate(letters(19, 12))]
    elsewhere = [row | {"id.orig_h": "10.0.0.6"} for row in missing]
    assert [each.severity for each in found(beacon + elsewhere)] == [LEAD, LEAD]
    together = {each.kind: each for each in found(beacon + missing)}
    assert together["beacon"].is_incident
    assert together["beacon"].evidence["corroborated_by"] == ["dga"]


def test_a_host_with_many_controllers_gives_a_few_incidents_that_hold_all_its_calls():
    rows = [row for far in FAR[:30] for row in slow_beacon(dst=far)]
    findings = found(rows)
    assert len(findings) == tracker.MOST_ALIKE
    assert sum(each.flows for each in findings) == len(rows)
    assert {peer for each in findings for peer in each.peers} == set(FAR[:30])


@pytest.mark.parametrize("live", [False, True])
def test_findings_past_the_limit_end_early_and_none_is_lost(monkeypatch, live):
    monkeypatch.setattr(tracker, "MOST_OPEN", 20)
    rows = [row for i, far in enumerate(FAR[:50]) for row in scan(30, 100 * i, far)]
    assert {each.host for each in found(rows, live=live) if each.is_incident} == set(FAR[:50])
