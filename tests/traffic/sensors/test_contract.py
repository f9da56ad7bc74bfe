"""What holds for every registered sensor."""

import json

import numpy as np
import pytest
from polars.testing import assert_frame_equal

from swarmids.traffic.events import SCHEMAS, STATES, Events
from swarmids.traffic.input_stats import InputStats
from swarmids.traffic.sensors.joining import Joiner
from swarmids.traffic.sensors.logs import LogParser
from swarmids.traffic.sensors.registry import SENSORS
from tests.flow_logs import parse
from tests.fuzz.damage import damaged, rounds
from tests.traffic.sensors.samples import SERVER, START, WRITERS, lines, log

FORMS = [(sensor.name, form) for sensor in SENSORS for form in WRITERS[sensor.name]]
every_form = pytest.mark.parametrize(("sensor", "form"), FORMS)
JSON_LINES = [(s, form) for s, form in FORMS if log(WRITERS[s][form]).startswith("{")]
ENDS = ("start", "duration", "src", "src_port", "dst", "dst_port", "proto")
COUNTS = ("packets", "bytes", "sent_packets", "sent_bytes")
WITHOUT_FLAGS = {("nfdump", "short csv"), ("aws", "default")}


@every_form
def test_each_form_gives_the_same_connection(sensor, form):
    events, stats = parse(log(WRITERS[sensor][form]))
    assert events.connections.select(*ENDS, *COUNTS).rows() == [
        (START, 2, "10.0.0.1", 50000, SERVER, 443, "tcp", 10, 3700, 6, 700)
    ]
    state = "established" if (sensor, form) in WITHOUT_FLAGS else "closed"
    assert events.connections.select("state", "source", "label").row(0) == (state, "the log", None)
    assert (stats.sensor, stats.problem, stats.skipped) == (sensor, "", {})
    assert {kind: table.schema for kind, table in events.items()} == SCHEMAS


@every_form
def test_the_size_of_blocks_changes_nothing(sensor, form):
    text = (
        log(WRITERS[sensor][form], 3) + "junk 10.0.0.1\n" + log(WRITERS[sensor][form], 9, first=3)
    )
    whole, stats = parse(text)
    assert (whole.connections.height, stats.skipped.total()) == (12, 1)
    assert whole.connections["order"].is_sorted()
    for size in (1, 7):
        events, counted = parse(text, size)
        assert_frame_equal(events.connections, whole.connections)
        assert counted == stats


@every_form
def test_reading_resumes_from_memory(sensor, form):
    rows = log(WRITERS[sensor][form], 6).encode().splitlines(keepends=True)
    parts, snapshot, joiner = [], None, Joiner()
    for at in range(0, len(rows), 5):
        parser = LogParser(InputStats("the log"), joiner=joiner, snapshot=snapshot)
        parts.append(parser.parse(b"".join(rows[at : at + 5])))
        assert not parser.stats.skipped
        snapshot, joiner = json.loads(json.dumps(parser.snapshot())), Joiner(joiner.snapshot())
    resumed = Events.concat([*parts, joiner.flush()]).connections
    assert_frame_equal(resumed.drop("order"), parse(b"".join(rows))[0].connections.drop("order"))


@every_form
def test_a_host_has_one_spelling_and_half_an_address_is_a_bad_row(sensor, form):
    write = WRITERS[sensor][form]
    text = log(write, src="::FFFF:10.0.0.1") + log(write, src="203.0.", first=1)
    events, stats = parse(text + log(write, src="2001:0DB8:0:0:0:0:0:1", first=2))
    assert sorted(events.connections["src"]) == ["10.0.0.1", "2001:db8::1"]
    assert stats.skipped == {"bad address": stats.used // 2}


@every_form
def test_a_bad_line_costs_only_itself(sensor, form):
    write = WRITERS[sensor][form]
    bad = [b"\x00\xff\xfe", b"{", b'{"ts": 17', b"[1]", b"{}", b'{"a": tru}', b"x^" + b"y" * 2**21]
    bad += [b"{" * 10**5, b'{"a": "' + b"x" * 2**21 + b'"}', write(0, "10.0.0.1")[1][:1].encode()]
    text = write(0, "10.0.0.1")[0].encode()
    for number, line in enumerate(bad):
        text += write(100 * number, "10.0.0.1")[1].encode() + line + b"\n"
    events, stats = parse(text)
    assert (events.connections.height, stats.skipped.total()) == (len(bad), len(bad))


@every_form
def test_windows_line_ends_and_a_title_change_nothing(sensor, form):
    text = log(WRITERS[sensor][form], 2)
    events, stats = parse(f"\ufeffFlows of Tuesday\n\n{text},,,,\n".replace("\n", "\r\n"))
    assert_frame_equal(events.connections.drop("order"), parse(text)[0].connections.drop("order"))
    assert not stats.skipped


def test_all_forms_may_share_a_stream():
    hosts = [f"10.0.1.{number}" for number in range(len(FORMS))]
    logs = (log(WRITERS[s][form], 1, hosts[at], at) for at, (s, form) in enumerate(FORMS))
    events, stats = parse("".join(logs))
    assert sorted(events.connections["src"]) == sorted(hosts)
    assert not stats.skipped


@every_form
def test_a_damaged_log_gives_only_valid_events(sensor, form):
    text, used = log(WRITERS[sensor][form], 6).encode(), 0
    for rng in rounds(25, form):
        events, stats = parse(damaged(text, rng))
        flows = events.connections
        assert flows.schema == SCHEMAS["connections"]
        assert not flows.select(*ENDS, "order").null_count().sum_horizontal().item()
        assert np.isfinite(flows.select("start", "duration", *COUNTS).fill_null(0).to_numpy()).all()
        assert set(flows["state"]) <= set(STATES)
        assert flows.height <= stats.used
        used += stats.used
    assert used


@pytest.mark.parametrize(("sensor", "form"), JSON_LINES)
def test_a_json_value_of_any_type_costs_at_most_its_record(sensor, form):
    text = log(WRITERS[sensor][form])
    record, odd = json.loads(text.splitlines()[0]), (None, True, "", -1e308, [[]], {"a": [1]})
    changed = [record | {key: value} for key in record for value in odd]
    events, stats = parse(lines(*changed) + log(WRITERS[sensor][form], src="10.0.0.2", first=9))
    assert events.connections.filter(src="10.0.0.2")["bytes"].to_list() == [3700]
    assert stats.understood + stats.skipped.total() == len(changed) + text.count("\n")
