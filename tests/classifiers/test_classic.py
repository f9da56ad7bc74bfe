"""C4.5, kNN, naive Bayes and the SVMs: what they must all do, and each against its twin."""

from dataclasses import fields, replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.svm import SVC, LinearSVC

from swarmids.classifiers import knn
from swarmids.classifiers.contract import Instances
from swarmids.classifiers.knn.neighbours import Neighbours
from swarmids.classifiers.parts.scaling import learn_scaler
from swarmids.classifiers.registry import fit_classifier, wrapper_class
from swarmids.classifiers.svm.gaussian import EXACT_ROWS
from swarmids.tables.encoding import LARGEST
from tests.classifiers.samples import mixed, numeric

WRAPPERS = ["c45", "knn", "nb", "svm"]
NAMES = [*WRAPPERS, "svm-rbf"]
pytestmark = pytest.mark.filterwarnings("error")


def fit(name, data, jobs=1, **settings):
    model = fit_classifier(name, data, 0, jobs, settings)
    model.check(data.levels, data.n_classes)
    return model


def predict(model, X):
    return model.probabilities(X).argmax(axis=1)


def halves(data):
    return data.rows(np.arange(0, len(data.y), 2)), data.rows(np.arange(1, len(data.y), 2))


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("n_classes", [2, 6])
def test_learns_and_gives_one_result_whatever_the_threads(name, n_classes):
    train, test = halves(mixed(6000, n_classes, seed=3, missing=0.02))
    shares = fit(name, train).probabilities(test.X)
    assert np.mean(shares.argmax(axis=1) == test.y) > (0.85 if n_classes == 2 else 0.7)
    assert shares.sum(axis=1) == pytest.approx(1)
    assert np.array_equal(shares, fit(name, train, jobs=2).probabilities(test.X, 2))


@pytest.mark.parametrize("name", ["knn", "nb", "svm", "svm-rbf"])
def test_scores_of_far_apart_classes_neither_saturate_nor_tie(name):
    data = numeric(1000, 30, 2, seed=0)
    data.X[:, 0] = data.y
    train, test = halves(data)
    scores = 1 - fit(name, train).probabilities(test.X)[:, 0]
    assert 0 < scores.min() < scores.max() < 1
    assert len(np.unique(scores)) > 0.9 * len(scores)


def awkward(kind):
    data = mixed(60, 2, seed=0)
    X, y = data.X, data.y * 2  # of four classes, two have no record
    if kind == "a class of one":
        y[0] = 3
    elif kind == "one class":
        y[:] = 2
    elif kind == "one record":
        X, y = X[:1], y[:1]
    elif kind == "constant":
        X[:] = 1
    elif kind == "all missing":
        X[:] = np.nan
    elif kind == "infinite":
        X[:4, :2] = [[LARGEST], [-LARGEST]] * 2
    return Instances(X, y, 4, data.levels)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    "kind", ["a class of one", "one class", "one record", "constant", "all missing", "infinite"]
)
def test_awkward_records_give_sound_answers(name, kind):
    train, new = awkward(kind), mixed(40, 2, seed=1, missing=0.3).X
    new[:2, :3] = [[LARGEST], [-LARGEST]]
    model = fit(name, train)
    shares = model.probabilities(new)
    assert (shares >= 0).all()
    assert shares.sum(axis=1) == pytest.approx(1)
    assert set(shares.argmax(axis=1)) <= set(train.y)
    assert model.probabilities(new[:0]).shape == (0, 4)
    if name in WRAPPERS:
        assert set(wrapper_class(name)(train, new).predict(np.array([0, 4]))) <= set(train.y)


@pytest.mark.parametrize("name", NAMES)
def test_thousands_of_categories_are_learnt(name):
    rng = np.random.default_rng(0)
    codes = np.where(rng.random(4000) < 0.9, rng.integers(20, size=4000), np.arange(4000))
    train, test = halves(Instances(codes[:, None] * 1.0, codes % 2, 2, np.array([4000])))
    assert np.mean(predict(fit(name, train), test.X) == test.y) > 0.88


@pytest.mark.parametrize("name", NAMES)
def test_a_model_with_any_array_cut_short_or_out_of_range_is_refused(name):
    data = mixed(300, 3, seed=0)
    model = fit(name, data)
    arrays = {f.name: getattr(model, f.name) for f in fields(model)}
    for field, array in arrays.items():
        if isinstance(array, np.ndarray):
            spoilt = [array[:-1], array.astype(np.float16 if array.dtype == bool else bool)]
            if array.dtype.kind == "i" and field != "branches":  # those are only compared
                spoilt += [array + 10**6, array - 10**6]
            for value in spoilt:
                with pytest.raises(ValueError, match=r"\w"):
                    replace(model, **{field: value}).check(data.levels, 3)


@pytest.mark.parametrize("name", ["knn", "nb", "svm"])
@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize("columns", [[0, 1], [0, 2, 4], [0, 1, 2, 3, 4, 5]])
def test_a_wrapper_predicts_as_the_model_of_its_columns(name, n_classes, columns):
    train, test = halves(mixed(20_000, n_classes, seed=2, missing=0.001, noise=0.05))
    predicted = wrapper_class(name)(train, test.X).predict(np.array(columns))
    expected = predict(fit(name, train.columns(columns)), test.columns(columns).X)
    assert np.mean(predicted == expected) > (0.997 if name == "svm" else 0.9999)


def test_the_svm_wrapper_solves_wide_records_as_scikit_learn_does():
    wide, text = numeric(3000, 110, 3, seed=0), mixed(3000, 3, seed=0)
    X = np.hstack([wide.X + 12 * np.random.default_rng(1).normal(size=wide.X.shape), text.X[:, 4:]])
    train, test = halves(Instances(X, wide.y, 3, np.append(wide.levels, text.levels[4:])))
    scaler = learn_scaler(train)
    expected = LinearSVC().fit(scaler.transform(train.X), train.y).predict(scaler.transform(test.X))
    assert np.array_equal(predict(fit("svm", train), test.X), expected)
    assert np.mean(wrapper_class("svm")(train, test.X).predict(np.arange(112)) == expected) > 0.995


def test_naive_bayes_is_scikit_learns_two_kinds_in_one():
    train, test = halves(mixed(8000, 4, seed=0, noise=0.3))
    scaler = learn_scaler(train)
    numbers, new = scaler.compact(train.X)[:, :3], scaler.compact(test.X)[:, :3]
    gaussian = GaussianNB().fit(numbers, train.y)
    counted = CategoricalNB(fit_prior=False).fit(train.X[:, 3:], train.y)
    joint = gaussian.predict_joint_log_proba(new) + counted.predict_joint_log_proba(test.X[:, 3:])
    shares = fit("nb", train).probabilities(test.X)
    logs = (np.cbrt(shares.max(axis=1, keepdims=True) / shares) - 1) / np.log(2)
    behind = np.interp(logs, np.arange(60), 2.0 ** np.arange(60)) - 1
    assert behind == pytest.approx(joint.max(axis=1, keepdims=True) - joint, abs=1e-6)


@pytest.mark.parametrize(("width", "is_scanned"), [(2, False), (5, False), (40, True)])
@pytest.mark.parametrize("k", [1, 5, 70])
def test_the_neighbours_are_those_of_a_naive_search(width, is_scanned, k):
    rng = np.random.default_rng(width)
    numbers, codes = rng.random((6300, width)), rng.integers(3, size=(6300, 1))
    labels = (numbers[:6000, 0] * 3 + rng.random(6000) * 0.3).astype(np.int64)
    records = np.hstack([codes, numbers]).astype(np.float32)
    index = Neighbours(records[:6000].T.copy(), np.arange(width + 1) == 0, labels, 4, k)
    expanded = np.hstack([codes == np.arange(3), numbers])
    nearest = cdist(expanded[6000:], expanded[:6000]).argsort(axis=1)[:, :k]
    votes = np.eye(4)[labels[nearest]].sum(axis=1)
    assert (index.tree is None) == is_scanned or k == 70
    assert np.array_equal(index.votes(records[6000:])[0], votes)
    assert np.array_equal(index.likeliest(records[6000:]), votes.argmax(axis=1))


def test_many_copies_of_a_record_vote_in_proportion():
    y = np.repeat([0, 1, 0], [100, 300, 400])
    data = Instances(np.repeat([0.0, 1.0], 400)[:, None], y, 2, np.array([0]))
    assert knn.fit(data, 0, 1).probabilities(data.X[:1])[0] == pytest.approx([0.25, 0.75])


def rings(rows):
    X = np.random.default_rng(0).normal(size=(rows, 3))
    return halves(Instances(X, (np.hypot(X[:, 0], X[:, 1]) > 1.2) * 1, 2, np.zeros(3, np.int64)))


def test_the_rbf_svm_is_scikit_learns_on_few_records():
    train, test = rings(1000)
    model = fit("svm-rbf", train, c=3.0, gamma=10.0)
    peer = SVC(C=3, gamma=10).fit(model.scaler.transform(train.X), train.y)
    scaled = model.scaler.transform(test.X)
    margins = np.sinh(model.scores(scaled)[:, 1])
    assert margins == pytest.approx(peer.decision_function(scaled), abs=0.01)


def test_the_rbf_svm_keeps_to_its_landmarks_on_many_records():
    train, test = rings(4 * EXACT_ROWS)
    model = fit("svm-rbf", train, landmarks=100)
    assert len(model.centres) == 100
    assert np.mean(predict(model, test.X) == test.y) > 0.985


@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize("columns", [3, 9])
def test_the_svm_gives_the_shares_of_its_matrix_product(n_classes, columns):
    data = numeric(700, columns, n_classes, 0)
    model = fit_classifier("svm", data, 0, 1, {})
    scores = model.scaler.transform(data.X) @ model.linear.T + model.bias
    fraction, exponent = np.frexp(1 + scores.max(axis=1, keepdims=True) - scores)
    odds = (1 + np.log(2) * (exponent + 2 * fraction - 2)) ** -3
    np.testing.assert_allclose(model.probabilities(data.X), odds / odds.sum(axis=1, keepdims=True))
