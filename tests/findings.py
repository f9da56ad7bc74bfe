"""Findings to write, as analyzers would give them."""

from collections import Counter
from dataclasses import replace

from swarmids.traffic.findings import HIGH, Finding

START = 1_700_000_000.0  # 2023-11-14 22:13:20 UTC
HOSTILE = '"><script>alert(1)</script><a href=//x.example>\x1b[2J\u202e\n\\'


def finding(example=(), **changes):
    """A beacon that calls every five minutes."""
    beacon = Finding(
        id="5f1c0e6b2a9d4c37",
        kind="beacon",
        host="10.0.0.5",
        role="source",
        technique="T1071.001",
        severity=HIGH,
        score=0.91234,
        reason="48 calls to cdn.example.net, every 5 minutes",
        evidence={"period_seconds": 300.0, "calls": 48, "domain": "example.net"},
        example={
            "src": "10.0.0.5",
            "src_port": 49152,
            "dst": "192.0.2.1",
            "dst_port": 443,
            "proto": "tcp",
            "uid": "CZttZH3uXcgDYdbq71",
            "flow_id": None,
            "community_id": None,
            "source": "conn.log",
        }
        | dict(example),
        first_seen=START,
        last_seen=START + 47 * 300,
        raised=START + 3600,
        flows=48,
        peers=Counter({"192.0.2.2": 8, "192.0.2.1": 40}),
        ports=Counter({"443": 48}),
        names=Counter({"cdn.example.net": 48}),
        ids=["CZttZH3uXcgDYdbq71"],
        times=[START + 300 * call for call in range(48)],
        gaps=[300.0] * 47,
    )
    return replace(beacon, **changes)
