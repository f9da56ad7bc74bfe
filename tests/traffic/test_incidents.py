import json

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from swarmids.traffic import incidents as module
from swarmids.traffic.incidents import Incidents
from swarmids.traffic.inputs.files import read_flows
from swarmids.traffic.outputs.eve import as_alert, community_id
from tests.flow_logs import PROBE, featured, port_scan, row


def flagged(rows, kind="port-scan"):
    return featured(rows).with_columns(
        pl.lit(kind).alias("class"), score=0.95, row=pl.int_range(1, pl.len() + 1)
    )


def grouped(*batches):
    incidents = Incidents()
    for batch in batches:
        incidents.add(batch)
    return incidents.take_due()


def flood(count):
    return "".join(row(i / 100, f"10.1.{i // 256}.{i % 256}", **PROBE) for i in range(count))


def test_incidents_part_by_host_and_time_and_come_worst_first():
    rows = port_scan("a", ports=10) + port_scan("b", ports=200) + port_scan("stray", ports=4)
    found = grouped(flagged(rows + port_scan("a", ports=30, at=5000)))
    assert found.select("host", "flows", "severity").rows() == [
        ("b", 200, 1),
        ("a", 30, 2),
        ("a", 10, 3),
    ]


@pytest.mark.parametrize("kind", ["flood", "attack"])
def test_a_spoofed_flood_is_one_incident_on_its_victim(kind):
    (incident,) = grouped(flagged(flood(500), kind)).to_dicts()
    alert = as_alert(incident, {"target_sources_5m": 4.0})
    assert (alert["incident"]["host"], alert["dest_ip"]) == ("192.0.2.1", "192.0.2.1")
    assert alert["incident"]["reason"] == "500 distinct sources in 5 minutes; usually at most 4"


def test_batches_do_not_matter_even_out_of_order():
    rng = np.random.default_rng(0)
    rows = (row(rng.uniform(0, 30_000), f"h{rng.integers(3)}", uid=i) for i in range(300))
    flows = flagged("".join(rows))
    assert len(grouped(flows)) > 3
    assert_frame_equal(grouped(*flows.iter_slices(23)), grouped(flows))


def test_an_incident_is_taken_once():
    flows, incidents = flagged(port_scan()), Incidents()
    taken = []
    for batch in flows.iter_slices(3):
        incidents.add(batch)
        taken += incidents.take_due()["flows"].to_list()
    assert taken == [6]


def test_strays_cannot_crowd_out_an_incident(monkeypatch):
    monkeypatch.setattr(module, "MOST_GROUPS", 40)
    flows, incidents = flagged(port_scan() + flood(500) + port_scan(at=10)), Incidents()
    for batch in flows.iter_slices(50):
        incidents.add(batch)
        assert len(incidents._groups) <= 40
    assert incidents.take_due()["flows"].to_list() == [120]


def test_an_alert_has_suricatas_fields_and_a_reason():
    source = "2001:0db8:0000:0000:0000:0000:0000:0009"
    (incident,) = grouped(flagged(port_scan(source, "2001:db8::7", 212))).to_dicts()
    alert = json.loads(json.dumps(as_alert(incident, {"ports_5m": 4.0, "bytes": "junk"})))
    assert alert["timestamp"] == "2023-11-14T22:13:20.000000+0000"
    assert (alert["src_ip"], alert["proto"], alert["uid"]) == ("2001:db8::9", "TCP", "Cscan211")
    assert alert["incident"]["reason"] == "212 distinct ports in 5 minutes; usually at most 4"
    assert {"action", "gid", "signature_id", "rev", "signature", "category"} < set(alert["alert"])


def test_community_ids_equal_suricatas(real):
    flows = pl.concat(read_flows(real("flows/one-capture/suricata.eve.json"))).to_dicts()
    pairs = [(community_id(flow), flow["community_id"]) for flow in flows if community_id(flow)]
    assert len(pairs) > 320
    assert all(ours == theirs for ours, theirs in pairs)
