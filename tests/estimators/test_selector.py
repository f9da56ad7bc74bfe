from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from joblib import parallel_config
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from benchmarks.problems import parity
from swarmids import InputError, SwarmSelector
from swarmids.classifiers.registry import WRAPPERS

X, y = make_classification(400, 12, n_informative=4, n_redundant=1, shuffle=False, random_state=0)


def traffic():
    """Attacks are the records of two services that send many bytes."""
    rng = np.random.default_rng(0)
    columns = {
        "noise": rng.normal(size=300),
        "service": rng.choice(["dns", "ftp", "http", "ssh"], 300).tolist(),
        "bytes": rng.integers(0, 100, 300),
        "flag": rng.choice(["S0", "SF"], 300).tolist(),
    }
    attack = np.isin(columns["service"], ["ftp", "ssh"]) & (columns["bytes"] > 40)
    return columns, np.where(attack, "attack", "normal")


@parametrize_with_checks(
    [SwarmSelector(max_evaluations=8), SwarmSelector(GaussianNB(), max_evaluations=2, cv=2)]
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("scoring", [None, "roc_auc"])
def test_users_who_rescore_get_the_same_fitness(scoring):
    found = SwarmSelector(GaussianNB(), max_evaluations=20, cv=3, scoring=scoring).fit(X, y)
    score = cross_val_score(GaussianNB(), X[:, found.support_], y, cv=3, scoring=scoring).mean()
    assert found.fitness_ == pytest.approx(0.99 * (1 - score) + 0.01 * found.support_.mean())


def test_auto_finds_the_optimum_that_enumeration_finds():
    split = [(np.arange(300), np.arange(300, 400))]
    order = np.random.default_rng(0).permutation(400)
    every = SwarmSelector(max_evaluations=10**6, cv=split).fit(X[order], y[order])
    assert every.n_evaluations_ == len(every.subsets_) == 4095
    assert SwarmSelector(cv=split).fit(X[order], y[order]).fitness_ == every.fitnesses_.min()


@pytest.mark.parametrize("seed", range(3))
def test_auto_finds_features_that_matter_only_together(seed):
    X, y, triple = parity(seed, binary=False)
    found = SwarmSelector(max_evaluations=600, random_state=seed).fit(X, y)
    assert found.support_[triple].all() and found.support_.sum() <= 4
    assert len(found.subsets_) == found.n_evaluations_


def test_three_thousand_columns():
    X = np.random.default_rng(0).normal(size=(800, 3000))
    found = SwarmSelector(max_evaluations=200).fit(X, (X[:, [7, 1500, 2999]] > 0).sum(axis=1) > 1)
    assert found.get_support(indices=True).tolist() == [7, 1500, 2999]


@pytest.mark.parametrize("estimator", ["tree", DecisionTreeClassifier(max_features=1)])
def test_jobs_change_nothing(estimator):
    with parallel_config(backend="threading"):
        one, three = (
            SwarmSelector(estimator, optimizer="gwo", max_evaluations=40, n_jobs=jobs).fit(X, y)
            for jobs in (1, 3)
        )
    assert np.array_equal(one.subsets_, three.subsets_)
    assert np.array_equal(one.fitnesses_, three.fitnesses_)


def test_a_classifier_runs_on_a_dask_cluster():
    distributed = pytest.importorskip("distributed")
    search = SwarmSelector(GaussianNB(), max_evaluations=6, cv=2, n_jobs=2)
    alone = SwarmSelector(GaussianNB(), max_evaluations=6, cv=2).fit(X, y)
    local = {"processes": False, "host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with (
        distributed.Client(**local) as client,
        distributed.get_task_stream(client) as tasks,
        parallel_config(backend="dask"),
    ):
        search.fit(X, y)
    assert tasks.data and np.array_equal(search.fitnesses_, alone.fitnesses_)


def test_it_is_tuned_inside_a_pipeline():
    pipeline = make_pipeline(SwarmSelector(max_evaluations=30), GaussianNB())
    grid = GridSearchCV(pipeline, {"swarmselector__n_features": [1, 4]}, cv=2, error_score="raise")
    best = grid.fit(X, y).best_estimator_
    assert best[-1].n_features_in_ == grid.best_params_["swarmselector__n_features"]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_frame_keeps_its_names_and_text(frame):
    columns, labels = traffic()
    found = SwarmSelector().fit(frame(columns), labels)
    assert found.get_feature_names_out().tolist() == ["service", "bytes"]
    assert found.transform(frame(columns)).equals(frame(columns)[["service", "bytes"]])
    with pytest.raises(ValueError, match="feature names"):
        found.transform(frame(columns)[["flag", "bytes", "service", "noise"]])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_classifier_and_its_scorer_see_the_names_of_a_numeric_frame(frame):
    def scoring(model, X, y):
        assert list(model.feature_names_in_) == list(X.columns)
        return -len(set(X.columns) ^ {"b", "e"})

    table = frame(dict(zip("abcdef", X.T, strict=False)))
    found = SwarmSelector(GaussianNB(), scoring=scoring, cv=2, max_evaluations=40).fit(table, y)
    assert found.get_feature_names_out().tolist() == ["b", "e"]


def test_one_infinity_does_not_hide_a_column_from_a_classifier():
    table = np.random.default_rng(0).normal(size=(200, 3))
    labels = table[:, 1] > 0
    table[np.flatnonzero(labels)[[0, -1]], 1] = np.inf
    found = SwarmSelector(GaussianNB(), cv=2).fit(table, labels)
    assert found.support_[1] and found.fitness_ < 0.1


def test_rows_of_mixed_types_keep_them():
    columns, labels = traffic()
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    assert SwarmSelector().fit_transform(rows, labels).tolist() == [row[1:3] for row in rows]


ENCODER = make_column_transformer(
    (OneHotEncoder(), make_column_selector(dtype_exclude="number")), remainder="passthrough"
)
BY_NAME = make_column_transformer(
    (OneHotEncoder(), ["flag", "service"]), (StandardScaler(), [0, 2])
)


@pytest.mark.parametrize(
    "estimator",
    [
        *WRAPPERS,
        make_pipeline(StandardScaler(), LogisticRegression()),
        make_pipeline(ENCODER, DecisionTreeClassifier()),
        make_pipeline(BY_NAME, LogisticRegression()),
    ],
    ids=[*WRAPPERS, "plain", "by-type", "by-name"],
)
def test_any_classifier_takes_text(estimator):
    columns, labels = traffic()
    found = SwarmSelector(estimator, cv=2, error_weight=0.9).fit(pd.DataFrame(columns), labels)
    assert found.get_feature_names_out().tolist() == ["service", "bytes"]


@pytest.mark.parametrize("scoring", ["accuracy", "f1_macro", "roc_auc", "neg_brier_score"])
def test_a_built_in_wrapper_takes_scoring(scoring):
    columns, labels = traffic()
    plain, scored = (
        SwarmSelector(scoring=choice, cv=2).fit(pl.DataFrame(columns), labels == "attack")
        for choice in (None, scoring)
    )
    assert scored.get_feature_names_out().tolist() == ["service", "bytes"]
    assert (scored.fitness_ == pytest.approx(plain.fitness_)) == (scoring == "accuracy")


@pytest.mark.parametrize("cv", [None, 3, GroupKFold(3)])
def test_groups_hide_a_column_that_only_names_the_group(cv):
    rng = np.random.default_rng(0)
    host = np.repeat(np.arange(40), 15)
    labels = rng.permutation(40)[host] % 2
    table = np.column_stack([host + rng.random(600) / 9, labels + rng.normal(size=600) / 3])
    order = rng.permutation(600)
    table, labels, host = table[order], labels[order], host[order]
    assert SwarmSelector(n_features=1).fit(table, labels).support_.tolist() == [True, False]
    grouped = SwarmSelector(n_features=1, cv=cv).fit(table, labels, groups=host)
    assert grouped.support_.tolist() == [False, True]


@pytest.mark.parametrize("optimizer", ["auto", "pso", "cascade:gwo,aco", "greedy", "rfsm"])
def test_constraints_hold_in_every_subset_tried(optimizer):
    options = {"force": ["x11"], "together": [[0, 9], [9, 10]], "start": [0, 2], "max_features": 4}
    found = SwarmSelector(optimizer=optimizer, max_evaluations=60, **options).fit(X, y)
    tried = found.subsets_
    assert np.flatnonzero(tried[0]).tolist() == [0, 2, 9, 10, 11]
    assert tried[:, 11].all() and (tried[:, [0]] == tried[:, [9, 10]]).all()
    assert tried[:, [*range(9), 11]].sum(axis=1).max() <= 4


def test_a_fixed_size_is_enumerated_and_a_single_choice_is_scored_once():
    pairs = SwarmSelector(n_features=2).fit(X, y).subsets_
    assert sorted(tuple(np.flatnonzero(mask)) for mask in pairs) == [*combinations(range(12), 2)]
    for options in ({"force": range(12)}, {"n_features": 12}, {"force": 3, "max_features": 1}):
        assert SwarmSelector(**options).fit(X, y).n_evaluations_ == 1


def test_the_best_subset_of_every_size_is_given():
    found = SwarmSelector(max_evaluations=150).fit(X, y)
    sizes = found.subsets_.sum(axis=1)
    assert list(found.best_by_size_) == sorted(set(sizes))
    for size, best in found.best_by_size_.items():
        assert best.support.sum() == size and best.error == found.errors_[sizes == size].min()


def test_a_killed_search_resumes_and_other_data_is_refused(tmp_path):
    calls = []

    def scoring(model, X, y):
        calls.append(1)
        if len(calls) == 70:
            raise KeyboardInterrupt
        return model.score(X, y)

    search = SwarmSelector(max_evaluations=60, cv=2, scoring=scoring, checkpoint=tmp_path / "saved")
    with pytest.raises(KeyboardInterrupt):
        search.fit(X, y)
    search.fit(X, y)
    assert len(calls) == 70 + 2 * (60 - 32)
    unbroken = SwarmSelector(max_evaluations=60, cv=2, scoring="accuracy").fit(X, y)
    assert np.array_equal(search.history_, unbroken.history_)
    with pytest.raises(InputError, match="other data"):
        search.fit(X + 1, y)
    with pytest.raises(InputError, match="other settings"):
        search.set_params(error_weight=0.9).fit(X, y)


def test_none_keeps_everything():
    found = SwarmSelector(optimizer="none").fit(X, y)
    assert found.support_.all() and found.fitness_ is None and found.n_evaluations_ == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"estimator": "tre"}, "Did you mean tree"),
        ({"estimator": StandardScaler()}, "or a classifier"),
        ({"max_features": 0}, "max_features must"),
        ({"n_features": 13}, "there are 12"),
        ({"force": ["x99"]}, "Unknown column"),
        ({"force": [0, 1], "max_features": 1}, "forced in"),
        ({"start": [True, False]}, "12 entries"),
        ({"together": ["x0", "x1"]}, "list of lists"),
        ({"together": 3}, "list of lists"),
        ({"force": 1.5}, "Unknown column"),
        ({"force": [[0]]}, "Unknown column"),
        ({"optimizer_settings": 30}, "must map names"),
        ({"checkpoint": True}, "a file's path"),
        ({"error_weight": 2}, "error_weight must"),
        ({"scoring": ["f1", "recall"]}, "one scorer"),
        ({"cv": []}, "at least one split"),
        ({"optimizer": "none", "max_features": 3}, "keeps all"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(InputError, match=message):
        SwarmSelector(**options).fit(X, y)
