"""What `inspect` warns of is said wherever a figure is given."""

import json
import shutil

import numpy as np
import polars as pl
import pytest

QUICK = ("--optimizer", "none", "--classifier", "nb")
GIVEAWAY = "nearly gives the label away"


def table(path, seed, gap):
    rng = np.random.default_rng(seed)
    attack = rng.random(600) < 0.4
    columns = {"ttl": rng.normal(gap * attack), "size": rng.random(600)}
    frame = pl.DataFrame(columns | {"label": np.where(attack, "scan", "normal")})
    frame.write_csv(path)
    return frame


@pytest.fixture(scope="module")
def flawed(tmp_path_factory):
    path = tmp_path_factory.mktemp("caveats") / "table.csv"
    frame = table(path, 0, gap=5)
    twins = frame.filter(label="scan").head(3).with_columns(label=pl.lit("normal"))
    pl.concat([frame, twins]).write_csv(path)
    return path


def test_train_says_it_on_the_terminal_in_json_in_the_report_and_on_the_card(flawed, swarmids):
    model, report = flawed.with_name("model"), flawed.with_name("report.html")
    train = ("train", flawed, "--test", flawed, "--out", model, *QUICK)
    result = json.loads(swarmids(*train, "--json", "--report", report).stdout)
    signs = result["warning_signs"]
    assert (signs["test"]["overlap"], signs["conflicting"]) == (603, 6)
    assert list(signs["giveaways"]) == ["ttl"]
    texts = swarmids(*train).stdout, swarmids("inspect", model).stdout, report.read_text()
    for text in (*texts, " ".join(result["caveats"])):
        assert "603 of the 603 test records (100.00%) are also among the training" in text
        assert GIVEAWAY in text and "6 of the 603 training records" in text


def test_select_says_it(flawed, swarmids):
    assert GIVEAWAY in swarmids("select", flawed, "--evaluations", 3).stdout


def test_evaluate_knows_the_training_file_under_any_name(flawed, swarmids, tmp_path):
    swarmids("train", flawed, "--out", tmp_path / "model", *QUICK)
    copy = shutil.copy(flawed, tmp_path / "test.csv")
    done = swarmids("evaluate", tmp_path / "model", copy, "--json")
    assert json.loads(done.stdout)["trained_on"] == [str(copy)]
    assert "was trained on" in done.stderr and GIVEAWAY in done.stderr
    table(copy, 1, gap=5)
    assert "was trained on" not in swarmids("evaluate", tmp_path / "model", copy).stderr


def test_sound_records_get_no_caveat(swarmids, tmp_path):
    table(train := tmp_path / "train.csv", 0, gap=1)
    table(test := tmp_path / "test.csv", 1, gap=1)
    done = swarmids("train", train, "--test", test, "--out", tmp_path / "model", "--json", *QUICK)
    assert json.loads(done.stdout)["caveats"] == []
