import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from benchmarks import j48
from swarmids import C45Classifier
from swarmids.classifiers import c45
from swarmids.classifiers.c45.rules import describe
from swarmids.classifiers.contract import Instances
from swarmids.estimators.inputs import encode_labels
from swarmids.support.errors import InputError
from swarmids.tables.encoding import encode, learn_columns, levels_of
from tests.classifiers.samples import mixed, numeric

EXAMPLES = [
    "weather.nominal", "weather.numeric", "contact-lenses", "iris", "iris.2D", "breast-cancer",
    "credit-g", "diabetes", "glass", "ionosphere", "labor", "segment-challenge", "segment-test",
    "soybean", "supermarket", "unbalanced", "vote",
]  # fmt: skip
OPTIONS = {
    "": {},
    "-U": {"prune": False},
    "-S": {"subtree_raising": False},
    "-C 0.05 -M 5": {"confidence": 0.05, "min_leaf": 5},
}
SIMULATED = [(seed, options) for seed in range(6) for options in OPTIONS]


def as_instances(table, labels):
    columns = learn_columns(table)
    classes, y = encode_labels(labels.to_numpy())
    return Instances(encode(table, columns), y, len(classes), levels_of(columns))


@pytest.fixture(scope="module")
def oracle():
    """Each case and J48's answer, from one Java process."""
    if not j48.INSTALLED:
        pytest.skip("Debian's weka package is not installed")
    samples = {name: as_instances(*j48.example(name)) for name in EXAMPLES}
    cases = {name: j48.Case(data, data.X) for name, data in samples.items()}
    for seed, options in SIMULATED:
        data = mixed(2000, 2 + seed, seed, missing=0.1 * (seed % 3), noise=0.2)
        cases[seed, options] = j48.Case(data.rows(np.arange(1500)), data.X[1500:], options)
    return dict(zip(cases, zip(cases.values(), j48.j48(cases.values()), strict=True), strict=True))


def branches(tree):
    """Each line's words, and all the numbers. J48 also lists the branches without records."""
    lines = [line for line in tree.splitlines() if re.match(r"[|x]|(always)?: ", line)]
    text = "\n".join(line.removeprefix("always") for line in lines if not line.endswith("(0.0)"))
    number = r"(?<![x\d])-?\d[\d.]*(?:e-?\d+)?"
    return re.sub(number, "#", text), [float(found) for found in re.findall(number, text)]


@pytest.mark.parametrize("name", EXAMPLES + SIMULATED, ids=str)
def test_grows_the_tree_of_j48_and_predicts_as_it_does(oracle, name):
    case, answer = oracle[name]
    model = c45.fit(case.train, 0, 1, **OPTIONS[case.options])
    model.check(case.train.levels, case.train.n_classes)
    text = describe(model, j48.coded_columns(case.train), range(case.train.n_classes))
    (words, numbers), (expected_words, expected_numbers) = branches(text), branches(answer.tree)
    assert words == expected_words
    assert numbers == pytest.approx(expected_numbers, abs=0.011)
    assert np.array_equal(model.probabilities(case.test).argmax(axis=1), answer.predicted)


def test_agrees_with_j48_on_the_official_nsl_kdd_test_file(real):
    if not j48.INSTALLED:
        pytest.skip("Debian's weka package is not installed")
    files = real("nsl-kdd/KDDTrain+_20Percent.txt"), real("nsl-kdd/KDDTest+.txt")
    train, test = (pl.read_csv(file, has_header=False, infer_schema_length=None) for file in files)
    both = pl.concat([train, test])
    data = as_instances(both[:, :41], both[:, 41] == "normal")
    case = j48.Case(data.rows(np.arange(len(train))), data.X[len(train) :])
    predicted = c45.fit(case.train, 0, 1).probabilities(case.test).argmax(axis=1)
    assert np.array_equal(predicted, j48.j48([case])[0].predicted)


def test_prints_rules_in_the_names_of_the_table():
    table = pl.DataFrame(
        {"service": ["http"] * 4 + ["ssh\x1b"] * 6, "logins": [0, 9, 0, 9, 1, 1, 1, 7, 8, 9]}
    )
    tree = C45Classifier()
    assert str(tree) == "C45Classifier()"
    assert str(tree.fit(table, ["normal"] * 7 + ["guess"] * 3)).splitlines() == [
        "service = http: normal (4.0)",
        r"service = ssh\x1b",
        "|   logins <= 1: normal (3.0)",
        "|   logins > 1: guess (3.0)",
    ]
    assert tree.fit(table, ["normal"] * 9 + ["guess"]).rules() == "always: normal (10.0/1.0)"


def test_a_tree_may_be_deeper_than_the_recursion_limit():
    positions = np.arange(33_000)
    X, y = positions[:, None], positions // 30 % 2
    tree = C45Classifier().fit(X, y)
    assert max(line.count("|") for line in tree.rules().splitlines()) > 1000
    assert np.array_equal(tree.predict(X), y)
    assert tree.predict_proba([[np.nan]])[0] == pytest.approx([0.5, 0.5], abs=0.01)


def test_tiny_numbers_split_as_large_ones_do():
    data = numeric(500, 4, 3, seed=0)
    tiny = replace(data, X=data.X * 2.0**-40)
    model, twin = c45.fit(data, 0, 1), c45.fit(tiny, 0, 1)
    assert len(twin.features) > 1
    assert np.array_equal(model.features, twin.features)


def test_a_large_pure_leaf_is_surer_than_a_small_one():
    X = np.repeat([0.0, 1.0, 2.0], [500, 100, 30])[:, None]
    sure = C45Classifier().fit(X, X[:, 0] == 1).predict_proba([[0], [2]])[:, 0]
    assert 1 > sure[0] > sure[1] > 0.5


def test_the_wrapper_grows_the_tree_of_just_its_columns():
    data, columns = mixed(1200, 3, seed=1, missing=0.05), np.array([1, 2, 4])
    wrapper = c45.Wrapper(data.rows(np.arange(900)), data.X[900:])
    alone = data.columns(columns)
    expected = c45.fit(alone.rows(np.arange(900)), 0, 1).probabilities(alone.X[900:])
    assert np.array_equal(wrapper.predict(columns), expected.argmax(axis=1))


@pytest.mark.parametrize("settings", [{"confidence": 0}, {"confidence": 0.6}, {"min_leaf": 0}])
def test_refuses_settings_out_of_range(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        C45Classifier(**settings).fit([[0], [1]], [0, 1])


def test_refuses_a_tree_whose_walk_would_not_end():
    data = mixed(300, 2, seed=0)
    model = c45.fit(data, 0, 1)
    looped = replace(model, features=model.features[::-1], children=model.children[::-1])
    with pytest.raises(ValueError, match="outside"):
        looped.check(data.levels, 2)


@parametrize_with_checks([C45Classifier()])
def test_passes_the_checks_of_scikit_learn(estimator, check):
    check(estimator)
