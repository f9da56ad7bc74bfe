"""`Detector` under scikit-learn's tools, and after loading, however its labels are spelt."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import get_scorer, roc_auc_score

from swarmids import Detector, InputError, load_dataset

RELEASED = Path(__file__).parents[1] / "released" / "0.1.0"
QUICK = {"optimizer": "none", "classifier": "nb"}


def records(seed, kinds=2, rows=2500):
    rng = np.random.default_rng(seed)
    kind = rng.choice(kinds, rows, p=[0.6, *[0.4 / (kinds - 1)] * (kinds - 1)])
    return rng.normal(size=(rows, 3)) + 4 * np.eye(3)[kind], kind


@pytest.mark.parametrize(
    ("names", "normal"),
    [
        (["normal", "attack"], None),
        (["legitimate", "attack"], None),
        (["BENIGN", "DDoS"], None),
        (["normal.", "smurf."], None),
        (["ok", "bad"], "ok"),
        ([False, True], None),
        ([0.0, 1.0], None),
        (np.array([1, -1], np.int8), 1),
        (["normal", "dos", "probe"], None),
        ([2, 1, 0], 2),
    ],
    ids=str,
)
def test_scorers_and_calibration_see_the_same_detector_under_any_labels(names, normal):
    names = np.array(names)
    (X, y), (new, truth) = records(0, len(names)), records(1, len(names))
    detector = Detector(normal, **QUICK).fit(X, names[y])
    plain = Detector(**QUICK).fit(X, y)
    np.testing.assert_array_equal(detector.classes_, np.unique(names))
    assert detector.predict(new).dtype == names.dtype
    assert roc_auc_score(truth > 0, detector.attack_score(new)) > 0.99
    for name in ("roc_auc" if len(names) == 2 else "roc_auc_ovr", "neg_log_loss", "accuracy"):
        scorer = get_scorer(name)
        expected = scorer(plain, new, truth)
        assert scorer(detector, new, names[truth]) == pytest.approx(expected, abs=0.02)
        assert expected > (-0.3 if name == "neg_log_loss" else 0.97)
    calibrated = CalibratedClassifierCV(detector, cv=2).fit(X, names[y])
    assert calibrated.score(new, names[truth]) > 0.97


@pytest.mark.parametrize("series", [lambda y: pd.Series(y, dtype="category"), pl.Series, list])
def test_labels_may_come_in_any_container(series):
    X, y = records(0)
    labels = series(np.array(["normal", "attack"])[y].tolist())
    assert get_scorer("roc_auc")(Detector(**QUICK).fit(X, labels), X, labels) > 0.99


def test_a_normal_class_that_cannot_be_told_is_never_guessed(tmp_path):
    X, y = records(0)
    labels = np.array(["good", "bad"])[y]
    with pytest.raises(InputError, match="no evident normal class among bad, good"):
        Detector(**QUICK).fit(X, labels)
    plain = Detector(false_alarms=None, **QUICK).fit(X, labels)
    assert plain.score(X, labels) > 0.97
    for needs_it in (lambda: plain.attack_score(X), lambda: plain.save(tmp_path / "model")):
        with pytest.raises(InputError, match="no evident normal class"):
            needs_it()


def test_normal_spellings_are_one_class_and_placeholders_are_none(caplog):
    X, y = records(0)
    labels = np.array(["normal", "attack"], dtype=object)[y]
    labels[np.flatnonzero(y == 0)[:300]], labels[-50:] = "BENIGN", "No Label"
    detector = Detector(**QUICK).fit(X, labels)
    clean = Detector(**QUICK).fit(X[:-50], y[:-50])
    assert detector.classes_.tolist() == ["attack", "normal"]
    np.testing.assert_array_equal(detector.attack_score(X), clean.attack_score(X))
    assert "50 record(s) have no label" in caplog.text


@pytest.mark.parametrize("false_alarms", [0.05, None])
def test_a_loaded_detector_keeps_its_parameters(false_alarms, tmp_path):
    X, y = records(0)
    detector = Detector(
        1, optimizer="pso", optimizer_settings={"population": 4}, max_evaluations=8,
        max_features=2, error_weight=0.9, wrapper="nb", classifier_settings={"trees": 9},
        false_alarms=false_alarms, random_state=3,
    )  # fmt: skip
    detector.fit(X, y).save(tmp_path / "model")
    loaded = Detector.load(tmp_path / "model")
    assert loaded.get_params() == detector.get_params()
    np.testing.assert_array_equal(clone(loaded).fit(X, y).attack_score(X), loaded.attack_score(X))


@pytest.mark.parametrize(
    ("names", "options"),
    [
        (["BENIGN", "DoS Hulk", "Web Attack \x96 XSS"], []),
        ([0, 1, 1], []),
        ([1, 0, 0], ["--normal", "1"]),
        (["ok", "Flood.", "scan"], ["--normal", "ok", "--target", "attack"]),
        (["normal", "syn", "ping"], ["--target", "category"]),
    ],
    ids=str,
)
def test_a_model_of_the_command_scores_its_own_file(names, options, swarmids, tmp_path):
    X, y = records(0, 3)
    frame = pd.DataFrame(X, columns=[" a", " b", " c"]).assign(label=np.array(names)[y])
    if "category" in options:
        frame["attack_cat"] = np.array(["normal", "flood", "sweep"])[y]
    frame = frame.astype({" a": object, "label": object})
    frame.loc[5, " a"], frame.loc[6, "label"] = "-", "?"
    frame.to_csv(path := tmp_path / "table.csv", index=False)
    model = tmp_path / "model"
    quick = ["--optimizer", "none", "--classifier", "nb", "--false-alarms", "0.02"]
    swarmids("train", path, "--out", model, *quick, *options)
    accuracy = json.loads(swarmids("evaluate", model, path, "--json").stdout)["accuracy"]
    detector, raw = Detector.load(model), pd.read_csv(path)
    assert detector.score(raw.drop(columns="label"), raw["label"]) == pytest.approx(accuracy)
    assert accuracy > 0.95 and detector.false_alarms == 0.02


@pytest.mark.parametrize("name", ["forest", "nb", "svm"])
def test_a_model_of_the_first_release_knows_its_labels_and_parameters(name):
    detector, table = (
        Detector.load(RELEASED / f"{name}.swarmids"),
        pl.read_csv(RELEASED / "table.csv"),
    )
    assert detector.score(table, table["label"].str.to_uppercase()) > 0.85
    assert (detector.classifier, detector.max_evaluations) == (name, 30)


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_a_model_of_families_scores_a_raw_file_without_a_header(real, swarmids, tmp_path):
    train, test = real("nsl-kdd/KDDTrain+_20Percent.txt"), real("nsl-kdd/KDDTest+.txt")
    model = tmp_path / "model"
    swarmids("train", train, "--target", "category", "--evaluations", 10, "--out", model)
    accuracy = json.loads(swarmids("evaluate", model, test, "--json").stdout)["accuracy"]
    raw = pd.read_csv(test, header=None)
    assert Detector.load(model).score(raw.iloc[:, :41], raw[41]) == pytest.approx(accuracy)


@pytest.mark.parametrize("read", [pd.read_csv, lambda path: pl.read_csv(path, infer_schema=False)])
def test_a_loaded_model_reads_the_words_among_numbers_of_a_raw_frame(tmp_path, swarmids, read):
    rng = np.random.default_rng(0)
    ports = rng.integers(1, 200, 600).astype(str).astype(object)
    ports[:50], ports[50:100] = "telnet", "https"
    attacks = np.array(
        [port == "telnet" or (port.isdecimal() and int(port) > 150) for port in ports]
    )
    table = pd.DataFrame({"port": ports, "label": np.where(attacks, "scan", "normal")})
    table["size"] = rng.random(600)  # or all records of one word would be copies
    table.sample(frac=1, random_state=0).to_csv(tmp_path / "table.csv", index=False)
    options = ("--optimizer", "none", "--classifier", "tree", "--false-alarms", "off")
    swarmids("train", "table.csv", *options, "--out", "model", cwd=tmp_path)
    detector, frame = Detector.load(tmp_path / "model"), read(tmp_path / "table.csv")
    assert detector.features_ == ["port (numbers)", "port (words)", "size"]
    assert detector.score(frame, frame["label"]) > 0.98
    plain = pl.DataFrame({"port": [20, 190], "size": 0.5})
    assert detector.predict(plain).tolist() == ["normal", "attack"]
    derived = load_dataset(tmp_path / "table.csv").train.X
    assert (detector.attack_score(derived) == detector.attack_score(frame)).all()


def test_score_reads_labels_as_fit_does():
    X, kind = records(0)
    plain = np.array(["benign", "scan"], dtype=object)[kind]
    mixed = np.where((kind == 0) & (np.arange(len(X)) % 3 == 0), "BENIGN", plain)
    mixed[:500] = "No Label"
    detector = Detector(**QUICK).fit(X, mixed)
    assert detector.score(X, mixed) == (detector.predict(X) == plain)[500:].mean() > 0.9
