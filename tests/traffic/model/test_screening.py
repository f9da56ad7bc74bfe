import numpy as np
import pytest

from swarmids.traffic.model.features import Extractor
from swarmids.traffic.model.screening import screen
from tests.flow_logs import PROBE, featured, flows_of, port_scan, queries, row

HOST = "10.0.0.1"
_rng = np.random.default_rng(0)
BROWSING = "".join(
    row(at, HOST, f"192.0.2.{_rng.integers(200)}", resp_ip_bytes=_rng.integers(500, 90_000))
    for at in range(0, 900, 3)
) + "".join(row(at, HOST, port=123, proto="udp", **PROBE) for at in range(0, 900, 8))


@pytest.mark.parametrize(
    ("reason", "attack"),
    [
        ("scanned ports", port_scan(HOST)),
        ("scanned hosts", "".join(row(i, HOST, f"10.9.0.{i}", 23, **PROBE) for i in range(60))),
        ("guessed passwords", "".join(row(i / 5, HOST, port=22) for i in range(60))),
        ("called like a beacon", "".join(row(i * 2, HOST, "198.51.100.1") for i in range(60))),
        (
            "had hardly any real exchange",
            "".join(row(i, f"2001:db8::{i}", HOST, **PROBE) for i in range(60)),
        ),
        (
            "took part in a flood",
            "".join(row(i / 9, f"2001:db8::{i}", HOST, **PROBE) for i in range(900)),
        ),
    ],
    ids=lambda text: text[:20],
)
def test_an_attack_goes_whole_and_its_hosts_other_flows_stay(reason, attack):
    kept, report = screen(featured(BROWSING + attack))
    assert len(kept) == BROWSING.count("\n")
    assert report["flows_left_out"] == attack.count("\n")
    assert report["hosts"][0]["reason"] == reason


def test_a_busy_database_is_no_attack():
    assert screen(featured(queries())).report["flows_left_out"] == 0


def test_real_logs_lose_their_attacks_and_keep_the_rest(real):
    lines = real("flows/zeek/ctu-normal-42.conn.log.labeled").read_bytes()
    labels = screen(Extractor()(flows_of(lines))).flows["label"]
    assert (labels == "Benign").sum() == 1937
    assert (labels == "Malicious").sum() < 34  # of 3,373
