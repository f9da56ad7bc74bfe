"""Costs, a fitness, weights, sparse input, regression, encoders and `SubsetProblem`."""

import pickle
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, cross_val_predict, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from swarmids import Detector, GreyWolves, InputError, SubsetProblem, SwarmSelector, pareto_chart
from swarmids.estimators.weights import read_weights
from swarmids.support.code_digests import live_digest

X, y = make_classification(300, 8, n_informative=3, n_redundant=1, shuffle=False, random_state=0)
CV = KFold(3, shuffle=True, random_state=0)


def two_kinds(rows=600):
    """Column 0 gives the class of most records, and column 1 that of the others."""
    rng = np.random.default_rng(0)
    table, few = (
        rng.integers(2, size=(rows, 2)) + rng.random((rows, 2)) / 9,
        np.arange(rows) % 5 < 1,
    )
    return table, np.where(few, table[:, 1], table[:, 0]) > 0.5, few


@pytest.mark.parametrize(
    "options", [{}, {"force": [7], "together": [[0, 1]]}, {"feature_costs": {"x2": 9}, "cv": 2}]
)
def test_the_problem_gives_the_selectors_fitness(options):
    found = SwarmSelector(max_evaluations=40, **options).fit(X, y)
    problem = SubsetProblem(X, y, **options)
    assert np.array_equal(problem(found.subsets_), found.fitnesses_)
    assert np.array_equal(problem.error(found.subsets_ * 0.6), found.errors_)
    assert pickle.loads(pickle.dumps(problem))(found.support_.tolist()) == found.fitness_


def test_the_problem_leads_back_within_its_limits():
    problem = SubsetProblem(X, y, max_features=2)
    empty, one, two, three, four = problem(np.arange(8) < np.arange(5)[:, None])
    assert max(one, two) < 1 == empty == three < four
    assert SubsetProblem(X, y, force=[2]).support(np.eye(8)[0]).nonzero()[0].tolist() == [0, 2]
    with pytest.raises(InputError, match="Unknown SubsetProblem parameter"):
        SubsetProblem(X, y, optimizer="gwo")


@pytest.mark.parametrize("dear", [0, 1])
def test_of_two_equal_features_the_cheaper_wins(dear):
    table = np.column_stack([X[:, 0], X[:, 0], X[:, 5]])
    found = SwarmSelector(feature_costs={f"x{dear}": 8}).fit(table, X[:, 0] > 0)
    assert found.get_support(indices=True).tolist() == [1 - dear]
    costs = found.subsets_ @ np.where(np.arange(3) == dear, 8, 1)
    assert found.fitnesses_ == pytest.approx(0.99 * found.errors_ + 0.01 * costs / 10)


def test_an_own_fitness_hears_each_classs_recall():
    def missed(subset, scores):
        assert scores.size == scores.cost == subset.sum() == 8 * scores.share
        return 1 - scores.recall["b"]

    labels = np.array(["a", "b"])[y]
    found = SwarmSelector(GaussianNB(), fitness=missed, cv=CV, max_evaluations=9).fit(X, labels)
    predicted = cross_val_predict(GaussianNB(), X[:, found.support_], labels, cv=CV)
    assert found.fitness_ == pytest.approx(np.mean(predicted[y == 1] != "b"))


@pytest.mark.parametrize("costs", [None, [5, 1, 3, 0.5, 1, 1, 2, 0]])
def test_nsga2_finds_the_front_that_enumeration_finds(costs, tmp_path):
    every = SwarmSelector(max_evaluations=999, feature_costs=costs).fit(X, y)
    points = set(zip(every.subsets_ @ (costs or np.ones(8)), every.errors_, strict=True))
    best = [p for p in points if not any(q != p and q[0] <= p[0] and q[1] <= p[1] for q in points)]
    front = SwarmSelector(optimizer="nsga2", max_evaluations=160, feature_costs=costs).fit(X, y)
    for found in (every, front):
        assert [(item.cost, item.error) for item in found.pareto_front_] == sorted(best)
    svg = pareto_chart(front.pareto_front_, tmp_path / "front.svg")
    assert svg == (tmp_path / "front.svg").read_text() and ("Cost of" in svg) == bool(costs)
    for name in ("front.pdf", "front.csv"):
        pareto_chart({"nsga2": front.pareto_front_}, tmp_path / name)
    assert (tmp_path / "front.pdf").read_bytes().startswith(b"%PDF")
    points = [f"nsga2,{item.cost},{item.error}" for item in front.pareto_front_]
    assert (tmp_path / "front.csv").read_text().splitlines() == ["method,cost,error", *points]
    with pytest.raises(InputError, match="pareto_front_"):
        pareto_chart(front)


def test_a_checkpoint_is_refused_once_the_users_code_or_its_values_change(tmp_path):
    def written(text, **variables):
        exec(text, variables)
        return variables["fitness"]

    usual = "def part(s): return s.error\ndef fitness(m, s): return part(s) + W['size'] * s.size"
    search = SwarmSelector(max_evaluations=9, checkpoint=tmp_path / "saved")
    for _ in range(2):
        search.set_params(fitness=written(usual, W={"size": 0.1})).fit(X, y)
    for change in (
        {"fitness": written(usual, W={"size": 0.2})},
        {"fitness": written(usual.replace("s.error", "2 * s.error"), W={"size": 0.1})},
        {"feature_costs": {"x0": 2}},
        {"optimizer": GreyWolves()},
    ):
        with pytest.raises(InputError, match="other code of yours"):
            clone(search).set_params(**change).fit(X, y)
    with pytest.raises(InputError, match="other data"):
        search.fit(X, y, sample_weight=1.0 + y)


def test_a_digest_sees_closures_and_the_middle_of_arrays():
    def closed(value):
        return lambda: value

    values = [1, 2, np.zeros(5000), np.arange(5000) == 2500, Ridge(1), Ridge(2)]
    assert len({live_digest(closed(value)) for value in [*values, *values]}) == len(values)


@pytest.mark.parametrize("weight", [20, 20.5, 1e9])
@pytest.mark.parametrize("estimator", ["tree", "nb", make_pipeline(LogisticRegression())])
def test_weights_decide_whose_feature_is_chosen(estimator, weight):
    table, labels, few = two_kinds()
    search = SwarmSelector(estimator, n_features=1)
    assert search.fit(table, labels).support_[0]
    assert search.fit(table, labels, sample_weight=np.where(few, weight, 1)).support_[1]


def test_a_classifier_and_a_scorer_get_the_exact_weights():
    weights = np.random.default_rng(0).random(300)
    search = SwarmSelector(GaussianNB(), cv=CV, scoring="accuracy", force=range(8))
    scores = [
        GaussianNB().fit(X[a], y[a], weights[a]).score(X[b], y[b], weights[b])
        for a, b in CV.split(X)
    ]
    assert search.fit(X, y, sample_weight=weights).errors_ == pytest.approx(1 - np.mean(scores))


@pytest.mark.parametrize("weights", [(1, 20), (0.001, 0.03), (0, 1)])
def test_a_detector_follows_the_heavy_records(weights):
    table, few = np.random.default_rng(0).integers(6, size=(2000, 2)), np.arange(2000) % 5 < 1
    labels = np.where(few, table[:, 1], table[:, 0]) > 2
    detector = Detector(max_evaluations=3, false_alarms=None)
    assert np.array_equal(detector.fit(table, labels).predict(table), table[:, 0] > 2)
    for optimizer in ("none", "auto"):
        detector.set_params(optimizer=optimizer).fit(table, labels, np.array(weights)[few * 1])
        assert np.mean(detector.predict(table) == (table[:, 1] > 2)) > 0.9


def test_the_false_alarm_rate_is_that_of_the_weights():
    rng = np.random.default_rng(0)
    kinds = rng.integers(3, size=(2, 4000))  # normal, a noisier kind of normal, and attacks
    old, new = (kinds + rng.normal(0, 0.5, kinds.shape))[..., None]
    weights = np.array([0.1, 2.5, 1])[kinds]
    detector = Detector(optimizer="none", classifier="nb", false_alarms=0.1)
    flagged = detector.fit(old, kinds[0] == 2, weights[0]).predict(new)
    assert np.average(flagged, weights=weights[1] * (kinds[1] < 2)) == pytest.approx(0.1, abs=0.04)


def test_copies_stay_bounded():
    weights = np.random.default_rng(0).pareto(0.5, 200_000)
    assert read_weights(weights, len(weights)).copies.sum() <= 5 * len(weights)


@pytest.mark.parametrize("estimator", ["tree", LogisticRegression()])
@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.coo_array])
def test_sparse_input_gives_the_dense_result_and_stays_sparse(estimator, kind):
    dense, search = X * (X > 0), SwarmSelector(estimator, max_evaluations=16, cv=2)
    expected, found = clone(search).fit_transform(dense, y), search.fit_transform(kind(dense), y)
    assert sparse.issparse(found) and np.array_equal(found.toarray(), expected)
    with pytest.raises(InputError, match="past the limit"):
        search.fit(sparse.eye(10**5), np.arange(10**5) % 2)


@pytest.mark.parametrize("cv", [None, 3])
def test_a_regressor_selects_for_a_number(cv):
    target = 3 * X[:, 5] - X[:, 7] + np.random.default_rng(0).normal(0, 0.1, 300)
    found = SwarmSelector(Ridge(), cv=cv, max_evaluations=32).fit(X, target)
    assert found.get_support(indices=True).tolist() == [5, 7]
    error = 1 - cross_val_score(Ridge(), X[:, [5, 7]], target, cv=3).mean()
    assert found.best_by_size_[2].error == pytest.approx(error, rel=1e-9 if cv else 0.2)


@pytest.mark.parametrize("cols", [["service", "flag"], None])
def test_a_third_party_encoder_may_name_its_columns(cols):
    encoders = pytest.importorskip("category_encoders")
    rng = np.random.default_rng(0)
    text = {"service": rng.choice(list("abc"), 300), "flag": rng.choice(list("xy"), 300)}
    table = pd.DataFrame(text | {"bytes": X[:, 5]})
    pipeline = make_pipeline(encoders.TargetEncoder(cols=cols), LogisticRegression())
    found = SwarmSelector(pipeline, cv=2).fit(table, table["service"] == "b")
    assert len(found.subsets_) == 7 and found.get_feature_names_out().tolist() == ["service"]
    assert pipeline[0].cols == cols


@pytest.mark.parametrize(
    "options",
    [
        {"optimizer": "theirs:Hawk"},
        {"optimizer": "relay:theirs:Hawk,gwo"},
        {"fitness": "theirs:fitness"},
        {"wrapper": "theirs:GaussianNB"},
        {"classifier": "prototype", "classifier_settings": {"optimizer": "theirs:Hawk"}},
    ],
)
def test_a_model_file_never_chooses_code_to_import(options, tmp_path, monkeypatch):
    (tmp_path / "theirs.py").write_text(
        "from swarmids import GreyWolves as Hawk\nfrom sklearn.naive_bayes import GaussianNB\n"
        "def fitness(subset, scores): return scores.error"
    )
    monkeypatch.syspath_prepend(tmp_path)
    trained = Detector(max_evaluations=4, **{"classifier": "nb"} | options).fit(X, y)
    trained.save(tmp_path / "model")
    del sys.modules["theirs"]
    loaded = Detector.load(tmp_path / "model")
    assert np.array_equal(loaded.predict(X), trained.predict(X))
    with pytest.raises(InputError, match="never chooses code"):
        loaded.fit(X, y)
    assert "theirs" not in sys.modules


def test_a_detector_saves_an_instances_name_and_settings(tmp_path):
    detector = Detector(optimizer=GreyWolves(spread=1.5), max_evaluations=4, classifier="nb")
    detector.fit(X, y).save(tmp_path / "model")
    loaded = Detector.load(tmp_path / "model")
    assert "GreyWolves" in loaded.optimizer and loaded.optimizer_settings["spread"] == 1.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"feature_costs": [1, 2]}, "list all 8"),
        ({"feature_costs": {"x9": 1}}, "Unknown feature"),
        ({"feature_costs": {"x1": -1}}, "cost must be"),
        ({"feature_costs": [0] * 8}, "all 0"),
        ({"fitness": lambda error: error}, r"of \(subset, scores\)"),
        ({"fitness": lambda subset, scores: None}, "must return a number"),
        ({"estimator": "sklearn.linear_model:Ridge"}, "not a scikit-learn classifier"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(InputError, match=message):
        SwarmSelector(**options).fit(X, y)
