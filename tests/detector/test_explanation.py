import numpy as np
import polars as pl
import pytest

from swarmids import Detector
from swarmids.detector.explanation import Explainer
from tests.detector.networks import HOME, network


@pytest.mark.parametrize("classifier", ["forest", "tree", "nb", "svm", "knn"])
def test_each_attacks_cause_weighs_most(classifier):
    detector = Detector(optimizer="none", classifier=classifier).fit(*network(HOME, 2000, 0))
    X, kind = network(HOME, 300, 1)
    for attack, cause in {"flood": "packets", "scan": "ports", "backup-theft": "bytes"}.items():
        records = X.filter((kind == attack) & (detector.predict(X) != "normal"))
        reasons = Explainer(detector.model_).reasons(records)
        assert np.mean([first["feature"] == cause for first, _, _ in reasons]) >= 0.95


@pytest.mark.parametrize("rule", [np.all, np.any])
def test_three_causes_are_found_whether_each_is_enough_or_all_are_needed(rule):
    rng = np.random.default_rng(0)
    X = rng.random((6000, 10))
    X[:, [1, 4, 8]] += 5 * (rng.random((6000, 3)) < 0.4)
    high = X[:, [1, 4, 8]] > 2
    detector = Detector(optimizer="none", false_alarms=None).fit(X, rule(high, axis=1))
    records = pl.DataFrame(X[high.all(axis=1)][:50], detector.features_)
    assert (np.sort(Explainer(detector.model_).top_features(records)) == [1, 4, 8]).all()


def test_a_reason_gives_the_value_and_what_normal_records_have():
    rng = np.random.default_rng(0)
    service = rng.choice(["http", "dns", "irc"], 3000, p=[0.6, 0.2, 0.2])
    X = pl.DataFrame({"size": rng.integers(10, 21, 3000), "service": service})
    detector = Detector(optimizer="none", false_alarms=None).fit(X, service == "irc")
    record = pl.DataFrame({"size": [np.inf], "service": ["irc"]})
    assert Explainer(detector.model_).reasons(record) == [
        [
            {"feature": "service", "value": "irc", "usual": "http, dns"},
            {"feature": "size", "value": "inf", "usual": "10 to 20"},
        ]
    ]
