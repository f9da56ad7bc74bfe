"""Each format against its published schema, and what it says of a finding."""

import json
import shutil
import subprocess
from collections import Counter
from datetime import datetime
from ipaddress import ip_address

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from ocsf_json_schema import OcsfJsonSchemaEmbedded, get_ocsf_schema

from swarmids.traffic.findings import CRITICAL, LEAD, MEDIUM
from swarmids.traffic.outputs import ecs, ocsf
from swarmids.traffic.outputs.attack import ATTACKS
from swarmids.traffic.outputs.community import community_id
from swarmids.traffic.outputs.formats import FORMATS, alert_line
from tests.findings import HOSTILE, START, finding

PING = {"src": "2001:db8::9", "dst": "2001:db8::7", "proto": "ipv6-icmp", "src_port": 128}
BARE = {"src_port": None, "dst_port": None, "proto": "gre", "uid": None, "source": None}
FINDINGS = [
    *(finding(technique=technique) for technique in [*ATTACKS, "T1190"]),
    finding(status="updated", alerts=1, severity=CRITICAL),
    finding(status="ended", alerts=2, severity=MEDIUM, role="victim"),
    finding(PING, host="2001:db8::9", severity=LEAD),
    finding(BARE, technique=None, evidence={}, peers=Counter(), ports=Counter(), ids=[]),
    finding(kind=HOSTILE, names=Counter([HOSTILE]), evidence={"a": float("nan"), "b": [1, "c"]}),
]


def written(each, form):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    (line,) = alert_line(each, form).decode("ascii").splitlines()
    return json.loads(line, parse_constant=refuse)


def test_an_eve_alert():
    assert written(finding({"flow_id": "17", "community_id": "1:own"}, alerts=2), "eve") == {
        "timestamp": "2023-11-14T22:13:20.000000+0000",
        "event_type": "alert",
        "src_ip": "10.0.0.5",
        "src_port": 49152,
        "dest_ip": "192.0.2.1",
        "dest_port": 443,
        "proto": "TCP",
        "uid": "CZttZH3uXcgDYdbq71",
        "flow_id": 17,
        "community_id": "1:own",
        "alert": {
            "action": "allowed",
            "gid": 1,
            "signature_id": 1709095,
            "rev": 3,
            "signature": "swarmids beacon",
            "category": "beacon",
            "severity": 2,
        },
        "incident": {
            "id": "5f1c0e6b2a9d4c37",
            "level": "incident",
            "status": "new",
            "host": "10.0.0.5",
            "role": "source",
            "class": "beacon",
            "flows": 48,
            "score": 0.9123,
            "reason": "48 calls to cdn.example.net, every 5 minutes",
            "peers": ["192.0.2.1", "192.0.2.2"],
            "ports": [443],
            "names": ["cdn.example.net"],
            "evidence": {"period_seconds": 300.0, "calls": 48, "domain": "example.net"},
            "technique": "T1071.001",
            "source": "conn.log",
            "ids": ["CZttZH3uXcgDYdbq71"],
            "first_seen": "2023-11-14T22:13:20.000000+0000",
            "last_seen": "2023-11-15T02:08:20.000000+0000",
            "raised": "2023-11-14T23:13:20.000000+0000",
        },
    }


def test_a_ping_has_a_type_and_no_ports():
    alert = written(finding(PING, severity=LEAD), "eve")
    assert (alert["proto"], alert["icmp_type"], alert["src_port"]) == ("IPv6-ICMP", 128, 0)
    assert alert["incident"]["level"] == "lead"
    assert written(finding(PING), "ecs")["source"] == {"ip": "2001:db8::9"}


def test_only_the_busiest_are_listed():
    ports = Counter({str(port): port for port in range(1, 100)})
    assert written(finding(ports=ports), "eve")["incident"]["ports"] == list(range(99, 79, -1))


@pytest.mark.parametrize("form", FORMATS)
@given(name=st.text(st.characters(exclude_categories=())), figure=st.floats())
def test_any_name_and_figure_make_one_line_of_strict_json(form, name, figure):
    evidence = {"a": figure, "b": [np.float32("inf"), np.int64(3), name]}
    each = finding({"source": name}, kind=name, names=Counter([name]), evidence=evidence)
    alert = written(each, form)
    assert alert == FORMATS[form](each)
    assert json.dumps(alert, ensure_ascii=False).encode()  # which a lone surrogate would refuse


def test_community_ids_equal_suricatas(real):
    pairs = []
    for line in real("flows/one-capture/suricata.eve.json").read_text().splitlines():
        event = json.loads(line)
        if event["event_type"] == "flow":
            flow = {
                "src": event["src_ip"],
                "dst": event["dest_ip"],
                "src_port": event.get("src_port", event.get("icmp_type")),
                "dst_port": event.get("dest_port"),
                "proto": event["proto"].lower(),
            }
            pairs += [(ours, event["community_id"])] if (ours := community_id(flow)) else []
    assert len(pairs) > 320
    assert all(ours == theirs for ours, theirs in pairs)


def test_ocsf_follows_its_schema():
    published = get_ocsf_schema(version=ocsf.VERSION)
    validator = Draft202012Validator(
        OcsfJsonSchemaEmbedded(published).get_class_schema("detection_finding", profiles=[])
    )
    attributes = published["classes"]["detection_finding"]["attributes"]
    captions = {"activity_id": "activity_name", "type_uid": "type_name", "severity_id": "severity"}
    for each in FINDINGS:
        alert = written(each, "ocsf")
        validator.validate(alert)
        for number, caption in captions.items():
            assert attributes[number]["enum"][str(alert[number])]["caption"] == alert[caption]
    assert not validator.is_valid(alert | {"severity_id": 7})


def test_ocsf_creates_updates_and_closes_under_one_id():
    statuses = enumerate(["new", "updated", "ended"])
    alerts = [written(finding(status=status, alerts=n), "ocsf") for n, status in statuses]
    assert [alert["type_uid"] for alert in alerts] == [200401, 200402, 200403]
    assert [alert["time"] / 1000 - START for alert in alerts] == [3600, 14100, 14100]
    assert [alert["is_alert"] for alert in alerts] == [True, True, False]
    assert {alert["finding_info"]["uid"] for alert in alerts} == {"5f1c0e6b2a9d4c37"}
    assert len({alert["metadata"]["uid"] for alert in alerts}) == 3
    (attack,) = alerts[0]["finding_info"]["attacks"]
    parts = [attack[part]["uid"] for part in ("tactic", "technique", "sub_technique")]
    assert parts == ["TA0011", "T1071", "T1071.001"]
    assert alerts[0]["evidences"][0]["dst_endpoint"] == {"ip": "192.0.2.1", "port": 443}


@pytest.fixture(scope="module")
def ecs_fields():
    script = "const e = require('@elastic/ecs'); console.log(JSON.stringify(e))"
    if shutil.which("node") is None:
        pytest.skip("Node.js is not on PATH")
    done = subprocess.run(["node", "-e", script], capture_output=True, timeout=300)
    if done.returncode:
        pytest.skip("the npm package @elastic/ecs is not under $NODE_PATH")
    package = json.loads(done.stdout)
    assert package["EcsVersion"] == ecs.VERSION
    return package["EcsFlat"]


def flat(fields, prefix=""):
    for key, value in fields.items():
        if isinstance(value, dict):
            yield from flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def test_ecs_follows_its_schema(ecs_fields):
    is_of_type = {
        "keyword": lambda value: isinstance(value, str),
        "match_only_text": lambda value: isinstance(value, str),
        "long": lambda value: isinstance(value, int),
        "date": lambda value: datetime.fromisoformat(value).tzinfo,
        "ip": ip_address,
    }
    for each in FINDINGS:
        alert = written(each, "ecs")
        del alert["swarmids"]
        fields = dict(flat(alert))
        assert {"@timestamp", "ecs.version"} <= set(fields)
        for name, value in fields.items():
            field = ecs_fields[name]
            assert isinstance(value, list) == ("array" in field["normalize"]), name
            allowed = [choice["name"] for choice in field.get("allowed_values", [])]
            for one in value if isinstance(value, list) else [value]:
                assert is_of_type[field["type"]](one), name
                assert not allowed or one in allowed, name
        expected = {
            kind
            for category in ecs_fields["event.category"]["allowed_values"]
            if category["name"] in fields["event.category"]
            for kind in category["expected_event_types"]
        }
        assert set(fields["event.type"]) <= expected


def test_an_ecs_alert():
    fields = dict(flat(written(finding(), "ecs")))
    expected = {
        "@timestamp": "2023-11-14T23:13:20.000Z",
        "event.kind": "alert",
        "event.id": "5f1c0e6b2a9d4c37",
        "event.severity": 73,
        "event.start": "2023-11-14T22:13:20.000Z",
        "source.ip": "10.0.0.5",
        "destination.port": 443,
        "related.ip": ["10.0.0.5", "192.0.2.1", "192.0.2.2"],
        "threat.technique.id": ["T1071"],
        "threat.technique.subtechnique.reference": [
            "https://attack.mitre.org/techniques/T1071/001/"
        ],
        "swarmids.evidence.calls": "48",
    }
    assert {name: fields[name] for name in expected} == expected
