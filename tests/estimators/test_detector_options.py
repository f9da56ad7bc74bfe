"""`Detector` and `swarmids train` are one job."""

import inspect

import numpy as np
import pytest

from swarmids import Detector, load_dataset
from swarmids.cli.train import train
from tests.estimators.test_detector import traffic

RENAMED = {"evaluations": "max_evaluations", "seed": "random_state", "jobs": "n_jobs"}
# A baseline is no classifier, and a detector has no test records to report on.
OF_THE_COMMAND = {"data", "out", "json", "report", "baseline", "home"}

CASES = {
    "defaults": ("", {}),
    "search": (
        "--optimizer gwo --optimizer-setting population=4 --evaluations 12 --max-features 3 "
        "--error-weight 0.9 --wrapper nb --feature-cost bytes=5 --seed 7",
        {
            "optimizer": "gwo",
            "optimizer_settings": {"population": 4},
            "max_evaluations": 12,
            "max_features": 3,
            "error_weight": 0.9,
            "wrapper": "nb",
            "feature_costs": {"bytes": 5},
            "random_state": 7,
        },
    ),
    "classifier": (
        "--classifier forest --classifier-setting trees=7 --false-alarms 5% --optimizer none",
        {
            "classifier": "forest",
            "classifier_settings": {"trees": 7},
            "false_alarms": 0.05,
            "optimizer": "none",
        },
    ),
}


def test_every_option_of_train_is_a_parameter_in_python():
    options = {RENAMED.get(name, name) for name in inspect.signature(train).parameters}
    in_python = {*Detector().get_params(), *inspect.signature(load_dataset).parameters}
    assert options - in_python == OF_THE_COMMAND


@pytest.mark.parametrize(("options", "parameters"), CASES.values(), ids=CASES)
def test_the_same_options_give_the_same_model(swarmids, tmp_path, options, parameters):
    for seed, name in enumerate(["train.csv", "test.csv"]):
        X, y = traffic(seed, 1500, classes=("dos", "probe"))
        X.with_columns(label=y).write_csv(tmp_path / name)
    files = ["train.csv", "--test", "test.csv", "--target", "attack", "--out", "model"]
    swarmids("train", *files, *options.split(), cwd=tmp_path)
    records = load_dataset(tmp_path / "train.csv", "attack").train
    own, loaded = (
        Detector(**parameters).fit(records.X, records.y),
        Detector.load(tmp_path / "model"),
    )
    assert loaded.get_params() == own.get_params()
    assert (loaded.features_, loaded.threshold_) == (own.features_, own.threshold_)
    np.testing.assert_array_equal(loaded.predict_proba(X), own.predict_proba(X))


def test_a_search_resumes_from_its_checkpoint_which_the_model_does_not_name(tmp_path):
    scored = []

    def fitness(mask, scores):
        scored.append(mask)
        return scores.error + scores.share / 100

    X, y = traffic(0, 500)
    detector = Detector(classifier="nb", fitness=fitness, checkpoint=tmp_path / "search")
    features, first = detector.fit(X, y).features_, len(scored)
    assert detector.fit(X, y).features_ == features
    assert len(scored) == first > 0
    detector.save(tmp_path / "model")
    assert Detector.load(tmp_path / "model").checkpoint is None
