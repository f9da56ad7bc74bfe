import gzip
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarmids.traffic.inputs import repeats
from swarmids.traffic.inputs.reader import Reader
from swarmids.traffic.inputs.repeats import REPEATED
from tests.traffic.inputs.logs import Runs, header, log, numbers, read, row, rows, write

WHOLE = log(range(1000))


@pytest.mark.parametrize("in_order", [False, True])
@pytest.mark.parametrize(
    ("files", "repeated"),
    [
        ({"a.log": WHOLE, "copy.log": WHOLE, "a.log.gz": WHOLE}, 2000),
        ({"a.log": WHOLE + WHOLE}, 1000),
        ({"a.log": log(sorted([*range(1000)] * 2))}, 1000),
        ({"a.log": log(range(600)), "b.log": log(range(400, 1000))}, 200),
        ({"a.log": log(range(900)), "b.log": WHOLE}, 900),
        ({"a.log": WHOLE, "b.log": log(range(900))}, 900),
    ],
)
def test_what_is_there_twice_counts_once(tmp_path, files, repeated, in_order):
    for name, content in files.items():
        write(tmp_path / name, content)
    reader = Reader([tmp_path], in_order=in_order)
    assert sorted(numbers(reader)) == list(range(1000))
    assert sum(stats.used for stats in reader.inputs) == 1000
    assert sum(stats.unused[REPEATED] for stats in reader.inputs) == repeated


@pytest.mark.parametrize("parts", [[range(9), range(9)], [range(6), range(3, 9)]])
@pytest.mark.parametrize("in_one_file", [False, True])
def test_status_rows_that_are_there_twice_are_summed_once(tmp_path, parts, in_one_file):
    names = "StartTime,Dur,Proto,SrcAddr,Sport,DstAddr,Dport,State,TotPkts,TotBytes,SrcBytes\n"
    status = "2027/01/03 09:00:{:02}.5,4.9,tcp,10.0.0.1,40000,10.0.0.2,22,PA_PA,10,2000,900\n"
    logs = [names + "".join(status.format(5 * i) for i in part) for part in parts]
    for i, text in enumerate(["".join(logs)] if in_one_file else logs):
        (tmp_path / f"{i}.csv").write_text(text)
    reader = Reader([tmp_path])
    assert [packets for each in reader for packets in each.connections["packets"]] == [90]
    assert sum(stats.used for stats in reader.inputs) == 9


def test_a_copy_is_known_however_long_it_is(tmp_path, monkeypatch):
    monkeypatch.setattr(repeats, "REMEMBERED", 16)
    paths = [write(tmp_path / name, WHOLE) for name in ("a.log", "a.log.gz")]
    assert read(*paths, in_order=True) == list(range(1000))


def test_a_copy_completes_a_line_that_its_original_cuts_off(tmp_path):
    write(tmp_path / "a.log", log(range(900)) + row(900)[:30])
    write(tmp_path / "b.log", WHOLE)
    assert read(tmp_path) == list(range(1000))


def test_a_repeat_is_known_in_a_later_run(tmp_path):
    run = Runs(tmp_path / "state", write(tmp_path / "logs" / "a.log", log(range(60))).parent)
    assert run() == list(range(60))
    write(tmp_path / "logs" / "b.log", log(range(40, 100)))
    assert run() == list(range(60, 100))


def test_rows_that_differ_only_in_their_id_both_count(tmp_path):
    write(tmp_path / "conn.log", header() + row(1) + row(1).replace(b"C1", b"C2"))
    assert read(tmp_path) == [1, 2]


def test_like_pings_of_a_sensor_without_ids_and_fine_times_all_count(tmp_path):
    flow = re.sub(rb"\.125000\tC1", b"\t-", rows([1]))
    ping = flow.replace(b"1025", b"8").replace(b"443\ttcp", b"0\ticmp")
    (events,) = Reader([write(tmp_path / "conn.log", header() + ping * 3 + flow * 3)])
    assert events.connections["proto"].to_list() == ["icmp", "icmp", "icmp", "tcp"]


def test_a_capture_and_its_copy_count_once(tmp_path, real):
    capture = real("flows/one-capture/capture.pcap")
    (tmp_path / "copy.gz").write_bytes(gzip.compress(capture.read_bytes(), 1))
    once, twice = Reader([capture]), Reader([capture, tmp_path])
    assert sum(map(len, twice)) == sum(map(len, once)) > 0
    assert sum(stats.used for stats in twice.inputs) == once.inputs[0].used


@given(st.lists(st.lists(st.integers(0, 40), max_size=30), max_size=8))
def test_the_tables_agree_with_two_sets(batches):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(repeats, "REMEMBERED", 8)
        tables, newer, older = repeats.Deduplicator(), set(), set()
        for batch in batches:
            expected = []
            for value in batch:
                if len(newer) == 8:
                    newer, older = set(), newer
                expected.append(value in newer | older)
                if value and not expected[-1]:
                    newer.add(value)
            assert tables.seen(np.array(batch, np.uint64)).tolist() == expected
            tables = repeats.Deduplicator(tables.snapshot())
