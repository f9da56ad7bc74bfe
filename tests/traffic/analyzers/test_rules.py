"""The edges of the rules: attacks in disguise, and honest traffic that looks like them."""

import numpy as np
import pytest

from swarmids.traffic.analyzers.registry import CLASSES
from swarmids.traffic.incidents.allow import AllowList
from tests.traffic.analyzers.test_contract import ATTACKS, FAR, LOGIN
from tests.traffic.scenes import (
    EPOCH,
    OUTSIDE,
    PC,
    SERVER,
    STRANGER,
    SYN,
    conn,
    found,
    http,
    incidents,
    letters,
    ping,
    query,
    scan,
    slow_beacon,
    timer,
    tls,
)

TINY = {"sent": 250, "received": 160, "packets": (4, 3)}
AT_RANDOM = np.random.default_rng(0).uniform(0, 2000, 300)
LONE_DATAGRAM = {"proto": "udp", "state": "S0", "received": 0, "packets": (1, 0)}


def named(times, name, addresses=(OUTSIDE,), src=PC, **more):
    rows = []
    for i, at in enumerate(times):
        dst = addresses[i % len(addresses)]
        rows += [query(at - 0.1, name, src, answers=[dst]), tls(at, name, src, dst, **more)]
        rows.append(conn(at, src, dst))
    return rows


def proxied(times):
    ends = {"dst": "10.0.0.3", "port": 3128}
    return [
        row
        for at in times
        for row in (http(at, "cdn.c2.example", method="CONNECT", **ends), conn(at, **ends))
    ]


BEACONS = {
    "every second": [conn(at) for at in timer(90, 1, 0.1)],
    "every two hours": [query(0, "a.example", answers=["192.0.2.1"]), *slow_beacon(30, 7200)],
    "jittered by half": [conn(at, port=8081) for at in timer(100, 60, 0.5)],
    "on the web's port, without names": [conn(at) for at in timer(150, 300, 0.1)],
    "unanswered": [conn(at, port=50, **SYN) for at in timer(100, 30)],
    "over UDP": [conn(at, port=7443, proto="udp") for at in timer(100, 45, 0.1)],
    "many addresses": named(timer(150, 60, 0.2), "api.c2.example", FAR[:12]),
    "self-signed": named(timer(20, 300, 0.1), "c2.example", subject="CN=a", issuer="CN=a"),
    "by a proxy": proxied(timer(200, 90, 0.2)),
    "inside": [conn(at, dst=SERVER, port=8443) for at in timer(200, 30, 0.2)],
}
TARGETS = [f"10.0.1.{i}" for i in range(1, 121)]
LOUD = {
    "a sweep of hosts that have names": (
        [query(0, f"pc{i}.corp.example", "10.0.0.9", answers=[to]) for i, to in enumerate(TARGETS)]
        + [
            conn(1 + i, dst=to, port=445, **{} if i % 5 < 2 else SYN)
            for i, to in enumerate(TARGETS)
        ],
        ("host-scan", PC),
    ),
    "a dozen ports of a dozen hosts": (
        [conn(i / 9, dst=TARGETS[i % 12], port=20 + i // 12, **SYN) for i in range(144)],
        ("host-scan", PC),
    ),
    "a slow flood from one host": (
        [conn(i / 10, STRANGER, SERVER, 80, **SYN) for i in range(1200)],
        ("flood", SERVER),
    ),
    "a botnet's requests": (
        [conn(i / 300, FAR[i % 900], SERVER, 80) for i in range(6000)],
        ("flood", SERVER),
    ),
    "patient guessing inside": (
        [conn(at, dst=SERVER, port=22, **LOGIN) for at in timer(90, 20, 0.8)],
        ("password-guessing", PC),
    ),
    "guessing at a mailbox": (
        [conn(at, STRANGER, SERVER, 993) for at in AT_RANDOM / 3],
        ("password-guessing", STRANGER),
    ),
    "guessing at a file server": (
        [conn(i, to, SERVER, 445) for i, to in enumerate(TARGETS[:9])]
        + [conn(10 + i / 10, dst=SERVER, port=445) for i in range(300)],
        ("password-guessing", PC),
    ),
    "a tunnel on five hosts": (
        [
            query(i / 5, f"{d}.t.example", f"10.0.0.{5 + i % 5}")
            for i, d in enumerate(letters(1500, 60))
        ],
        ("dns-tunnel", PC),
    ),
}
HONEST = {
    "a health check": [conn(at, dst=SERVER, port=22, **TINY) for at in timer(600, 60)],
    "a health check on an odd port": [conn(at, dst=SERVER, port=9, **TINY) for at in timer(900, 5)],
    "a service that is down": [conn(at, dst=SERVER, port=8500, **SYN) for at in timer(900, 10)],
    "a script that logs in": [
        conn(at, dst=SERVER, port=22, **LOGIN | {"duration": 0.4}) for at in timer(600, 60)
    ],
    "a check that reads the banner": [
        conn(at, dst=SERVER, port=22, sent=400, received=500, duration=0.01)
        for at in timer(600, 10)
    ],
    "a health check between public addresses": [
        conn(at, "192.0.2.5", "192.0.2.80", 9, **TINY) for at in timer(900, 5)
    ],
    "a mail client": [
        conn(at, dst=f"198.18.{i}.9", port=587) for i, at in enumerate(AT_RANDOM[:20])
    ],
    "a dead server's clients": [
        conn(i / 20, f"10.0.1.{i % 60}", OUTSIDE, **SYN) for i in range(1000)
    ],
    "metrics sent one way": [conn(i / 25, PC, SERVER, 8125, **LONE_DATAGRAM) for i in range(1500)],
    "an inventory by name": [
        row
        for i, (at, d) in enumerate(zip(AT_RANDOM, letters(300, 15), strict=True))
        for row in named([at], f"{d}.corp.example", [f"10.0.{1 + i // 200}.{1 + i % 200}"])
    ],
    "a database": [conn(at, dst=SERVER, port=3306, duration=0.02) for at in timer(900, 2)],
    "a vendor's polling": named(timer(280, 300), "settings.data.microsoft.com"),
    "time": [conn(at, port=123, proto="udp", src_port=123) for at in timer(200, 64)],
    "a monitor's pings": [ping(60 * k + i, PC, f"10.0.1.{i}") for k in range(9) for i in range(40)],
    "large pings": [ping(0, PC, OUTSIDE, echoes=500, sent=500 * 1428, received=500 * 1428)],
    "late answers": [
        conn(i, SERVER, PC, 40_000 + i, src_port=53, **LONE_DATAGRAM) for i in range(300)
    ],
    "a content network": [
        row
        for i, d in enumerate(letters(300, 20))
        for row in named([AT_RANDOM[i]], f"{d}.cdn.example")
    ],
    "reputation look-ups": [
        query(i, f"{d}.av.example", f"10.0.1.{i % 20}", kind="TXT")
        for i, d in enumerate(letters(2000, 60))
    ],
    "a browser's probes": [query(i, d, rcode="NXDOMAIN") for i, d in enumerate(letters(90, 9))],
    "a mail server": [
        conn(0, STRANGER, PC, 25),
        *(conn(9 * i + 1, PC, FAR[i], 25) for i in range(99)),
    ],
    "logging on to the domain": [
        conn(at, dst="10.0.0.2", port=port, sent=9000)
        for at, port in enumerate([88, 445, 135, 49670])
    ],
    "knocks": [conn(at, STRANGER, SERVER, 23, **SYN) for at in timer(900, 10)],
}


@pytest.mark.parametrize("name", BEACONS)
def test_beacons(name):
    assert incidents(BEACONS[name]) == [("beacon", PC)]


@pytest.mark.parametrize("name", LOUD)
def test_attacks_that_stay_under_one_count(name):
    rows, expected = LOUD[name]
    assert expected in incidents(rows)


def test_a_second_sensor_whose_clock_lags_blinds_nothing():
    rows, others = [], iter(conn(i - 3600, "10.0.0.9", FAR[i % 99]) for i in range(0, 12_000, 5))
    for row in scan(gap=190):
        rows += [row, *(conn(row["ts"] - EPOCH + k, "10.0.0.8") for k in range(3))]
        rows += [next(others) for _ in range(38)]
    assert ("port-scan", STRANGER) in incidents(rows, in_order=False)


def test_an_allowed_flood_is_not_laid_at_another_hosts_door(tmp_path):
    (tmp_path / "allow.toml").write_text(f'[[allow]]\nreason = "load"\nsource = "{STRANGER}"')
    rows = [conn(i / 100, STRANGER, SERVER, 80, **SYN) for i in range(2000)]
    rows.append(conn(15.005, PC, SERVER, 80, **SYN))
    assert not found(rows, allow=AllowList(tmp_path / "allow.toml", CLASSES))


@pytest.mark.parametrize("name", HONEST)
def test_honest_traffic_is_no_incident(name):
    assert not incidents(HONEST[name])


def test_an_outsiders_timed_logins_are_guessing_and_its_answered_calls_a_beacon():
    times = timer(500, 60, 0.3)
    logins = [conn(at, STRANGER, SERVER, 22, **LOGIN) for at in times]
    assert incidents(logins) == [("password-guessing", STRANGER)]
    calls = [conn(at, STRANGER, SERVER, 80) for at in times]
    requests = [http(at, SERVER, STRANGER, SERVER) for at in times]
    assert incidents(calls + requests) == [("beacon", STRANGER)]


def test_a_scans_evidence_says_what_answered():
    rows = [row for row in scan(100) if row["id.resp_p"] not in (5, 80)]
    opened = {"state": "RSTO", "sent": 84, "received": 44, "packets": (2, 1)}
    rows += [conn(port * 0.05, STRANGER, SERVER, port, **opened) for port in (5, 80)]
    (finding,) = found(rows)
    assert finding.evidence["answered"] == [5, 80]
    assert (finding.evidence["ports"], finding.flows) == (100, 100)


def test_a_fast_scan_is_no_flood():
    assert incidents(scan(5000, gap=0.001)) == [("port-scan", STRANGER)]


def test_a_resolver_is_not_blamed_for_its_clients_tunnel():
    names = [f"{data}.t.example" for data in letters(100, 60)]
    rows = [query(i, name) for i, name in enumerate(names)]
    rows += [query(i + 0.01, name, "10.0.0.2", dst=OUTSIDE) for i, name in enumerate(names)]
    assert [(each.kind, each.host) for each in found(rows)] == [("dns-tunnel", PC)]


@pytest.mark.parametrize("step", [-86_400, -600, 86_400, 10 * 365 * 86_400])
@pytest.mark.parametrize("stray", [False, True])
def test_a_clock_that_steps_or_a_stray_time_blinds_nothing(step, stray):
    rng = np.random.default_rng(0)
    before = [conn(at, "10.0.0.9", FAR[i]) for i, at in enumerate(rng.exponential(1, 99).cumsum())]
    flood = [conn(300 + i / 100, far, "10.0.0.81", 80, **SYN) for i, far in enumerate(FAR[:600])]
    attacks = [*scan(at=100), *flood, *slow_beacon()[1:]]
    for row in attacks[30:31] + attacks[-30:-29] if stray else attacks[30:]:
        row["ts"] += step
    assert set(incidents(before + attacks, in_order=False)) == {
        ("port-scan", STRANGER),
        ("flood", "10.0.0.81"),
        ("beacon", PC),
    }


def test_a_connection_that_is_reported_while_open_is_one_flow():
    (row,), _ = ATTACKS["long-connection"]
    reports = [row | {"_path": "conn_long", "duration": 2000 * k} for k in range(1, 10)]
    (finding,) = found([*reports, row], in_order=False)
    assert (finding.flows, finding.evidence["seconds"]) == (1, row["duration"])
