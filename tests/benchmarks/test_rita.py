import numpy as np
import polars as pl
import pytest

from benchmarks import rita
from swarmids.traffic.events import SCHEMAS, Events

DAY = (0, 86_400)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([60] * 5, 1),
        ([10, 20, 30, 70, 110], (1 - 45 / 75 + 1 - 20 / 30) / 2),  # quartiles 15, 30 and 90
        ([2, 3, 4, 9], (1 + 1 - 1 / 3.5) / 2),  # quartiles under 10 apart have no skew
        ([50, 50, 50, 100, 200], 1),  # nor has a median that equals a quartile
        ([0, 0, 0, 0], 0.5),
    ],
)
def test_steadiness(values, expected):
    assert rita.steadiness(values) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ([10] * 12 + [0] * 12, 1),  # one level, in enough bins
        ([10] * 10 + [0] * 14, 0),  # in too few, and the deviation passes the mean
        ([100] * 4 + [50] * 2 + [54] * 2 + [20, 30, 40] + [0] * 13, 8 / 10),  # steps of 5
        ([9, 10, 11] * 8, 1 - (2 / 3) ** 0.5 / 10),  # better than its 16 / 23 for two levels
    ],
)
def test_histogram_score(counts, expected):
    assert rita.histogram_score(np.array(counts)) == pytest.approx(expected)


def test_duration_score():
    assert rita.duration_score(np.array([1] * 5 + [0] * 19), 0.9) == 0
    assert rita.duration_score(np.array([1] * 4 + [0] * 15 + [1] * 5), 0.1) == 9 / 12
    assert rita.duration_score(np.array([1, 0, 0] * 8), 0.875) == 0.875


def test_the_score_is_the_mean_of_its_parts():
    assert rita.beacon_score(np.arange(0, 86_400, 300), [500] * 288, DAY) == 1
    # Six hours: steady gaps and sizes, no level histogram, and half of the ideal run.
    assert rita.beacon_score(np.arange(0, 21_600, 300), [500] * 72, DAY) == (1 + 1 + 0 + 0.5) / 4
    assert rita.beacon_score([1, 1, 2, 3], [500] * 4, DAY) is None
    assert rita.beacon_score(np.arange(86_400), [500] * 86_400, DAY) is None


def test_pairs_are_outbound_and_joined_by_name():
    def table(kind, rows):
        return pl.DataFrame(rows, SCHEMAS[kind])

    def calls(port, *servers, **more):
        ends = {"src": "10.0.0.5", "dst_port": port, "sent_bytes": 500, **more}
        return [
            ends | {"start": 600.0 * n, "src_port": 2000 + n, "dst": servers[n % len(servers)]}
            for n in range(144)
        ]

    named = calls(443, "192.0.2.1", "192.0.2.2", name="a.example")
    proxied = calls(3128, "10.0.0.1", name="b.example", method="CONNECT")
    others = calls(8080, "192.0.2.3") + calls(445, "10.0.0.2")
    events = Events(
        connections=table("connections", named + proxied + others),
        tls=table("tls", named),
        http=table("http", proxied),
    )
    found = [alert["incident"] for alert in rita.beacons(events)]
    assert sorted((each["peers"], each["names"], each["score"]) for each in found) == [
        (["10.0.0.1"], ["b.example"], 1),
        (["192.0.2.1", "192.0.2.2"], ["a.example"], 1),
        (["192.0.2.3"], [], 1),
    ]
