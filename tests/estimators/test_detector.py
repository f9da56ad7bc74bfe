import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from swarmids import Detector, InputError
from swarmids.classifiers.registry import CLASSIFIERS
from swarmids.estimators.inputs import as_table


def traffic(seed, rows=3000, classes=("scan",)):
    rng = np.random.default_rng(seed)
    X = pl.DataFrame(
        {
            "noise": rng.random(rows),
            "bytes": rng.lognormal(size=rows),
            "service": rng.choice(["http", "dns", "ssh"], rows),
            "hum": rng.random(rows),
        }
    )
    attack = np.log(X["bytes"].to_numpy()) + rng.normal(0, 0.3, rows) > 0.5
    kind = np.array(classes)[(X["service"] == "ssh").to_numpy() * (len(classes) - 1)]
    return X, np.where(attack, kind, "normal")


# As with scikit-learn's own forests, the bootstrap depends on the order of the records.
ORDERED = {
    f"check_sample_weight_equivalence_on_{kind}_data": "it shuffles the weighted records"
    for kind in ("dense", "sparse")
}


@parametrize_with_checks(
    [Detector(max_evaluations=12, classifier_settings={"trees": 15})],
    expected_failed_checks=lambda estimator: ORDERED,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("rate", [0.01, 0.1])
def test_false_alarms_on_new_records_are_near_the_budget(rate):
    detector = Detector(normal="normal", false_alarms=rate, optimizer="none").fit(*traffic(0, 8000))
    X, y = traffic(1, 20_000)
    assert 0.3 * rate < np.mean(detector.predict(X)[y == "normal"] != "normal") < 1.2 * rate


@pytest.mark.parametrize("classes", [("attack",), ("scan",), ("dos", "probe")])
@pytest.mark.parametrize("rate", [0.05, None])
def test_the_decision_function_agrees_with_predict(classes, rate):
    detector = Detector(false_alarms=rate).fit(*traffic(0, classes=classes))
    X, _ = traffic(1)
    decision, predicted = detector.decision_function(X), detector.predict(X)
    assert set(predicted) == {"normal", *classes}
    if len(classes) == 1:
        np.testing.assert_array_equal(decision > 0, predicted == detector.classes_[1])
        margin = detector.attack_score(X) - (detector.threshold_ or 0.5)
        np.testing.assert_allclose(
            decision, margin * (1 if classes[0] > "normal" else -1), atol=1e-6
        )
    else:
        np.testing.assert_array_equal(detector.classes_[decision.argmax(axis=1)], predicted)


@pytest.mark.parametrize("classifier", CLASSIFIERS)
@pytest.mark.parametrize("classes", [("scan",), ("dos", "probe")])
def test_every_classifier_detects_under_the_threshold_and_reloads_the_same(
    classifier, classes, tmp_path
):
    detector = Detector(classifier=classifier, optimizer="none", false_alarms=0.05)
    detector.fit(*traffic(0, 2000, classes)).save(tmp_path / "model")
    X, y = traffic(1, classes=classes)
    loaded = Detector.load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.decision_function(X), detector.decision_function(X))
    flagged = loaded.predict(X) != "normal"
    assert loaded.threshold_ is not None
    assert flagged[y == "normal"].mean() < 0.1
    assert flagged[y != "normal"].mean() > 0.4


def test_a_frame_needs_only_the_chosen_columns_in_any_order():
    X, y = traffic(0, classes=("dos", "probe"))
    detector = Detector(max_features=2).fit(X, y)
    assert detector.features_ == ["bytes", "service"]
    narrow = pd.DataFrame({"service": X["service"].to_list(), "bytes": X["bytes"].to_numpy()})
    np.testing.assert_array_equal(detector.predict(narrow), detector.predict(X))
    assert detector.predict(pl.DataFrame({"service": ["new"], "bytes": [0.01]})) == ["normal"]
    with pytest.raises(InputError, match="lacks: bytes"):
        detector.predict(X.drop("bytes"))


def test_integer_labels_and_arrays_survive_saving(tmp_path):
    X, y = traffic(0)
    X, y = X.drop("service").to_numpy(), np.where(y == "normal", 7, 3)
    detector = Detector(normal=7).fit(X, y).save(tmp_path / "model")
    predicted = Detector.load(tmp_path / "model").predict(X)
    np.testing.assert_array_equal(predicted, detector.predict(X))
    assert np.mean(predicted == y) > 0.85


def test_few_normal_records_fall_back_to_the_likeliest_class_aloud(caplog):
    assert Detector().fit(*traffic(0, 100)).threshold_ is None
    assert "takes the likeliest class" in caplog.text


def test_an_unknown_normal_class_is_refused_with_the_classes():
    with pytest.raises(InputError, match="normal, scan"):
        Detector(normal="benign").fit(*traffic(0, 100))


def test_a_category_is_known_in_any_spelling_and_whatever_else_its_batch_holds():
    service = np.resize(["80", "http", "22"], 300)
    X = pd.DataFrame({"Service": service, "noise": np.random.default_rng(0).random(300)})
    y = (service != "22").astype(int)
    detector = Detector(optimizer="none").fit(X, y)
    for values, expected in (([80, 22], [1, 0]), (["80", "22"], [1, 0]), ([" HTTP", "22"], [1, 0])):
        batch = pd.DataFrame({" service": values, "noise": 0.5})
        assert detector.predict(batch).tolist() == expected
    on_arrays = Detector(optimizer="none").fit(X.to_numpy(), y)
    assert on_arrays.predict(X.to_numpy()[[0, 2]]).tolist() == [1, 0]


def test_pandas_and_polars_columns_are_of_the_same_kinds():
    columns = {
        "digits": ["6", "17"] * 5,
        "flag": [True, None, False, True, False] * 2,
        "span": np.arange(10).astype("timedelta64[ms]"),
    }
    kinds = [as_table(frame(columns)) for frame in (pd.DataFrame, pl.DataFrame)]
    assert kinds[0].equals(kinds[1])
    assert kinds[0].row(2) == ("6", 0.0, 0.002)


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_an_unseen_category_in_an_idle_column_leaves_the_rates_alone(classifier):
    detector = Detector(classifier=classifier, optimizer="none", false_alarms=0.05)
    detector.fit(*traffic(0, 2000))
    X, y = traffic(1)
    usual, new = (detector.predict(Z) == "scan" for Z in (X, X.with_columns(service=pl.lit("new"))))
    for rows in (y == "normal", y == "scan"):
        assert new[rows].mean() == pytest.approx(usual[rows].mean(), abs=0.1)


def test_pandas_missing_value_in_an_array_is_missing():
    X = np.array([[1.5, "a"], [pd.NA, pd.NA], [2.5, "b"], [None, "b"]] * 5, dtype=object)
    detector = Detector(optimizer="none", false_alarms=None).fit(X, [0, 1, 0, 1] * 5)
    assert [column.categories for column in detector.columns_] == [None, ("a", "b")]


def test_a_lazy_frame_and_a_repeated_column_name_are_refused():
    X, y = traffic(0, 50)
    twice = pd.DataFrame(np.ones((50, 2)), columns=["a", "a"])
    for table, cause in [(X.lazy(), "collect"), (twice, "one name")]:
        with pytest.raises(InputError, match=cause):
            Detector().fit(table, y)
