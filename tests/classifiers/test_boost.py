import sys
from dataclasses import replace

import numpy as np
import pytest

from swarmids import InputError
from swarmids.classifiers.boost import blend, single
from swarmids.classifiers.boost.growing import Boosting
from swarmids.classifiers.contract import Instances
from swarmids.classifiers.trees import forest
from swarmids.classifiers.trees.binning import learn_bins
from swarmids.tables.splits import identical_groups
from tests.classifiers.samples import mixed, numeric

BOTH = pytest.mark.parametrize("module", [single, blend])


def halves(n_classes):
    data = mixed(4000, n_classes, 0, missing=0.05, noise=0.1)
    return data.rows(np.arange(2000)), data.rows(np.arange(2000, 4000))


@pytest.mark.parametrize("n_classes", [2, 4])
def test_our_arrays_predict_what_lightgbm_does(n_classes):
    train, test = halves(n_classes)
    test.X[:50, 3:] = 99  # unseen categories
    test.X[50:100, 0] = 1e300
    bins, binned = learn_bins(train)
    booster = Boosting(binned, train.y, 3, rounds=20).booster()
    theirs = booster.predict(bins.apply(test.X).T.astype(np.float32), num_threads=1)
    ours = single.fit(train, 3, 1, rounds=20).probabilities(test.X)
    np.testing.assert_allclose(ours if n_classes > 2 else ours[:, 1], theirs, atol=1e-5)
    assert (ours.argmax(axis=1) == test.y).mean() > 0.75


def test_a_blend_is_the_mean_of_its_parts_and_the_forest_names_the_attack():
    train, test = halves(4)
    found = blend.fit(train, 0, 1, trees=20, rounds=20).probabilities(test.X)
    votes = forest.fit(train, 0, 1, trees=20).probabilities(test.X)
    bins, binned = learn_bins(train)
    booster = Boosting(binned, np.minimum(train.y, 1), 0, rounds=20).booster()
    boosted = booster.predict(bins.apply(test.X).T.astype(np.float32), num_threads=1)
    np.testing.assert_allclose(found[:, 0], (votes[:, 0] + 1 - boosted) / 2, atol=1e-5)
    np.testing.assert_allclose(found.sum(axis=1), 1)
    clear = votes[:, 1:].max(axis=1) > 0.5
    assert (found[clear, 1:].argmax(axis=1) == votes[clear, 1:].argmax(axis=1)).all()


@BOTH
def test_the_seed_decides_and_the_threads_do_not(module):
    train, test = halves(3)

    def scores(seed, jobs):
        groups = identical_groups(train.X)
        model, held = module.fit_out_of_bag(train, groups, seed, jobs, {"rounds": 10}, 300)
        return np.vstack([model.probabilities(test.X, jobs), held.probabilities[:300]])

    np.testing.assert_array_equal(scores(0, 1), scores(0, 3))
    assert not np.array_equal(scores(0, 1), scores(2**32 - 1, 1))


@BOTH
def test_held_out_scores_know_nothing_of_a_record_or_its_copies(module):
    rng = np.random.default_rng(1)
    twice = np.tile(np.arange(600), 2)
    data = replace(numeric(600, 5, 2, 0), y=rng.integers(2, size=600)).rows(twice)
    model, held = module.fit_out_of_bag(data, twice, 0, 1, {}, 200)
    assert (model.probabilities(data.X).argmax(axis=1) == data.y).mean() > 0.95
    assert (held.probabilities.argmax(axis=1) == data.y[held.rows]).mean() < 0.6
    assert 200 <= len(set(twice[held.rows][data.y[held.rows] == 0])) < 270


@BOTH
@pytest.mark.parametrize("present", [[0], [2], [0, 3], [1, 2], [0, 1, 3]])
def test_a_class_without_records_is_never_the_likeliest(module, present):
    data = numeric(300, 4, len(present), 0)
    data = replace(data, y=np.array(present)[data.y], n_classes=4)
    model = module.fit(data, 0, 1, rounds=10)
    model.check(data.levels, 4)
    assert (model.probabilities(data.X).argmax(axis=1) == data.y).mean() > 0.95


@BOTH
@pytest.mark.parametrize("y", [[0, 1], [0, 0, 0, 1], [0, 1, 1, 1, 2]])
def test_records_that_cannot_be_told_apart_get_the_shares_of_their_classes(module, y):
    y = np.array(y * 10)
    data = Instances(np.ones((len(y), 2)), y, y.max() + 1, np.zeros(2, np.int64))
    found = module.fit(data, 0, 1).probabilities(np.zeros((1, 2)))
    np.testing.assert_allclose(found[0], np.bincount(y) / len(y), atol=0.01)


@BOTH
def test_a_few_copies_of_a_record_are_learnt_beside_a_flood_of_another(module):
    y = np.repeat([0, 1], [5000, 20])
    data = Instances(y[:, None].astype(float), y, 2, np.zeros(1, np.int64))
    assert module.fit(data, 0, 1).probabilities(np.ones((1, 1)))[0, 1] > 0.7


def test_a_missing_openmp_is_named(monkeypatch, tmp_path):
    (tmp_path / "lightgbm.py").write_text("raise OSError('libgomp.so.1: no such file')")
    monkeypatch.delitem(sys.modules, "lightgbm", raising=False)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match="install libgomp1"):
        single.fit(numeric(20, 2, 2, 0), 0, 1)
