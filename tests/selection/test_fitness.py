import gc
import subprocess
import sys
import weakref

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import mutual_info_score

from swarmids import SwarmSelector
from swarmids.classifiers.contract import Instances
from swarmids.selection import validation
from swarmids.selection.fitness import class_weights
from swarmids.selection.plan import SearchPlan
from swarmids.selection.relevance import mutual_information
from swarmids.selection.subsets import select_features
from swarmids.selection.validation import draw_splits

FEATURES = st.integers(1, 3000)


def sample_of(X, y, levels=0):
    return Instances(X.astype(float), y.astype(np.int64), y.max() + 1, np.full(X.shape[1], levels))


@given(st.integers(40, 60), FEATURES, st.floats(0, 1))
def test_classes_of_like_size_are_not_weighted(percent, features, weight):
    assert (class_weights(np.array([percent, 100 - percent]) * 250, features, weight) == 1).all()


@given(st.lists(st.integers(1, 50), min_size=1, max_size=20), FEATURES)
def test_losing_a_class_costs_more_than_a_feature_saves(rare, features):
    counts = np.array([100_000, *rare])
    worth = class_weights(counts, features, 0.99) * counts / counts.sum()
    assert worth.sum() == pytest.approx(1)
    assert (0.99 * worth > 0.01 / features).all()
    assert (0.99 * worth / counts <= max(2 * 0.01 / features, 1e-5) * 1.001).all()


def test_the_feature_that_marks_a_rare_class_is_kept():
    X = np.random.default_rng(0).normal(size=(20_000, 5))
    y = (X[:, 0] > 0).astype(int)
    X[:, 0] += y
    X[:, 3], y[:15] = np.arange(20_000) < 15, 2
    assert SwarmSelector().fit(X, y).get_support(indices=True).tolist() == [0, 3]


@pytest.mark.parametrize(("distinct", "count"), [(300, 5), (3000, 1)])
def test_copies_stay_on_one_side_and_cannot_decide(distinct, count):
    record = np.concatenate([np.arange(distinct), np.arange(100), np.zeros(50_000, dtype=int)])
    for groups in (None, np.arange(len(record)) % distinct):
        splits = draw_splits(sample_of(record[:, None], record % 2), 0, groups)
        assert len(splits) == count
        for train, valid in splits:
            assert not np.isin(record[valid], record[train]).any()
            assert np.bincount(record[np.append(train, valid)]).max() <= 8


def test_too_few_distinct_records_are_reported(caplog):
    y = np.arange(100) % 2
    assert SwarmSelector().fit(np.column_stack([y * 0, y]), y).support_.tolist() == [False, True]
    assert "too few distinct records" in caplog.text


def test_a_sample_keeps_rare_classes_and_says_so(monkeypatch, caplog):
    monkeypatch.setattr(validation, "MOST_RECORDS", 5000)
    y = (np.arange(20_000) < 30).astype(int)
    ((train, valid),) = draw_splits(sample_of(np.arange(20_000)[:, None], y), 0)
    assert np.bincount(y[np.append(train, valid)]).tolist() == [4993, 30]
    assert "5,023 of the 20,000" in caplog.text


@pytest.mark.parametrize("levels", [0, 4])
def test_mutual_information_agrees_with_scikit_learn(levels):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 4, (5000, 3))
    y = (X[:, 0] + X[:, 1] / 2 + rng.normal(size=5000) > 2).astype(int)
    found = mutual_information(sample_of(X, y, levels), np.arange(5000), 0)
    assert found == pytest.approx([mutual_info_score(column, y) for column in X.T], abs=1e-3)


def test_the_built_in_path_needs_no_scikit_learn():
    program = "import sys, swarmids.selection.subsets; assert 'sklearn' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("optimizer", ["auto", "gwo", "islands:greedy,pso"])
def test_a_finished_search_lets_go_of_the_records(optimizer):
    X = np.random.default_rng(0).random((200, 6))
    data = Instances(X, (X[:, 0] > 0.5).astype(np.int64), 2, np.zeros(6, np.int64))
    records = weakref.ref(data)
    gc.disable()
    try:
        select_features(data, SearchPlan(optimizer=optimizer, evaluations=30), 0, 1)
        del data
        assert records() is None
    finally:
        gc.enable()
