"""Figures from a sample that favours rare classes estimate the data as it came."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from swarmids import load_dataset
from swarmids.detector.config import TrainingConfig
from swarmids.detector.evaluation import evaluate
from swarmids.detector.threshold import choose_threshold
from swarmids.detector.training import train
from swarmids.detector.training_set import encode_records
from swarmids.selection.subsets import SearchPlan
from swarmids.sources.training import train_and_score
from swarmids.studies.datasets import DataKey
from swarmids.studies.protocols import Partition
from swarmids.studies.tasks import Fit, SelectionTask
from swarmids.studies.worker import Worker
from swarmids.tables.reading import sample
from swarmids.tables.records import Dataset


def table(path, seed, rows=100_000):
    """One record in a hundred is a loud attack, and one in a thousand a quiet one."""
    rng = np.random.default_rng(seed)
    kind = rng.choice(3, rows, p=[0.989, 0.01, 0.001])
    columns = {"x": rng.normal(np.array([0, 3, 0])[kind]), "z": rng.normal(size=rows)}
    labels = np.array(["normal", "loud", "quiet"])[kind]
    pl.DataFrame(columns | {"label": labels}).write_csv(path)
    return path


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return table(tmp_path_factory.mktemp("sampled") / "table.csv", 0)


@pytest.fixture(scope="module")
def fresh(path):
    return load_dataset(table(path.with_name("fresh.csv"), 1)).train


@pytest.mark.parametrize("named_test", [False, True])
def test_train_reports_what_fresh_records_give(path, fresh, monkeypatch, named_test):
    monkeypatch.setattr(sample, "MAX_CELLS", 100_000)
    dataset = load_dataset(path, test=[path.with_name("fresh.csv")] * named_test)
    assert (dataset.train.y == "attack").mean() > 0.1
    run = train_and_score(dataset, search=SearchPlan("none"), classifier="nb", false_alarms=0.05)
    reported, true = run.summary()["test"], evaluate(run.model, [fresh])
    for key in ("precision", "f1", "mcc", "detection_rate"):
        assert reported[key] == pytest.approx(true[key], abs=0.05)
    assert reported["accuracy"] == pytest.approx(true["accuracy"], abs=0.015)
    assert reported["rows"] == len(run.test)
    whole = reported["sampled_from"]
    assert whole == pytest.approx(100_000 if named_test else 20_000, rel=0.01)
    assert sum(reported["confusion"]["attack"].values()) / whole == pytest.approx(0.011, abs=0.001)
    assert "sampled_from" not in true


def test_a_sample_of_a_sample_still_adds_up_to_the_input(path, monkeypatch):
    counts = dict(pl.read_csv(path)["label"].value_counts().rows())
    monkeypatch.setattr(sample, "MAX_CELLS", 50_000)
    first = load_dataset(path).train
    for records in (first, sample.sample_of(first, 200, 5, 0)):
        names = records.labels["attack"].to_numpy()
        assert {n: records.weights[names == n].sum() for n in counts} == pytest.approx(counts)
        assert records.sampled_from == 100_000


def test_a_study_on_a_sample_scores_as_on_all_records(path, fresh):
    key, learnt = DataKey("table", None), load_dataset(path).train
    fits = {"own": Fit("nb", {}, 0.05)}
    task = SelectionTask(key, Partition("official", 0, 0, 0.2, 5), SearchPlan("none"), None, fits)
    whole, sampled = (
        Worker({key: Dataset(learnt, test)}).execute(task)["fits"]["own"]
        for test in (fresh, sample.sample_of(fresh, 5000, 200, 0))
    )
    for name in ("precision", "detection_rate", "auc", "squared_error"):
        assert sampled[name] == pytest.approx(whole[name], rel=0.15)


def test_the_threshold_counts_a_record_as_often_as_its_weight():
    rng = np.random.default_rng(0)
    scores, weights = rng.random(1000), np.ones(1000, dtype=int)
    weights[scores < 0.5] = 9
    weighted = choose_threshold(scores, np.ones(5), 0.02, 1000, weights=weights)
    assert weighted.value == choose_threshold(scores.repeat(weights), np.ones(5), 0.02, 1000).value


def test_the_search_measures_the_error_that_all_records_give(fresh):
    config = TrainingConfig(SearchPlan("greedy", wrapper="knn"), "nb")
    records = sample.sample_of(fresh, 20_000, 1000, 0)
    (whole, sampled, unweighted) = (
        train(encode_records(own), config).selection.errors.max()
        for own in (fresh, records, replace(records, sampled_from=None, weights=None))
    )
    assert sampled == pytest.approx(whole, rel=0.25) and unweighted > 2 * whole
