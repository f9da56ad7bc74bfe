"""Headline figures of docs/figures.md, on one seed. A bound lies just past the worst of five."""

import pytest

from benchmarks.detection import area
from swarmids import load_dataset
from swarmids.detector.config import TrainingConfig
from swarmids.detector.evaluation import evaluate
from swarmids.detector.training import train
from swarmids.detector.training_set import encode_records
from swarmids.sources.training import train_and_score


@pytest.fixture
def official(real):
    """The figures of the default detector on a named set's own test file."""

    def figures(name, target):
        real(name)
        dataset = load_dataset(name, target)
        model, _ = train(encode_records(dataset.train), TrainingConfig(jobs=2))
        assert len(model.features) <= 21
        return evaluate(model, [dataset.test], 2) | {"area": area(model, dataset.test)}

    return figures


def test_half_of_unsw_nb15s_features_do_as_well_as_all(real):
    dataset = load_dataset(str(real("unsw-nb15/UNSW_NB15_testing-set.csv")), "binary")
    summary = train_and_score(dataset, jobs=2).summary()
    assert len(summary["features"]) <= 21
    assert summary["test"]["accuracy"] > max(0.973, summary["all_features"]["accuracy"] - 0.003)
    assert summary["test"]["false_alarm_rate"] < 0.015


def test_attack_or_not_on_kddtest(official):
    figures = official("nsl-kdd", "binary")
    assert figures["area"] > 0.96
    assert figures["accuracy"] > 0.87
    assert figures["false_alarm_rate"] < 0.105


def test_five_categories_on_kddtest(official):
    assert official("nsl-kdd", "category")["accuracy"] > 0.795


def test_the_cost_on_kdd99(official):
    assert official("kdd99", "category")["cost"] < 0.185
