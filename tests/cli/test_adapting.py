import io
import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from swarmids import Detector, InputError
from swarmids.detector import model_file
from swarmids.sources import adapting
from swarmids.support.archive import write_archive
from tests.detector.networks import AWAY, HOME, is_attack, labels_of, network
from tests.fuzz.damage import damaged, rounds

RELEASED = Path(__file__).parents[1] / "released" / "0.1.0"
X, KIND = network(AWAY, 3000, 1)


@pytest.fixture(scope="module")
def folder(tmp_path_factory, swarmids):
    """A model, new records, and its questions about them, with and without answers."""
    folder = tmp_path_factory.mktemp("adapting")
    home, kind = network(HOME, 3000, 0)
    home.with_columns(label=kind).write_csv(folder / "home.csv")
    X.write_csv(folder / "new.csv")
    X.with_columns(label=labels_of(KIND)).write_csv(folder / "labelled.csv")
    swarmids("train", "home.csv", "--optimizer", "none", "--out", "model", cwd=folder)
    swarmids("ask", "model", "new.csv", "--count", 40, "--out", "questions.csv", cwd=folder)
    questions = pl.read_csv(folder / "questions.csv")
    answers = questions.with_columns(label=labels_of(KIND)[questions["row"] - 1])
    answers.write_csv(folder / "answers.csv")
    return folder


def learnt(folder, text, data="new.csv"):
    """The rows, and whether each is an attack, that a model learns from these answers."""
    (folder / "saved.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    model = adapting.adapt(model_file.load(folder / "model"), [folder / data], folder / "saved.csv")
    answers = model.correction.answers
    return dict(zip(answers.rows + 1, answers.classes != 0, strict=True))


def meant(answers):
    return dict(zip(answers["row"], is_attack(answers["label"]), strict=True))


def test_the_questions_show_each_record_as_detect_numbers_and_judges_it(folder):
    questions, detector = pl.read_csv(folder / "questions.csv"), Detector.load(folder / "model")
    rows = questions["row"].to_numpy() - 1
    assert questions.columns == ["row", "label", "verdict", "stands_for", *X.columns]
    assert questions["label"].null_count() == 40
    assert questions["stands_for"].sum() == len(X)
    assert questions["verdict"].to_list() == detector.predict(X[rows]).tolist()
    assert questions["bytes"].to_list() == X["bytes"][rows].to_list()
    assert set(questions["service"]) == {"http", "dns", "'=sync"}
    assert rows.tolist() == detector.ask(X, 40).tolist()


def test_drift_points_to_ask_and_a_round_mends_the_model(folder, swarmids):
    def run(*arguments, **options):
        done = swarmids(*arguments, "--json", cwd=folder, **options)
        return json.loads(done.stdout), done.stderr

    before, warning = run("evaluate", "model", "labelled.csv")
    assert before["drift"]["shifted"]
    assert set(before["drift"]["features"]) == {"failures", "seconds"}
    assert "swarmids ask" in warning
    assert run("detect", "model", "new.csv")[0]["drift"] == before["drift"]
    piped = (folder / "new.csv").read_text()
    account, _ = run("adapt", "model", "-", "--answers", "answers.csv", "--out", "2", input=piped)
    assert account["answers"] == 40
    assert run("evaluate", "2", "labelled.csv")[0]["accuracy"] > before["accuracy"] + 0.1
    assert "adapted with 40 answers" in swarmids("inspect", folder / "2").stdout

    again = ("new.csv", "--out", "again.csv")
    (folder / "again.csv").write_bytes((folder / "answers.csv").read_bytes())
    assert "would be lost" in swarmids("ask", "model", *again, cwd=folder, status=2).stderr
    swarmids("ask", "2", *again, cwd=folder)
    first, second = (set(pl.read_csv(folder / n)["row"]) for n in ("answers.csv", "again.csv"))
    assert len(second - first) == 25


SAVED = {
    "sorted": lambda a: a.sort("bytes").write_csv(),
    "columns moved": lambda a: a.select(*a.columns[::-1], note=pl.lit("seen, I think")).write_csv(),
    "decimal comma": lambda a: a.write_csv(separator=";", decimal_comma=True),
    "rounded": lambda a: a.with_columns(pl.col("row").cast(float)).write_csv(float_precision=2),
    "exponents": lambda a: a.with_columns(
        pl.col("bytes").map_elements("{:.2E}".format, pl.String)
    ).write_csv(),
    "thousands": lambda a: a.with_columns(
        pl.col("row", "bytes").map_elements("{:,}".format, pl.String)
    ).write_csv(),
    "unicode text": lambda a: a.write_csv(separator="\t", line_terminator="\r\n").encode("utf-16"),
    "title": lambda a: "Questions for Monday\n\n" + a.write_csv().upper() + ",,,\n",
    "formula run": lambda a: a.write_csv().replace("'=sync", "#NAME?"),
    "no values": lambda a: a.select("row", "label").write_csv(),
    "other words": lambda a: a.write_csv().replace("normal", " Benign ").replace("flood", "1"),
}


@pytest.mark.parametrize("form", SAVED)
def test_answers_survive_a_spreadsheet(folder, form):
    answers = pl.read_csv(folder / "answers.csv")
    assert learnt(folder, SAVED[form](answers)) == meant(answers)


@pytest.mark.parametrize("filled", [slice(0, 20), slice(36, 40)])
def test_questions_left_open_are_passed_over(folder, filled):
    answers = pl.read_csv(folder / "answers.csv")
    label = pl.when(pl.col("row").is_in(answers["row"][filled].implode())).then("label")
    assert learnt(folder, answers.with_columns(label).write_csv()) == meant(answers[filled])


@pytest.mark.parametrize("other", [X.reverse(), X[:100], X[1:], network(AWAY, 3000, 2)[0]])
def test_answers_for_other_records_are_refused(folder, other):
    other.write_csv(folder / "other.csv")
    with pytest.raises(InputError, match="for other records"):
        learnt(folder, (folder / "answers.csv").read_text(), "other.csv")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (pl.col("row").sort(), "sort only whole lines"),
        (pl.col("row") / 7, "no row number"),
        (pl.lit(None).alias("label"), "No question is answered"),
        (pl.lit("green").alias("label"), "--normal"),
    ],
)
def test_spoilt_answers_are_refused(folder, change, message):
    with pytest.raises(InputError, match=message):
        learnt(folder, pl.read_csv(folder / "answers.csv").with_columns(change).write_csv())


def test_a_normal_label_that_no_answer_has_is_refused(folder):
    model = model_file.load(folder / "model")
    with pytest.raises(InputError, match="has the label 'ofice'"):
        adapting.adapt(model, [folder / "new.csv"], folder / "answers.csv", "ofice")


def test_fuzzed_answers_are_refused_or_name_only_rows_that_were_asked(folder, monkeypatch):
    monkeypatch.setattr("swarmids.detector.adaptation.learning.TREES", 2)
    text, outcomes = (folder / "answers.csv").read_bytes(), set()
    asked = set(pl.read_csv(folder / "answers.csv")["row"])
    for rng in rounds(60):
        try:
            assert set(learnt(folder, damaged(text, rng))) <= asked
            outcomes.add("learnt")
        except InputError:
            outcomes.add("refused")
    assert outcomes == {"learnt", "refused"}


def test_explain_gives_flagged_records_their_reasons(folder, swarmids):
    def detect(*options):
        return swarmids("detect", "model", "new.csv", "--explain", *options, cwd=folder).stdout

    table = pl.read_csv(io.StringIO(detect("--format", "csv")), infer_schema=False)
    assert table.columns[4:7] == ["feature_1", "value_1", "usual_1"]
    assert (table["feature_3"].is_not_null() == (table["verdict"] == "attack")).all()
    floods = table.filter(KIND == "flood")
    assert set(floods["feature_1"]) == {"packets"}
    assert floods["value_1"].cast(float).to_list() == X["packets"].filter(KIND == "flood").to_list()
    assert "=sync" not in table.unpivot()["value"]
    for record in json.loads(detect("--json"))["highest"]:
        named = [reason["feature"] for reason in record["explanation"]]
        assert named == list(table.row(record["row"] - 1)[4::3])
    assert "Weighed most" in detect()


def test_a_model_of_format_1_has_no_drift_but_can_be_adapted(tmp_path, swarmids):
    old, data = RELEASED / "forest.swarmids", RELEASED / "table.csv"
    assert json.loads(swarmids("detect", old, data, "--json").stdout)["drift"] is None
    assert "Train it anew" in swarmids("detect", old, data, "--explain", status=2).stderr
    model, path = model_file.load(old), tmp_path / "questions.csv"
    adapting.ask(model, [data], 10, path)
    pl.read_csv(path).with_columns(label="verdict").write_csv(path)
    model_file.save(adapting.adapt(model, [data], path), tmp_path / "new")
    assert model_file.load(tmp_path / "new").card["adaptation"]["answers"] == 10


def test_features_may_have_any_name_and_value(tmp_path):
    x = np.random.default_rng(0).random(200)
    odd = {"row": x, "label": -x, "^a.*$": np.where(x > 0.5, np.inf, -np.inf), "=b": [None] * 200}
    records, data, path = pl.DataFrame(odd), tmp_path / "new.csv", tmp_path / "questions.csv"
    records.write_csv(data)
    model = Detector(optimizer="none", classifier="tree").fit(records, x > 0.5).model_
    adapting.ask(model, [data], 10, path)
    header, *lines = path.read_text("utf-8-sig").splitlines()
    assert header == "row,label,verdict,stands_for,row.1,label.1,^a.*$,'=b"
    path.write_text("\n".join([header, *(line.replace(",,", ",normal,", 1) for line in lines)]))
    assert adapting.adapt(model, [data], path).card["adaptation"]["answers"] == 10


def test_models_for_traffic_are_refused(tmp_path):
    with pytest.raises(InputError, match="are for tables"):
        adapting.ask(model_file.load(RELEASED / "flows.swarmids"), ["x"], 5, tmp_path / "q")
    write_archive(tmp_path / "baseline", {"format": 2, "baseline": {}}, {})
    with pytest.raises(InputError, match="for flow logs, with swarmids detect"):
        model_file.load(tmp_path / "baseline")


@pytest.mark.parametrize("saving", [{}, {"separator": ";", "include_bom": True}])
def test_questions_in_the_folder_of_the_records_are_no_records(folder, tmp_path, saving):
    X.write_csv(tmp_path / "records.csv")
    answers = pl.read_csv(folder / "answers.csv")
    answers.write_csv(tmp_path / "questions.csv", **saving)
    model = adapting.adapt(
        model_file.load(folder / "model"), [tmp_path], tmp_path / "questions.csv"
    )
    assert sorted(model.correction.answers.rows + 1) == sorted(answers["row"])
