import polars as pl
import pytest
from polars.testing import assert_frame_equal

from swarmids.traffic.events import Events
from swarmids.traffic.inputs import schedule
from swarmids.traffic.inputs.reader import Reader
from swarmids.traffic.sensors.logs import LogParser
from tests.traffic.inputs.logs import Runs, log, read, row, write


@pytest.fixture
def calls(monkeypatch):
    """A list that grows with each call of a parser."""
    made, parse = [], LogParser.parse
    monkeypatch.setattr(LogParser, "parse", lambda *given: made.append(1) or parse(*given))
    return made


@pytest.mark.parametrize("in_order", [False, True])
@pytest.mark.parametrize(
    ("name", "header_lines"),
    [
        ("flows/one-capture/zeek.conn.log", 8),
        ("flows/one-capture/suricata.eve.json", 0),
        ("flows/one-capture/argus.csv", 1),
        ("flow-formats/goflow2.ndjson", 0),
    ],
)
def test_pooled_logs_give_what_they_give_one_by_one(
    tmp_path, real, monkeypatch, calls, name, header_lines, in_order
):
    lines = real(name).read_bytes().splitlines(keepends=True)
    header, rows = lines[:header_lines], lines[header_lines:]
    size = len(rows) // 9
    for i in range(8):
        write(tmp_path / f"log.{i}", b"".join(header + rows[size * i : size * i + size]))
    pooled = Reader([tmp_path], in_order=in_order)
    events = Events.concat(pooled)
    assert len(calls) == 2 and len(events) > 0
    monkeypatch.setattr(schedule, "SMALL", 0)
    apart = Reader([tmp_path], in_order=in_order)
    for (_, ours), (_, theirs) in zip(events.items(), Events.concat(apart).items(), strict=True):
        assert_frame_equal(ours, theirs)
    assert pooled.inputs == apart.inputs


def test_small_files_make_one_batch_and_keep_their_names(tmp_path, calls):
    for i in range(60):
        write(tmp_path / f"conn.{i}.log", log(range(50 * i, 50 * i + 50)) + b"#close\tnow\n")
    (events,) = Reader([tmp_path])
    assert len(calls) == 2
    expected = [(f"C{i}", str(tmp_path / f"conn.{i // 50}.log")) for i in range(3000)]
    assert events.connections.select(pl.col("uid", "source")).rows() == expected


def test_a_bad_row_among_small_files_is_counted_in_its_own(tmp_path, caplog):
    for i in range(3):
        bad = row(0).replace(b"10.0.0.1", b"10.0.") * (i == 1)
        write(tmp_path / f"{i}.log", log(range(100 * i, 100 * i + 100)) + bad)
    assert read(tmp_path) == list(range(300))
    assert caplog.text.count("skipped") == caplog.text.count("1.log: skipped 1 bad row") == 1


def test_a_file_of_another_form_keeps_its_turn_among_small_files(tmp_path):
    for i in range(6):
        content = log(range(100 * i, 100 * i + 100))
        write(tmp_path / f"{i}.log", b"#note\n" * (i == 3) + content)
    named = [tmp_path / f"{i}.log" for i in (5, 4, 3, 0, 1, 2)]
    assert read(*named, in_order=True)[::100] == [500, 400, 300, 0, 100, 200]


def test_pooled_logs_are_read_on_from_their_own_places(tmp_path):
    paths = [write(tmp_path / "logs" / f"{i}.log", log([i])) for i in range(3)]
    run = Runs(tmp_path / "state", tmp_path / "logs")
    assert run() == [0, 1, 2]
    write(paths[1], log([1, 3]) + b"junk\n")
    assert run() == [3]
    assert run.reader.inputs[0].first_skipped.startswith("line 7 ")
