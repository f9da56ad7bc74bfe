import json
import re

import numpy as np
import polars as pl
import pytest

from swarmids import AnfisClassifier, InputError
from swarmids.classifiers import anfis
from swarmids.classifiers.anfis import consequents
from swarmids.classifiers.anfis.model import FIRING_RULES, MIN_STRENGTH, fire, rule_outputs
from swarmids.classifiers.contract import Instances
from swarmids.classifiers.parts.least_squares import ridge_solution, squared_hinge
from swarmids.classifiers.parts.weighted import Weighted
from swarmids.classifiers.registry import fit_classifier
from tests.classifiers.samples import mixed, numeric


def naive_strengths(X, centres, widths):
    logs = -np.log1p(((X[:, None] - centres) / widths) ** 2).sum(axis=2)
    strengths = np.exp(logs - logs.max(axis=1, keepdims=True))
    left_out = np.sort(strengths)[:, :-FIRING_RULES].max(
        axis=1, initial=MIN_STRENGTH, keepdims=True
    )
    kept = np.maximum(strengths - left_out, 0)
    return kept / kept.sum(axis=1, keepdims=True)


def dense(firing, rules):
    return (np.eye(rules)[firing.rules] * firing.strengths[:, :, None]).sum(axis=1)


@pytest.mark.parametrize("rules", [1, 3, 20])
@pytest.mark.parametrize(("inputs", "width"), [(2, 0.5), (41, 0.3), (3000, 0.001)])
def test_firing_is_the_product_of_bells_and_does_not_underflow(rules, inputs, width):
    rng = np.random.default_rng(0)
    X, centres = rng.random((30, inputs)), rng.random((rules, inputs))
    widths = width * (1 + rng.random(centres.shape))
    expected = naive_strengths(X, centres, widths)
    assert dense(fire(X, centres, widths), rules) == pytest.approx(expected, abs=1e-6)


def test_rules_that_tie_share_alike():
    firing = fire(np.zeros((1, 2)), np.ones((9, 2)), np.ones((9, 2)))
    assert firing.strengths == pytest.approx(1 / FIRING_RULES)


def test_sparse_least_squares_equals_the_dense_one():
    rng = np.random.default_rng(0)
    data = Weighted(rng.random((400, 3)), rng.integers(3, size=400), 1 + rng.random(400), 3)
    centres = rng.random((7, 3))
    firing = fire(data.X, centres, np.full((7, 3), 0.3))
    terms = np.concatenate([data.X[:, None] - centres, np.ones((400, 7, 1))], axis=2)
    design = (dense(firing, 7)[:, :, None] * terms).reshape(400, -1)
    weighted = design.T * data.weights
    expected = np.linalg.solve(weighted @ design + 0.1 * np.eye(28), weighted @ data.targets())
    solution = ridge_solution(*consequents.normal_equations(data, firing, centres, 2), 0.1)
    assert solution == pytest.approx(expected)
    by_rule = solution.reshape(7, 4, 3).transpose(0, 2, 1).copy()
    assert rule_outputs(data.X, firing, centres, by_rule).sum(axis=1) == pytest.approx(
        design @ expected
    )


def training_error(instances, **settings):
    model = anfis.fit(instances, 0, 1, n_rules=4, **settings)
    outputs = model.scores(model.scaler.transform(instances.X))
    return squared_hinge(
        outputs, np.eye(instances.n_classes)[instances.y] - 1 / instances.n_classes
    ).mean()


def test_the_swarm_improves_on_least_squares():
    instances = mixed(1500, 3, seed=0)
    assert training_error(instances) < training_error(instances, optimizer="none")


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_swarm_alone_nears_least_squares_as_its_budget_grows(n_classes):
    instances = numeric(500, 2, n_classes, seed=1)
    brief, long = (
        training_error(instances, least_squares=False, evaluations=n) for n in (30, 6000)
    )
    assert long < 0.7 * brief
    assert long < training_error(instances, optimizer="none") + 0.05


def test_a_finer_pattern_gets_more_rules():
    X = np.random.default_rng(0).random((3000, 2))
    coarse, fine = (
        anfis.fit(
            Instances(X, y.astype(np.int64), 2, np.zeros(2, np.int64)), 0, 1, optimizer="none"
        )
        for y in (np.random.default_rng(1).random(3000) < X[:, 0], (X * 4 // 1).sum(axis=1) % 2)
    )
    assert len(coarse.centres) < 10 < len(fine.centres)


def test_prints_its_rules_in_the_columns_own_units():
    X = pl.DataFrame({"bytes": np.r_[100:150, 9000:9050], "flag": ["SF"] * 50 + ["S0\x1b"] * 50})
    fitted = AnfisClassifier(n_rules=2).fit(X, ["normal"] * 50 + ["flood"] * 50)
    rules = [re.sub(r"\s+", " ", rule) for rule in str(fitted).split("Rule")[1:]]
    normal, flood = sorted(rules, key=lambda rule: "THEN flood" in rule)
    assert re.search(r"IF flag is like SF .* AND bytes is about 12\d .* THEN normal = ", normal)
    assert re.search(r"IF flag is like S0\\x1b .* AND bytes is about 902\d ", flood)
    assert "(1 more)" in fitted.rules(terms=1)
    assert fitted.rules(terms=None).count("THEN") == 4
    assert str(AnfisClassifier()) == "AnfisClassifier()"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_rules": 0}, "n_rules must be"),
        ({"n_rules": 2.5}, "n_rules must be"),
        ({"n_rules": 2000}, "Ask for fewer rules"),
        ({"least_squares": False, "optimizer": "none"}, "needs an optimizer"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        fit_classifier("anfis", numeric(20, 10, 2, seed=0), 0, 1, settings)


def test_few_records_get_the_solution_of_the_normal_equations():
    rng = np.random.default_rng(0)
    data = Weighted(rng.random((40, 12)), rng.integers(3, size=40), rng.random(40) + 1, 3)
    centres = rng.random((6, 12))
    firing = fire(data.X, centres, np.full((6, 12), 0.5))
    gram, moments = consequents.normal_equations(data, firing, centres, 1)
    expected = ridge_solution(gram, moments, 78 / 40 * np.median(data.weights))
    found = consequents.fit_ridge(data, firing, centres, 1.0, 1)
    assert found.transpose(0, 2, 1).reshape(78, 3) == pytest.approx(expected)


def test_beats_the_papers_three_figures_at_once(real, swarmids, tmp_path):
    options = ["--classifier", "anfis", "--optimizer", "none", "--false-alarms", "0.002", "--json"]
    done = swarmids("train", real("nsl-kdd/KDDTrain+.txt"), *options, "--out", tmp_path / "model")
    test = json.loads(done.stdout)["test"]
    assert test["accuracy"] >= 0.99
    assert test["detection_rate"] >= 0.9668
    assert test["false_alarm_rate"] <= 0.00438
