from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier

from swarmids.classifiers.contract import Instances
from swarmids.classifiers.trees import forest, single
from swarmids.classifiers.trees.binning import learn_bins
from swarmids.detector.training_set import encode_records
from swarmids.sources.records import read_dataset
from swarmids.support.threads import map_threads
from swarmids.tables.records import ReadOptions
from swarmids.tables.splits import holdout, identical_groups
from tests.classifiers import naive_tree


def messy_instances(seed, rows=300, n_classes=3):
    """Continuous, tied, constant, missing and text columns, with noisy labels."""
    rng = np.random.default_rng(seed)
    X = np.column_stack(
        [
            rng.normal(size=rows),
            rng.integers(4, size=rows),
            np.ones(rows),
            np.where(rng.random(rows) < 0.3, np.nan, rng.integers(9, size=rows)),
            rng.integers(6, size=rows),
        ]
    )
    y = (X[:, 1] + X[:, 4] + (X[:, 0] > 0) + (rng.random(rows) < 0.2)).astype(np.int64) % n_classes
    return Instances(X, y, n_classes, np.array([0, 0, 0, 0, 6]))


@given(
    seed=st.integers(0, 999),
    rows=st.sampled_from([1, 2, 30, 450]),
    n_classes=st.sampled_from([2, 3, 7]),
    columns=st.sets(st.integers(0, 4), min_size=1),
    earlier=st.sets(st.integers(0, 4), min_size=1),
)
def test_the_wrapper_equals_a_naive_tree(seed, rows, n_classes, columns, earlier):
    train, valid = messy_instances(seed, rows, n_classes), messy_instances(seed + 1, 60).X
    columns = np.array(sorted(columns))
    bins, binned = learn_bins(train)
    twin = naive_tree.grow(binned[columns].T, train.y, n_classes)
    expected = [naive_tree.shares(twin, row).argmax() for row in bins.apply(valid)[columns].T]
    wrapper = single.Wrapper(train, valid)
    wrapper.predict(np.array(sorted(earlier)))
    assert wrapper.predict(columns).tolist() == expected


def test_the_saved_tree_equals_a_naive_tree():
    train, valid = (
        messy_instances(0).columns(np.array([1, 3, 4])),
        messy_instances(1).X[:, [1, 3, 4]].copy(),
    )
    model = single.fit(train, 0, 1)
    twin = naive_tree.grow(model.bins.apply(train.X).T, train.y, 3)
    expected = [naive_tree.shares(twin, row, 1) for row in model.bins.apply(valid).T]
    np.testing.assert_allclose(model.probabilities(valid), expected, atol=1e-6)


def test_counting_each_node_afresh_grows_the_same_tree(monkeypatch):
    train, valid, columns = messy_instances(0, 2000), messy_instances(1).X, np.arange(5)
    inherited = single.Wrapper(train, valid).predict(columns)
    monkeypatch.setattr(single, "INHERITED_CELLS", 0)
    np.testing.assert_array_equal(single.Wrapper(train, valid).predict(columns), inherited)


@pytest.mark.parametrize("jobs", [1, 4])
@pytest.mark.parametrize("entries", [4, 256, 2**20])
@pytest.mark.parametrize("cells", [0, 10**9])
def test_remembered_cuts_change_no_prediction(monkeypatch, jobs, entries, cells):
    """A small memo is overwritten all the time, also by other threads."""
    train, valid = messy_instances(0, 3000), messy_instances(1, 700).X
    subsets = [np.flatnonzero(mask) for mask in product([0, 1], repeat=5)][1:]
    monkeypatch.setattr(single, "MEMO_ENTRIES", 0)
    expected = list(map(single.Wrapper(train, valid).predict, subsets))
    monkeypatch.setattr(single, "MEMO_ENTRIES", entries)
    monkeypatch.setattr(single, "INHERITED_CELLS", cells)
    wrapper = single.Wrapper(train, valid)
    np.testing.assert_array_equal(map_threads(wrapper.predict, subsets * 3, jobs), expected * 3)
    assert 0 < len(wrapper.memo) <= entries


def test_a_second_tree_takes_its_cuts_from_the_memo():
    """With another table's memo, the tree is cut where that table's was."""
    X = np.arange(100.0)[:, None]
    low, high = (
        single.Wrapper(Instances(X, (X[:, 0] >= border) * 1, 2, np.zeros(1, np.int64)), X)
        for border in (3, 5)
    )
    assert high.predict(np.arange(1)).argmax() == 5
    nodes = np.empty((200, 3), np.int32)
    low.grow(np.arange(1), high.memo, nodes, np.empty((100, 2)))
    assert nodes[0, 1] == 4


def test_a_torn_memo_entry_is_not_believed():
    train, valid, columns = messy_instances(0, 2000), messy_instances(1).X, np.arange(5)
    wrapper = single.Wrapper(train, valid)
    expected = wrapper.predict(columns)
    wrapper.memo[:, 1] = np.random.default_rng(0).permutation(wrapper.memo[:, 1])
    np.testing.assert_array_equal(wrapper.predict(columns), expected)


def test_a_wide_and_sparse_subset_equals_a_naive_tree():
    rng = np.random.default_rng(0)
    X = (rng.random((600, 40)) < 0.03).astype(float)
    train = Instances(X, rng.integers(2, size=600), 2, np.zeros(40, np.int64))
    twin = naive_tree.grow(X.astype(int), train.y, 2)
    expected = [naive_tree.shares(twin, row).argmax() for row in X]
    assert single.Wrapper(train, X).predict(np.arange(40)).tolist() == expected


@given(st.lists(st.floats(-3e38, 3e38) | st.just(np.nan), min_size=1, max_size=60))
def test_few_distinct_values_each_get_their_own_bin_in_order(values):
    X = np.array(values)[:, None]
    _, binned = learn_bins(Instances(X, np.zeros(len(X), np.int64), 2, np.zeros(1, np.int64)))
    _, expected = np.unique(np.nan_to_num(X[:, 0], nan=-np.inf), return_inverse=True)
    np.testing.assert_array_equal(binned[0], expected)


def test_many_values_are_binned_as_searchsorted_would_and_a_common_one_stands_alone():
    rng = np.random.default_rng(0)
    X = np.where(rng.random(20_000) < 0.5, 1.0, rng.lognormal(size=20_000))[:, None]
    bins, binned = learn_bins(Instances(X, np.zeros(len(X), np.int64), 2, np.zeros(1, np.int64)))
    np.testing.assert_array_equal(binned[0], np.searchsorted(bins.edges[0], X[:, 0]))
    assert len(np.unique(binned)) > 240
    assert not np.isin(binned[0, X[:, 0] != 1], binned[0, X[:, 0] == 1]).any()


@pytest.mark.parametrize("n_classes", [2, 4])
def test_a_text_column_of_thousands_of_values_is_learnt(n_classes):
    rng = np.random.default_rng(0)
    class_of = rng.integers(n_classes, size=2000)
    codes = rng.integers(2000, size=40_000)
    data = Instances(codes[:, None].astype(float), class_of[codes], n_classes, np.array([2000]))
    predicted = single.Wrapper(data.rows(np.arange(30_000)), data.X[30_000:]).predict(np.arange(1))
    assert np.mean(predicted == data.y[30_000:]) > 0.95


def test_a_text_column_of_noise_does_not_flatter_the_out_of_bag_scores():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.integers(1000, size=3000), rng.random(3000)])
    data = Instances(X, rng.integers(2, size=3000), 2, np.array([1000, 0]))
    _, held = forest.fit_out_of_bag(data, identical_groups(X), 0, 1, {})
    assert np.mean(held.probabilities.argmax(axis=1) == data.y[held.rows]) < 0.56


def test_copies_of_a_record_are_out_of_bag_together():
    rng = np.random.default_rng(0)
    X, y = rng.random((400, 3)).repeat(5, axis=0), rng.integers(2, size=400).repeat(5)
    data = Instances(X, y, 2, np.zeros(3, np.int64))
    model, held = forest.fit_out_of_bag(data, identical_groups(X), 0, 1, {})
    assert np.mean(model.probabilities(X).argmax(axis=1) == y) > 0.95
    assert np.mean(held.probabilities.argmax(axis=1) == y[held.rows]) < 0.6


def test_the_forest_predicts_as_a_naive_walk_whatever_the_threads():
    data, valid = (
        messy_instances(0).columns(np.array([1, 3, 4])),
        messy_instances(1).X[:, [1, 3, 4]].copy(),
    )
    valid[:5, 2] = np.nan
    model = forest.fit(data, 3, 1, trees=25)
    model.check(data.levels, 3)
    expected = [naive_tree.walk(model, row) for row in model.bins.apply(valid).T]
    np.testing.assert_allclose(model.probabilities(valid), expected, atol=1e-6)
    threaded = forest.fit(data, 3, 2, trees=25)
    np.testing.assert_array_equal(threaded.probabilities(valid, 2), model.probabilities(valid))


@pytest.mark.parametrize(("field", "value"), [(0, 5), (0, -2), (2, 0), (2, 10**6), (2, -1)])
def test_a_tree_that_points_outside_itself_is_refused(field, value):
    data = messy_instances(0)
    model = single.fit(data, 0, 1)
    nodes = model.nodes.copy()
    nodes[0, field] = value
    with pytest.raises(ValueError, match="outside"):
        replace(model, nodes=nodes).check(data.levels, 3)


def test_on_nsl_kdd_the_error_is_scikit_learns(real):
    records = read_dataset([real("nsl-kdd/KDDTrain+_20Percent.txt")], ReadOptions()).train
    data = encode_records(records).data
    train, valid = map(data.rows, holdout(data.y, identical_groups(data.X), 0.2, 0))
    wrapper, rng, gaps = single.Wrapper(train, valid.X), np.random.default_rng(0), []
    for _ in range(10):
        columns = np.flatnonzero(rng.random(41) < 0.4)
        peer = DecisionTreeClassifier(random_state=0).fit(train.X[:, columns], train.y)
        ours = np.mean(wrapper.predict(columns) == valid.y)
        gaps.append(ours - peer.score(valid.X[:, columns], valid.y))
    assert abs(np.mean(gaps)) < 0.001


@pytest.mark.parametrize("place", [50.0, 0.3])
def test_a_rare_class_in_a_tail_or_a_narrow_band_is_not_drowned_in_a_bin(place):
    rng = np.random.default_rng(0)
    y = (np.arange(20_000) < 15).astype(np.int64)
    X = np.where(y, place + 1e-6 * rng.random(20_000), rng.normal(size=20_000))[:, None]
    predicted = single.Wrapper(Instances(X, y, 2, np.zeros(1, np.int64)), X).predict(np.arange(1))
    np.testing.assert_array_equal(predicted, y)


def test_a_forest_that_tries_every_feature_starts_with_the_best():
    X = np.random.default_rng(0).random((200, 9))
    data = Instances(X, (X[:, 4] > 0.5).astype(np.int64), 2, np.zeros(9, np.int64))
    usual, wide = (forest.fit(data, 0, 1, trees=20, features_per_split=n) for n in (0, 50))
    assert set(wide.nodes[wide.roots, 0]) == {4} < set(usual.nodes[usual.roots, 0])
