import shutil
import subprocess
from collections import Counter
from itertools import product
from string import ascii_lowercase

import pytest
from prometheus_client.parser import text_string_to_metric_families

from swarmids.traffic.input_stats import InputStats
from swarmids.traffic.outputs.metrics import MOST_LABELS, source_of, write_metrics
from tests.findings import HOSTILE

HOURS = [
    InputStats(f"logs/2027-01-03/conn.{hour:02}:00:00.log.gz", "zeek", 10, skipped=Counter(bad=1))
    for hour in range(24)
]
RUN = {
    "inputs": [*HOURS, InputStats("eve.json", used=5, unused=Counter(stats=2), problem="Cut.")],
    "last_event": 1_700_000_000.25,
    "open_incidents": 2,
    "open_leads": 3,
    "dropped": {"channels": 7},
    "silent": {"east": True, 'a "b" \\': False},
    "now": 1_700_000_060.0,
}


def samples(path, **changes):
    write_metrics(path, **RUN | changes)
    return {
        (sample.name.removeprefix("swarmids_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(path.read_text(encoding="utf-8"))
        for sample in family.samples
    }


def test_what_prometheus_reads(tmp_path):
    assert samples(tmp_path / "m.prom") == {
        ("events_read_total", "conn"): 240,
        ("events_read_total", "eve"): 5,
        ("events_unused_total", "conn"): 0,
        ("events_unused_total", "eve"): 2,
        ("events_skipped_total", "conn"): 24,
        ("events_skipped_total", "eve"): 0,
        ("inputs_failed_total", "conn"): 0,
        ("inputs_failed_total", "eve"): 1,
        ("aggregates_dropped_total", "channels"): 7,
        ("sensor_silent", "east"): 1,
        ("sensor_silent", 'a "b" \\'): 0,
        ("last_event_timestamp_seconds",): 1_700_000_000.25,
        ("lag_seconds",): 59.75,
        ("open_incidents",): 2,
        ("open_leads",): 3,
        ("last_update_timestamp_seconds",): 1_700_000_060,
    }


def test_there_is_no_lag_before_the_first_event(tmp_path):
    assert ("lag_seconds",) not in samples(tmp_path / "m.prom", inputs=[], last_event=None)


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("current/conn.log", "conn"),
        ("conn_20270103_09:00:00-10:00:00+0000.log.gz", "conn"),
        ("eve.json.3.gz", "eve"),
        ("eve-2027-01-03-09:00.json", "eve"),
        ("123456789012_vpcflowlogs_us-east-1_fl-1234abcd_20270103T0900Z_fe123456.log.gz", "vpc"),
    ],
)
def test_rotation_does_not_change_a_source(name, source):
    assert source_of(InputStats(name, "vpc")) == source


def test_labels_are_bounded_and_nothing_goes_uncounted(tmp_path):
    names = ["".join(letters) for letters in product(ascii_lowercase, repeat=2)]
    inputs, silent = [InputStats(name, used=1) for name in names], {n: n == "zz" for n in names}
    found = samples(tmp_path / "m.prom", inputs=inputs, silent=silent)
    read = [value for key, value in found.items() if key[0] == "events_read_total"]
    assert (len(read), sum(read)) == (MOST_LABELS + 1, len(names))
    assert found["sensor_silent", "zz"] == 1


@pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is not on PATH")
def test_promtool_finds_no_fault(tmp_path):
    write_metrics(tmp_path / "m.prom", **RUN | {"silent": {HOSTILE + "\udc80": True}})
    with (tmp_path / "m.prom").open("rb") as file:
        done = subprocess.run(["promtool", "check", "metrics"], stdin=file, capture_output=True)
    assert done.returncode == 0, done.stderr
