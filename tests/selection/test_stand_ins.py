import numpy as np
import pytest

from swarmids import Detector, SwarmSelector
from swarmids.selection.stand_ins import _clearly_best


def twins_among_noise():
    """Columns 0 and 1 each tell the class; the other six tell nothing."""
    rng = np.random.default_rng(0)
    y, X = rng.integers(2, size=3000), rng.random((3000, 8))
    X[:, :2] = y[:, None] * 10 + rng.integers(5, size=(3000, 2))
    return X, y


def many_hints():
    """Each of 15 columns says a little of the class, and a single tree can use few of them."""
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=3000)
    return rng.normal(size=(3000, 15)) + y[:, None], y


@pytest.mark.parametrize("classifier", ["blend", "nb"])
def test_a_feature_that_ties_with_the_best_joins_it_and_noise_does_not(classifier):
    assert Detector(classifier=classifier).fit(*twins_among_noise()).features_ == ["x0", "x1"]


def test_a_size_limit_or_a_named_optimizer_gives_the_fittest_subset_alone():
    for detector in (Detector(max_features=1), Detector(optimizer="greedy")):
        assert detector.fit(*twins_among_noise()).features_ in (["x0"], ["x1"])


@pytest.mark.parametrize(("limit", "size"), [(None, 8), (6, 6), (12, 8)])
def test_stand_ins_fill_up_to_half_of_the_features_or_the_limit(limit, size):
    X, y = many_hints()
    search = {"max_features": limit, "error_weight": 0.5, "max_evaluations": 100}
    detector = Detector(**search).fit(X, y)
    fittest = {f"x{i}" for i in SwarmSelector(**search, random_state=0).fit(X, y).get_support(True)}
    assert len(fittest) < len(detector.features_) == size
    assert set(detector.model_.card["stand_ins"]) == set(detector.features_) - fittest


def test_features_that_mislead_the_final_classifier_stay_out():
    """Column 0 tells the class. Naive Bayes would count the hint in the others many times."""
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=4000)
    X = (rng.normal(size=4000) + y)[:, None] + rng.normal(0, 0.01, (4000, 24))
    X[:, 0] = rng.normal(size=4000) + 4 * y
    assert not Detector(classifier="nb", max_evaluations=200).fit(X, y).model_.card["stand_ins"]


def test_the_first_proposal_gives_way_only_to_a_clear_gain():
    first, luck = np.random.default_rng(0).random((2, 400))
    luck += first.mean() - luck.mean() - 0.015
    assert _clearly_best([first, luck, first]) == 0
    assert _clearly_best([first, luck, first - 0.005, first - 0.01]) == 3
