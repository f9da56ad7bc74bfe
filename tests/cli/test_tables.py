"""The command on tables, as a subprocess."""

import csv
import io
import json
import os
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from swarmids import Detector
from tests.estimators.test_detector import traffic

OPTIONS = ["--label", "kind", "--target", "attack", "--max-features", 2, "--false-alarms", "10%"]


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    X, y = traffic(0, classes=("=cmd()", "probe"))
    path = tmp_path_factory.mktemp("table") / "flows.csv"
    X.with_columns(kind=y).write_csv(path)
    return path


@pytest.fixture(scope="module")
def model(table, swarmids):
    path = table.with_name("model.swarmids")
    swarmids("train", table, *OPTIONS, "--out", path, "--jobs", 1)
    return path


def verdicts(done):
    return list(csv.DictReader(io.StringIO(done.stdout)))


def test_one_seed_gives_one_file_whatever_the_jobs(swarmids, table, model, tmp_path):
    shown = swarmids("train", table, *OPTIONS, "--out", tmp_path / "again", "--jobs", 3).stdout
    assert (tmp_path / "again").read_bytes() == model.read_bytes()
    for part in ("bytes, service", "All features", "Likeliest class", "Recall: probe", "predicted"):
        assert part in shown


def test_select_and_inspect_give_their_json(swarmids, table, model):
    found = json.loads(swarmids("select", table, "--label", "kind", "--json").stdout)
    assert "bytes" in found["features"]
    assert found["search"]["evaluations"] == found["search"]["distinct"] == 15
    seen = json.loads(swarmids("inspect", table, "--label", "kind", "--json").stdout)
    assert (seen["rows"], seen["features"]["service"]) == (3000, "category")
    card = json.loads(swarmids("inspect", model, "--json").stdout)
    assert (card["features"], card["seed"], card["data"]["rows"]) == (["bytes", "service"], 0, 2400)
    assert "Trained on flows.csv" in swarmids("inspect", model).stdout


def test_detect_needs_only_the_chosen_columns_and_agrees_with_python(swarmids, model, tmp_path):
    new = pl.DataFrame({"service": ["ssh", "http", "gopher"], "bytes": [90.0, 90.0, 0.01]})
    new.write_csv(tmp_path / "new.csv")
    rows = verdicts(swarmids("detect", model, tmp_path / "new.csv", "--format", "csv"))
    assert [row["class"] for row in rows] == ["probe", "'=cmd()", "normal"]
    assert Detector.load(model).predict(new).tolist() == ["probe", "=cmd()", "normal"]
    assert (
        json.loads(swarmids("detect", model, tmp_path / "new.csv", "--json").stdout)["flagged"] == 2
    )

    new.drop("bytes").with_columns(hum=1).write_csv(tmp_path / "new.csv")
    refused = swarmids("detect", model, tmp_path / "new.csv", "--format", "csv", status=2)
    assert ("bytes" in refused.stderr, refused.stdout) == (True, "")


def test_evaluate_refuses_a_mistyped_normal_label_but_not_a_remembered_one(
    swarmids, table, tmp_path
):
    frame = pl.read_csv(table)
    labels = frame["kind"].replace("normal", "office")
    Detector("office", classifier="nb").fit(frame.drop("kind"), labels).save(tmp_path / "model")
    evaluate = ("evaluate", tmp_path / "model", table, "--label", "kind")
    figures = json.loads(swarmids(*evaluate, "--json").stdout)
    assert figures["classes"]["normal"]["rows"] == (labels == "office").sum()
    refused = swarmids(*evaluate, "--normal", "ofice", status=2).stderr
    assert "has the label 'ofice'. Give --normal one of: =cmd(), normal, probe" in refused


def test_the_default_training_imports_neither_scikit_learn_nor_pandas(table, tmp_path):
    program = (
        "import sys; from swarmids.cli.app import app; app(standalone_mode=False); "
        "print(sorted({'lightgbm', 'pandas', 'sklearn'} & set(sys.modules)))"
    )
    arguments = ["train", table, "--label", "kind", "--out", tmp_path / "model"]
    shown = subprocess.check_output([sys.executable, "-c", program, *arguments], text=True)
    assert shown.endswith("['lightgbm']\n")


def test_a_model_saved_from_python_is_evaluated_by_the_command(swarmids, table, tmp_path):
    frame = pl.read_csv(table)
    detector = Detector().fit(frame.drop("kind"), frame["kind"]).save(tmp_path / "model")
    done = swarmids("evaluate", tmp_path / "model", table, "--label", "kind", "--json")
    assert json.loads(done.stdout)["accuracy"] == pytest.approx(
        detector.score(frame.drop("kind"), frame["kind"])
    )


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("", [], "empty"),
        ("a,label\n" + "".join(f"{i * i % 17},normal\n" for i in range(30)), [], "one class"),
        (None, ["--label", "verdict"], "verdict"),
        (None, ["--label", "kind", "--out", "no/such/folder/model"], "cannot be written"),
        (None, ["--label", "kind", "--false-alarms", "2"], "between 0 and 1"),
        (None, ["--label", "kind", "--classifier", "forrest"], "Did you mean forest"),
    ],
    ids=range(6),
)
def test_bad_input_is_reported_and_nothing_is_written(
    swarmids, table, tmp_path, content, options, cause
):
    if content is not None:
        table = tmp_path / "bad.csv"
        table.write_text(content)
    done = swarmids("train", table, "--out", "model", *options, status=2, cwd=tmp_path)
    assert cause in done.stderr
    assert {path.name for path in tmp_path.iterdir()} <= {"bad.csv"}


def test_ctrl_c_as_the_model_is_written_leaves_no_file(table, tmp_path):
    program = (
        "import os, signal; from swarmids.cli.app import main\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "os.fsync = lambda _: signal.raise_signal(signal.SIGINT)\n"
        "main()"
    )
    arguments = map(str, ["train", table, *OPTIONS, "--out", tmp_path / "model"])
    done = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True)
    assert b"Traceback" not in done.stderr
    assert done.returncode == 130
    assert not list(tmp_path.iterdir())


def test_help_and_detect_import_nothing_heavy(model, table):
    def imported(*arguments):
        command = [sys.executable, "-X", "importtime", "-m", "swarmids", *map(str, arguments)]
        lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        return {line.rpartition("|")[2].strip() for line in lines.splitlines()}

    assert not imported("train", "--help") & {"numpy", "polars", "numba", "sklearn"}
    detecting = imported("detect", model, table, "--format", "csv")
    assert "numba" in detecting
    assert not detecting & {"sklearn", "matplotlib", "pandas", "pooch"}


def test_a_parquet_file_is_not_tried_as_a_flow_log(model, table, tmp_path):
    """That would load the log parser's kernels, and at first compile them."""
    frame = pl.read_csv(table)
    pl.DataFrame({"note": ["fe80::1"] * len(frame)}).hstack(frame).write_parquet(
        tmp_path / "new", compression="uncompressed"
    )
    command = [sys.executable, "-X", "importtime", "-m", "swarmids", "detect", model]
    done = subprocess.run([*command, tmp_path / "new"], capture_output=True, text=True, check=True)
    assert "swarmids.tables.formats.parquet" in done.stderr
    assert "swarmids.traffic.sensors.logs" not in done.stderr


def test_the_command_tells_categories_apart_as_a_model_from_python_does(swarmids, tmp_path):
    X = pl.DataFrame({"state": ["S", "s", " r"] * 40})
    y = ["normal", "scan", "scan"] * 40
    Detector(optimizer="none").fit(X, y).save(tmp_path / "model")
    X.write_parquet(tmp_path / "new")
    rows = verdicts(swarmids("detect", tmp_path / "model", tmp_path / "new", "--format", "csv"))
    assert [row["verdict"] for row in rows] == ["normal", "attack", "attack"] * 40


def test_evaluate_refuses_a_label_column_that_is_not_there(swarmids, table, model):
    pl.read_csv(table).rename({"kind": "label"}).write_csv(other := table.with_name("other.csv"))
    assert "'knid'" in swarmids("evaluate", model, other, "--label", "knid", status=2).stderr


def test_labels_that_name_no_attack_score_a_model_on_attack_or_not(swarmids, table, model):
    frame = pl.read_csv(table)
    frame.with_columns(kind=pl.col("kind") != "normal").write_csv(
        flags := table.with_name("01.csv")
    )
    rows = verdicts(swarmids("detect", model, table, "--format", "csv"))
    right = np.equal([row["verdict"] == "normal" for row in rows], list(frame["kind"] == "normal"))
    figures = json.loads(swarmids("evaluate", model, flags, "--json").stdout)
    assert figures["accuracy"] == pytest.approx(np.mean(right))
    assert list(figures["classes"]) == ["normal", "attack"]


def test_a_name_that_the_terminal_cannot_spell_is_escaped(swarmids, tmp_path):
    (tmp_path / "table").write_text("字,label\n1,normal\n2,scan\n", encoding="utf-8")
    done = swarmids("inspect", tmp_path / "table", env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "\\u5b57" in done.stdout
