"""What ANFIS, the prototypes and the RBF network must all do, and the parts that they share."""

import os

import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.linear_model import Ridge
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_info, threadpool_limits

from swarmids import (
    AnfisClassifier,
    Detector,
    InputError,
    PrototypeClassifier,
    RbfNetworkClassifier,
)
from swarmids.classifiers import rbf_network
from swarmids.classifiers.contract import Instances
from swarmids.classifiers.parts.centres import c_means, squared_distances
from swarmids.classifiers.parts.scaling import learn_scaler
from swarmids.classifiers.parts.weighted import priority_sample, weighted_sample
from swarmids.support.blas import one_blas_thread
from tests.classifiers import test_classic as classic
from tests.classifiers.samples import mixed, numeric

every_classifier = pytest.mark.parametrize("name", ["anfis", "prototype", "rbf-network"])


@parametrize_with_checks(
    [AnfisClassifier(evaluations=40), PrototypeClassifier(evaluations=40), RbfNetworkClassifier()]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@every_classifier
@pytest.mark.filterwarnings("error")
def test_keeps_the_promises_of_the_classic_classifiers(name):
    for n_classes in (2, 6):
        classic.test_learns_and_gives_one_result_whatever_the_threads(name, n_classes)
    for kind in (
        "a class of one",
        "one class",
        "one record",
        "constant",
        "all missing",
        "infinite",
    ):
        classic.test_awkward_records_give_sound_answers(name, kind)
    classic.test_scores_of_far_apart_classes_neither_saturate_nor_tie(name)
    classic.test_thousands_of_categories_are_learnt(name)
    classic.test_a_model_with_any_array_cut_short_or_out_of_range_is_refused(name)


@every_classifier
def test_a_score_depends_neither_on_the_batch_nor_on_the_threads_of_blas(name):
    instances = numeric(3000, 25, 3, seed=0)
    with threadpool_limits(1):
        whole = classic.fit(name, instances, evaluations=50).probabilities(instances.X)
    with threadpool_limits(2):
        model = classic.fit(name, instances, evaluations=50)
    for rows in (slice(0, 1), slice(7, 10), slice(5, None)):
        assert np.array_equal(model.probabilities(instances.X[rows]), whole[rows])


@every_classifier
@pytest.mark.parametrize("optimizer", ["gwo", "islands:ga,bat"])
def test_takes_any_optimizer_with_its_settings(name, optimizer):
    instances = mixed(300, 3, seed=0, noise=0.1)
    settings = {"optimizer": optimizer, "evaluations": 400}
    few, many = (
        classic.fit(name, instances, **settings, optimizer_settings={"population": agents})
        for agents in (6, 10)
    )
    assert np.mean(classic.predict(few, instances.X) == instances.y) > 0.8
    assert not np.array_equal(few.probabilities(instances.X), many.probabilities(instances.X))


@every_classifier
@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"optimizer": "psoo"}, "Did you mean pso"),
        ({"optimizer": "aco"}, "only searches subsets"),
        ({"optimizer": "pso", "optimizer_settings": {"bees": 3}}, "Unknown pso setting 'bees'"),
        ({"optimizer": "pso", "optimizer_settings": 30}, "must map names to values"),
        ({"evaluations": 0}, "evaluations must be"),
        ({"scaling": "z"}, "Unknown scaling"),
    ],
)
def test_a_bad_setting_is_named(name, settings, message):
    with pytest.raises(InputError, match=message):
        classic.fit(name, numeric(20, 2, 2, seed=0), **settings)


@pytest.mark.parametrize("kind", [AnfisClassifier, PrototypeClassifier, RbfNetworkClassifier])
def test_an_unseen_category_leaves_the_verdict_to_the_other_columns(kind):
    X = pl.DataFrame({"size": np.r_[0:40, 1000:1040], "service": ["http", "dns"] * 40})
    fitted = kind().fit(X, ["normal"] * 40 + ["flood"] * 40)
    new = pl.DataFrame({"size": [20, 1020], "service": ["gopher", None]})
    assert fitted.predict(new).tolist() == ["normal", "flood"]


@every_classifier
def test_a_saved_model_detects_without_scikit_learn_or_the_search(name, swarmids, tmp_path):
    instances = numeric(400, 3, 2, seed=1)
    data, model = tmp_path / "records.csv", tmp_path / "model.swarmids"
    labels = np.array(["normal", "attack"])[instances.y]
    pl.DataFrame(instances.X).with_columns(label=labels).write_csv(data)
    Detector(classifier=name, optimizer="none").fit(pl.DataFrame(instances.X), labels).save(model)
    done = swarmids("detect", model, data, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert "swarmids.classifiers.parts.scored" in done.stderr
    assert "sklearn" not in done.stderr
    assert "swarmids.search.continuous" not in done.stderr


def test_the_networks_weights_are_ridge_regressions():
    instances = numeric(300, 4, 3, seed=0)
    model = classic.fit("rbf-network", instances, units=5)
    squares = cdist(model.scaler.transform(instances.X), model.centres, "sqeuclidean")
    design = np.c_[np.exp(-squares / model.squared_width), np.ones(300)]
    peer = Ridge(rbf_network.START[1], fit_intercept=False).fit(
        design, np.eye(3)[instances.y] - 1 / 3
    )
    assert model.scores(model.scaler.transform(instances.X)) == pytest.approx(
        peer.predict(design), abs=1e-6
    )


def test_a_swarm_narrows_the_networks_units_to_fit_stripes():
    X = np.random.default_rng(0).random((1200, 1))
    train, test = classic.halves(
        Instances(X, (X[:, 0] * 12).astype(np.int64) % 2, 2, np.array([0]))
    )
    plain, tuned = (
        np.mean(classic.predict(classic.fit("rbf-network", train, optimizer=o), test.X) == test.y)
        for o in ("none", "pso")
    )
    assert tuned > max(0.9, plain + 0.05)


def test_distances_are_scipys():
    X, centres = np.random.default_rng(0).random((2, 37, 11))
    assert squared_distances(X, centres) == pytest.approx(cdist(X, centres, "sqeuclidean"))


def test_k_means_finds_scikit_learns_weighted_centres():
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(300, 2)) + np.repeat([0, 50, 100], 100)[:, None], rng.random(300)
    peer = KMeans(3, random_state=0).fit(X, sample_weight=weights).cluster_centers_
    assert np.sort(c_means(X, weights, 3, rng)[0], 0) == pytest.approx(np.sort(peer, 0))


def test_fuzzy_c_means_ends_at_a_fixed_point_of_bezdeks_equations():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 2)) + np.repeat([0, 4], 100)[:, None]
    centres, _ = c_means(X, np.ones(200), 2, rng, fuzzifier=2)
    distances = cdist(centres, X)
    pulls = (1 / ((distances[:, None] / distances) ** 2).sum(axis=1)) ** 2
    assert centres == pytest.approx(pulls @ X / pulls.sum(axis=1)[:, None], abs=1e-4)


def test_a_drawn_sum_is_unbiased():
    rng = np.random.default_rng(0)
    values = rng.exponential(size=500)
    draws = (priority_sample(values + 1, 50, rng) for _ in range(400))
    sums = [values[kept] @ factors for kept, factors in draws]
    assert np.mean(sums) == pytest.approx(values.sum(), rel=0.02)


def test_condensing_merges_copies_and_keeps_a_rare_class_whole():
    X = np.r_[np.zeros(5000), np.arange(1, 5011)][:, None]
    instances = Instances(X, np.repeat([0, 1, 2], [5000, 5000, 10]), 3, np.array([0]))
    data = weighted_sample(instances, learn_scaler(instances), 500, np.random.default_rng(0))
    assert np.bincount(data.y).tolist() == [1, 489, 10]
    assert np.bincount(data.y, data.weights) == pytest.approx([5000, 5000, 10], rel=0.15)


def test_the_limit_on_blas_lasts_until_its_last_user_leaves():
    def threads():
        return {found["num_threads"] for found in threadpool_info() if found["user_api"] == "blas"}

    first, second = one_blas_thread(), one_blas_thread()
    with threadpool_limits(2):
        first.__enter__()
        with second:
            first.__exit__(None, None, None)
            assert threads() == {1}
        assert threads() == {2}
