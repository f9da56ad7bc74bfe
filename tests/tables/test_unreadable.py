"""What the commands make of records that cannot be read, and of those without a label."""

import json

import numpy as np
import polars as pl
import pytest

from swarmids import Detector, InputError
from swarmids.detector import model_file
from swarmids.detector.verdicts import verdict_table, verdict_tables
from swarmids.sources.calibration import calibrate
from tests.tables.samples import saved

SIZES = np.random.default_rng(0).random(600)
FRAME = pl.DataFrame({"size": SIZES, "label": np.where(SIZES > 0.8, "scan", "normal")})


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model"
    Detector(optimizer="none", false_alarms=None).fit(FRAME[["size"]], FRAME["label"]).save(path)
    return path


@pytest.mark.parametrize(
    "records",
    [
        "size,kind\n0.9,a\n0.9,a,extra\noops,b\n0.1,b\n",
        '{"size":0.9}\n{"size":0.\n{"size":"oops"}\n{"size":0.1}\n',
    ],
    ids=["csv", "json lines"],
)
def test_an_unreadable_record_gets_no_verdict(tmp_path, swarmids, model, records):
    path = saved(tmp_path, records)
    lines = swarmids("detect", model, path, "--format", "csv").stdout.splitlines()
    assert [line.split(",")[1] for line in lines[1::3]] == ["attack", "normal"]
    assert lines[2:4] == ["2,unreadable,,", "3,unreadable,,"]
    summary = json.loads(swarmids("detect", model, path, "--json").stdout)
    assert (summary["rows"], summary["flagged"], summary["unreadable"]) == (4, 1, 2)


def test_calibration_takes_labels_where_a_file_has_them(tmp_path, model):
    files = {
        "labelled": FRAME.write_csv() + "0.1,Unknown\n0.1,normal,extra\n",
        "placeholders": "size,label\n" + "0.2,No Label\n" * 30 + "0.2,x,y\n",
        "bare": "size,kind\n" + "0.3,a\n" * 7,
    }
    paths = [str(saved(tmp_path, text, name)) for name, text in files.items()]
    card = calibrate(model_file.load(model), paths, 0.1, 1).card
    assert card["calibration"]["rows"] == (SIZES <= 0.8).sum() + 30 + 7


def test_a_line_with_256_fields_too_many_is_unreadable(tmp_path, swarmids, model):
    """A byte's count of its separators wraps around to the right one."""
    path = saved(tmp_path, "size,kind\n" + "0.9,a\n" * 200 + "0.9,a" + ",x" * 256 + "\n0.1,b\n")
    summary = json.loads(swarmids("detect", model, path, "--json").stdout)
    assert (summary["rows"], summary["unreadable"]) == (202, 1)


def test_verdicts_keep_their_order_while_later_batches_are_read(model):
    detector = model_file.load(model)
    batches = list(FRAME.iter_slices(7))
    tables = [table for _, table in verdict_tables(detector, batches, jobs=2)]
    assert pl.concat(tables).equals(verdict_table(detector, FRAME, 0, 1))


@pytest.mark.parametrize("jobs", [1, 2])
def test_the_records_before_a_refused_file_get_their_verdicts(model, jobs):
    def batches():
        yield from FRAME.iter_slices(200)
        raise InputError("The next file lacks a column.")

    rows = []
    with pytest.raises(InputError, match="next file"):
        for _, table in verdict_tables(model_file.load(model), batches(), jobs):
            rows.extend(table["row"])
    assert rows == list(range(1, 601))
