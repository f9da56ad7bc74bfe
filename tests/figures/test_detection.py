"""The published figures for tables do not slip: the command's defaults, on seed 0."""

import io
import json
from functools import cache

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from benchmarks.adaptation import asked, is_attack
from swarmids import Detector, SwarmSelector, load_dataset

KDD_TEST = "nsl-kdd/KDDTest+.txt"


@pytest.fixture(scope="module")
def trained(swarmids, real, tmp_path_factory):
    """The summary and the file of the default model for a named set, or for a file."""

    @cache
    def train(data, *options):
        found, path = real(data), tmp_path_factory.mktemp("trained") / "model.swarmids"
        done = swarmids(
            "train", data if found.is_dir() else found, *options, "--out", path, "--json"
        )
        summary = json.loads(done.stdout)
        return summary, path

    return train


def test_attack_or_not_on_kddtest(trained):
    summary, _ = trained("nsl-kdd")
    figures = summary["test"]
    assert len(summary["features"]) <= 21
    assert (figures["rows"], figures["unseen"]["rows"]) == (22_544, 3_750)
    assert figures["accuracy"] > 0.89
    assert figures["false_alarm_rate"] < 0.105
    assert figures["unseen"]["recall"] > 0.84
    assert figures["likeliest"]["accuracy"] > 0.77


def test_the_saved_model_gives_those_figures_and_its_area(trained, swarmids, real):
    (summary, model), test = trained("nsl-kdd"), real(KDD_TEST)
    evaluated = json.loads(swarmids("evaluate", model, test, "--json").stdout)
    assert evaluated.pop("drift")["shifted"]
    assert evaluated == summary["test"]

    rows = pl.read_csv(io.StringIO(swarmids("detect", model, test, "--format", "csv").stdout))
    attack = np.array([line.split(",")[41] != "normal" for line in test.read_text().splitlines()])
    assert rows["row"].to_list() == list(range(1, 22_545))
    flagged = (rows["verdict"] == "attack").to_numpy()
    assert np.mean(flagged == attack) == pytest.approx(evaluated["accuracy"])
    assert roc_auc_score(attack, rows["score"]) > 0.962


def test_a_hundred_answers_mend_it(trained, real):
    new = load_dataset(real(KDD_TEST)).train
    pool, scored = map(new.rows, np.array_split(np.random.default_rng(0).permutation(len(new)), 2))
    adapted, _ = asked(Detector.load(trained("nsl-kdd")[1]), pool.X, is_attack(pool))
    flagged, attack = adapted.predict(scored.X) != "normal", is_attack(scored)
    assert np.mean(flagged == attack) > 0.962
    assert np.mean(flagged[~attack]) < 0.07


def test_five_categories_on_kddtest(trained):
    figures = trained("nsl-kdd", "--target", "category")[0]["test"]
    assert set(figures["classes"]) == {"normal", "dos", "probe", "r2l", "u2r"}
    assert figures["accuracy"] > 0.815


def test_the_cost_on_kdd99(trained):
    figures = trained("kdd99", "--target", "category")[0]["test"]
    assert figures["rows"] == 311_029
    assert figures["cost"] < 0.185


def test_half_of_unsw_nb15s_features_do_as_well_as_all(trained):
    summary, _ = trained("unsw-nb15/UNSW_NB15_testing-set.csv")
    errors, on_all = (1 - summary[key]["accuracy"] for key in ("test", "all_features"))
    assert len(summary["features"]) <= 21
    assert errors < min(0.0265, on_all + 0.003)
    assert summary["test"]["false_alarm_rate"] < 0.015


def test_the_errors_on_the_cic_ids2017_sample(trained):
    summary, _ = trained("cic-ids2017/cic_ids2017_multiclass.csv.gz")
    assert len(summary["features"]) <= 39
    assert 1 - summary["test"]["accuracy"] < 0.006


def test_the_search_s_fitness_on_kddtrain(real):
    train = load_dataset(real("nsl-kdd/KDDTrain+.txt")).train
    auto, greedy = (
        SwarmSelector(optimizer=name, max_evaluations=600).fit(train.X, train.y).fitness_
        for name in ("auto", "greedy")
    )
    assert auto < min(greedy, 0.0029)
