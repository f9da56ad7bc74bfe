import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from swarmids import load_dataset
from swarmids.sources.records import stream_features
from swarmids.support.errors import InputError
from swarmids.tables.encoding import Column
from swarmids.tables.inspection import inspect_dataset
from swarmids.tables.records import Dataset, ReadOptions
from swarmids.traffic.model.records import Logs, read_flow_records, sampled
from swarmids.traffic.simulator import write_demo_log
from swarmids.traffic.simulator.attacks import ATTACKS
from tests.flow_logs import FIELDS, HEADER, row


def labelled_log(path, labels, starts=None):
    """With three spaces before the labels, as IoT-23 has."""
    rows = (
        f"{row(at).rstrip()}   {label}\n"
        for at, label in zip(starts or range(99), labels, strict=False)
    )
    path.write_text(f"{HEADER.rstrip()}   label   detailed-label\n{''.join(rows)}")
    return path


def test_flows_without_truth_count_only_in_the_windows(tmp_path):
    labels = [
        "Background   -",
        "Unknown   -",
        "Benign   Dropbox",
        "Malicious   C&C",
        "Abnormal   -",
    ]
    records = read_flow_records(
        Logs([labelled_log(tmp_path / "a", labels)]), ReadOptions(target="attack")
    )
    assert records.y.to_list() == ["normal", "C&C", "Abnormal"]
    assert records.X["repeats_5m"].to_list() == [3, 4, 5]


def test_the_latest_fifth_of_each_file_is_marked(tmp_path):
    first = labelled_log(tmp_path / "a", ["Benign   -"] * 5, [0, 9, 2, 3, 4])
    second = labelled_log(tmp_path / "b", ["Benign   -"] * 10, range(100, 110))
    latest = read_flow_records(Logs([first, second]), ReadOptions()).latest
    assert np.flatnonzero(latest).tolist() == [1, 13, 14]


def test_a_sensors_folder_is_read_in_order_of_time_without_its_other_files(tmp_path):
    labelled_log(tmp_path / "a.log", ["Malicious   Late"] * 3, [100, 101, 102])
    labelled_log(tmp_path / "b.log", ["Benign   -"] * 2)
    names = ["ts", "uid", "id.orig_h", "id.orig_p", "id.resp_h", "id.resp_p", "proto", "query"]
    values = ["1700000001", "C1", "10.0.0.1", "5000", "10.0.0.2", "53", "udp", "example.org"]
    (tmp_path / "dns.log").write_text("\t".join(["#fields", *names]) + "\n" + "\t".join(values))
    (tmp_path / "notes.csv").write_text("a,b\n1,2\n")
    records = load_dataset(tmp_path, "attack").train
    assert records.y.to_list() == ["normal"] * 2 + ["Late"] * 3


def test_files_are_told_apart_where_the_sensor_names_itself(tmp_path):
    for file in range(2):
        flows = (
            FIELDS | {"ts": 1.7e9 + 10 * file + i, "_system_name": "tap", "label": "Benign"}
            for i in range(5)
        )
        (tmp_path / f"{file}.json").write_text("".join(json.dumps(each) + "\n" for each in flows))
    assert np.flatnonzero(load_dataset(tmp_path).train.latest).tolist() == [4, 9]


def test_reading_a_table_loads_no_kernel(tmp_path):
    (tmp_path / "table.csv").write_text("size,label\n" + "1.5,normal\n2.5,dos\n" * 20)
    code = "import sys, swarmids; swarmids.load_dataset(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code, tmp_path], text=True).split()
    assert "numba" not in modules


def test_refusals_name_the_cure(tmp_path):
    (tmp_path / "a").write_text(HEADER + row())
    with pytest.raises(InputError, match="--baseline"):
        read_flow_records(Logs([tmp_path / "a"]), ReadOptions())
    with pytest.raises(InputError, match=r"needs: hot, logged_in\."):
        next(stream_features([tmp_path / "a"], [*map(Column, ("duration", "hot", "logged_in"))]))


def test_a_sample_is_even_and_in_order():
    batches = (pl.DataFrame({"n": range(at, at + 500), "file": ""}) for at in range(0, 20_000, 500))
    sample, total = sampled(batches, 1000)
    assert (len(sample), total) == (1000, 20_000)
    assert sample["n"].is_sorted()
    assert sample["n"].mean() == pytest.approx(10_000, rel=0.06)


def test_the_demo_log_is_seeded_and_not_trivial(tmp_path):
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        write_demo_log(tmp_path / name, seed)
    a, b, c = ((tmp_path / name).read_bytes() for name in "abc")
    assert a == b != c
    records = read_flow_records(Logs([tmp_path / "a"]), ReadOptions(target="attack"))
    assert set(records.y.filter(records.latest)) == {"normal", *ATTACKS}
    assert not inspect_dataset(Dataset(records))["giveaways"]
