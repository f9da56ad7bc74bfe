from itertools import combinations

import numpy as np
import pytest
from sklearn import metrics

from swarmids.metrics.confusion import confusion
from swarmids.metrics.curves import average_precision, roc
from swarmids.metrics.rates import class_rates, kdd_cost, rates
from swarmids.metrics.stability import nogueira


@pytest.mark.parametrize("n_classes", [2, 5])
def test_rates_agree_with_scikit_learn(n_classes):
    rng = np.random.default_rng(0)
    actual = rng.integers(n_classes, size=500)
    predicted = np.where(rng.random(500) < 0.6, actual, rng.integers(n_classes, size=500))
    detection = metrics.recall_score(actual > 0, predicted > 0)
    specificity = metrics.recall_score(actual == 0, predicted == 0)
    assert rates(confusion(actual, predicted, n_classes)) == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(actual, predicted),
            "detection_rate": detection,
            "false_alarm_rate": 1 - specificity,
            "specificity": specificity,
            "precision": metrics.precision_score(actual > 0, predicted > 0),
            "f1": metrics.f1_score(actual > 0, predicted > 0),
            "g_mean": (detection * specificity) ** 0.5,
            "kappa": metrics.cohen_kappa_score(actual, predicted),
            "mcc": metrics.matthews_corrcoef(actual, predicted),
            "macro_f1": metrics.f1_score(actual, predicted, average="macro"),
            "balanced_accuracy": metrics.balanced_accuracy_score(actual, predicted),
        }
    )


def test_normal_records_alone_have_no_detection_rate():
    result = rates(np.array([[9, 1], [0, 0]]))
    assert (result["false_alarm_rate"], result["detection_rate"], result["mcc"]) == (
        0.1,
        None,
        None,
    )


def test_kdd_cost_follows_the_class_names():
    missed_r2l_and_u2r = np.array([[8, 0, 0], [1, 0, 0], [1, 0, 0]])
    assert kdd_cost(missed_r2l_and_u2r, ["normal", "r2l", "u2r"]) == pytest.approx(0.7)
    assert kdd_cost(np.eye(2), ["normal", "attack"]) is None


def test_roc_agrees_with_scikit_learn_on_tied_scores():
    rng = np.random.default_rng(0)
    attack, score = rng.random(200) < 0.4, rng.integers(10, size=200) / 10
    expected = metrics.roc_curve(attack, score, drop_intermediate=False)[:2]
    np.testing.assert_allclose(roc(attack, score), expected)


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
def test_weighted_figures_of_classes_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    # Class 0 is never answered, 3 never occurs, and 4 is on neither side.
    actual, predicted = rng.integers(3, size=200), rng.integers(1, 4, size=200)
    weights = {"sample_weight": rng.uniform(1, 30, 200)}
    table = confusion(actual, predicted, 5, weights["sample_weight"])
    expected = metrics.precision_recall_fscore_support(
        actual, predicted, labels=range(5), zero_division=np.nan, **weights
    )
    for key, values in zip(("precision", "recall", "f1"), expected, strict=False):
        ours = np.array([own[key] for own in class_rates(table)], dtype=float)
        assert ours == pytest.approx(values, nan_ok=True)
    assert [rates(table)[key] for key in ("macro_f1", "balanced_accuracy")] == pytest.approx(
        [
            metrics.f1_score(actual, predicted, average="macro", **weights),
            metrics.balanced_accuracy_score(actual, predicted, **weights),
        ]
    )


def test_average_precision_agrees_with_scikit_learn_on_tied_and_weighted_scores():
    rng = np.random.default_rng(0)
    attack, weights = rng.random(200) < 0.2, rng.uniform(1, 30, 200)
    score = rng.integers(10, size=200) + 3 * attack
    for given in (None, weights):
        expected = metrics.average_precision_score(attack, score, sample_weight=given)
        assert average_precision(attack, score, given) == pytest.approx(expected)
    assert average_precision(attack & False, score) is None


def test_nogueiras_index_of_equal_sizes_is_kunchevas():
    masks = np.random.default_rng(0).permuted(np.tile(np.arange(10) < 4, (6, 1)), axis=1)
    kuncheva = [((a & b).sum() * 10 - 4 * 4) / (4 * (10 - 4)) for a, b in combinations(masks, 2)]
    assert nogueira(masks) == pytest.approx(np.mean(kuncheva))


def test_nogueiras_index_by_hand():
    # One feature of four varies, with a variance of 1/2, and 3/8 of all are chosen.
    masks = np.array([[1, 1, 0, 0], [1, 0, 0, 0]], dtype=bool)
    assert nogueira(masks) == pytest.approx(1 - (1 / 8) / (3 / 8 * 5 / 8))
    assert nogueira(masks[[0, 0]]) == 1
    assert nogueira(masks[:1]) is None and nogueira(masks | True) is None
