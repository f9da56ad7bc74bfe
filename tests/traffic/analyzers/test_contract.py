"""What holds for every analyzer in the registry, shown on an attack that it must find."""

import json
import tomllib

import numpy as np
import pytest

from swarmids.traffic.analyzers.registry import ANALYZERS, CLASSES, analyzers
from swarmids.traffic.analyzers.weighted import WeightedAnalyzer, fitted_weights
from swarmids.traffic.incidents.allow import AllowList
from swarmids.traffic.monitor.pipeline import Pipeline
from swarmids.traffic.monitor.state import State
from swarmids.traffic.outputs.allow_rule import rule_for
from swarmids.traffic.outputs.formats import FORMATS, alert_line
from tests.traffic.scenes import (
    OUTSIDE,
    PC,
    SERVER,
    STRANGER,
    SYN,
    between,
    conn,
    events_of,
    found,
    letters,
    ping,
    query,
    scan,
    slow_beacon,
    timer,
)

FAR = [f"198.18.{i // 200}.{1 + i % 200}" for i in range(2000)]
LOGIN = {"sent": 1800, "received": 2200, "packets": (14, 12), "duration": 2}
# Each analyzer's attack, and the host that it must name.
ATTACKS = {
    "port-scan": (scan(), STRANGER),
    "host-scan": ([conn(i, PC, far, 23, **SYN) for i, far in enumerate(FAR[:60])], PC),
    "any-port-scan": (
        [conn(i / 5, PC, far, 2000 + i, **SYN) for i, far in enumerate(FAR[:200])],
        PC,
    ),
    "ping-sweep": ([ping(i, PC, f"10.0.1.{i}", received=84 * (i % 2)) for i in range(40)], PC),
    "flood": ([conn(i / 100, far, SERVER, 80, **SYN) for i, far in enumerate(FAR[:600])], SERVER),
    "connection-flood": ([conn(i / 80, STRANGER, SERVER) for i in range(1500)], SERVER),
    "packet-flood": (
        [conn(0, proto="udp", state="S0", packets=(90_000, 0), sent=9e7, received=0, duration=20)],
        OUTSIDE,
    ),
    "password-guessing": (
        [conn(at, STRANGER, SERVER, 22, **LOGIN) for at in timer(60, 90, 0.5)],
        STRANGER,
    ),
    "fast-guessing": ([conn(i / 4, PC, SERVER, 902, **LOGIN) for i in range(60)], PC),
    "distributed-guessing": (
        [conn(9 * i, FAR[i % 50], SERVER, 22, **LOGIN) for i in range(400)],
        SERVER,
    ),
    "password-spraying": (
        [conn(5 * i, STRANGER, f"10.0.1.{i}", 3389, **LOGIN) for i in range(40)],
        STRANGER,
    ),
    "beacon": (slow_beacon(), PC),
    "rotating-beacon": (
        [conn(at, dst=FAR[i % 6], port=4000 + i % 6) for i, at in enumerate(timer(30, 200, 0.2))],
        PC,
    ),
    "dns-beacon": (
        [query(at, "ask.c2.example", dst=OUTSIDE, kind="TXT") for at in timer(200, 30, 0.2)],
        PC,
    ),
    "dns-tunnel": ([query(i, f"{d}.t.example") for i, d in enumerate(letters(60, 60))], PC),
    "dga": ([query(i, f"{d}.com", rcode="NXDOMAIN") for i, d in enumerate(letters(40, 12))], PC),
    "icmp-tunnel": ([ping(0, PC, OUTSIDE, echoes=200, sent=41_001, received=150_000)], PC),
    "long-connection": (
        [conn(0, port=4711, duration=20_000, packets=(5000, 5000), sent=9e5, received=4e5)],
        PC,
    ),
    "exfiltration": ([conn(0, port=4711, duration=200, sent=3e8, received=2e6)], PC),
    "lateral-movement": ([conn(i, PC, "10.0.0.6", 5985, sent=20_000) for i in range(3)], PC),
    "spam": ([conn(20 * i, PC, far, 25) for i, far in enumerate(FAR[:15])], PC),
}
LEADS_ONLY = {"distributed-guessing"}

each_analyzer = pytest.mark.parametrize("analyzer", ANALYZERS, ids=lambda each: each.name)


@each_analyzer
def test_it_finds_its_attack_once_and_explains_it_in_every_format(analyzer):
    rows, host = ATTACKS[analyzer.name]
    (finding,) = found(rows, only=[analyzer()])
    assert (finding.kind, finding.host) == (analyzer.kind, host)
    assert finding.is_incident == (analyzer.name not in LEADS_ONLY)
    assert finding.flows == len(rows)
    assert finding.first_seen == rows[0]["ts"] <= finding.raised
    assert finding.peers and host not in finding.peers
    assert set(finding.ids) <= {row["uid"] for row in rows} and finding.ids
    assert finding.evidence and finding.technique.startswith("T1")
    for form in FORMATS:
        assert json.dumps(finding.reason)[1:-1].encode() in alert_line(finding, form)


@each_analyzer
def test_batches_and_restarts_change_no_alert(analyzer, tmp_path):
    rows, _ = ATTACKS[analyzer.name]
    events, alerts = events_of(rows), []
    cuts = [0, *np.sort(np.random.default_rng(0).integers(len(rows), size=3)), len(rows)]
    with State(tmp_path) as state:
        for first, end in zip(cuts, cuts[1:], strict=False):  # noqa: RUF007
            pipeline = Pipeline([analyzer()], live=True)
            if snapshot := state.load():
                pipeline.restore(snapshot)
            pipeline.add(between(events, first, end))
            alerts += pipeline.tracker.take_due()
            state.save(pipeline.snapshot())
    pipeline.tracker.end_all()
    alerts += pipeline.tracker.take_due()
    at_once = found(rows, only=[analyzer()], live=True)
    assert [alert_line(each, "eve") for each in alerts] == [alert_line(a, "eve") for a in at_once]


@each_analyzer
def test_the_rule_that_the_report_offers_silences_it(analyzer, tmp_path):
    rows, _ = ATTACKS[analyzer.name]
    rule = rule_for(found(rows, only=[analyzer()])[0])
    (tmp_path / "allow.toml").write_text(rule)
    allow = AllowList(tmp_path / "allow.toml", CLASSES)
    assert not found(rows, only=[analyzer()], allow=allow)
    assert 0 < allow.silenced[tomllib.loads(rule)["allow"][0]["reason"]] <= len(rows)


def test_names_are_distinct_and_every_sign_has_a_weight():
    assert len({each.name for each in ANALYZERS}) == len(ANALYZERS)
    signs = {
        name for each in analyzers() if isinstance(each, WeightedAnalyzer) for name in each.signs
    }
    assert signs == set(fitted_weights())
