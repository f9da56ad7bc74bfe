from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from swarmids import Detector, InputError
from swarmids.detector.adaptation.correction import _nearest, relative_score
from swarmids.detector.adaptation.learning import _grow
from swarmids.tables.encoding import encode
from tests.detector.networks import AWAY, HOME, is_attack, labels_of, network

X, KIND = network(AWAY, 2000, 1)
LABELS = labels_of(KIND)


def trained(classifier="forest", classes=False, **settings):
    home, kind = network(HOME, 3000, 0)
    y = kind if classes else np.where(is_attack(kind), "attack", "normal")
    return Detector(classifier=classifier, **({"optimizer": "none"} | settings)).fit(home, y)


@pytest.fixture(scope="module")
def detector():
    return trained(optimizer="pso", max_evaluations=60)


def rounds(detector, count=2, wrong=()):
    for start in range(0, 25 * count, 25):
        rows = detector.ask(X, count=25)
        flipped = np.isin(np.arange(start, start + 25), wrong)
        labels = np.where(is_attack(LABELS[rows]) ^ flipped, "attack", "normal")
        detector = detector.adapt(X, rows, labels)
    return detector


def accuracy(detector, mix):
    records, kind = network(mix, 2000, 2)
    return np.mean(is_attack(detector.predict(records)) == is_attack(kind))


@pytest.mark.parametrize("classifier", ["forest", "nb", "svm", "knn"])
def test_answers_mend_any_classifier_and_it_still_detects_what_it_did_at_home(classifier):
    before = trained(classifier)
    after = rounds(before)
    assert accuracy(before, AWAY) < 0.9
    assert accuracy(after, AWAY) > 0.97
    for lacking in ("scan", "backup-theft"):
        assert accuracy(after, {lacking: 1}) >= 0.97 * accuracy(before, {lacking: 1})


def test_an_attack_is_learnt_from_a_feature_that_was_not_chosen(detector, tmp_path):
    adapted = rounds(detector)
    assert "failures" not in detector.features_
    assert accuracy(adapted, {"guess": 1}) > 0.97 > 0.2 > accuracy(detector, {"guess": 1})
    adapted.save(tmp_path / "model")
    loaded = Detector.load(tmp_path / "model")
    assert np.array_equal(loaded.attack_score(X), adapted.attack_score(X))
    assert np.array_equal(loaded.ask(X), adapted.ask(X))


def test_records_with_only_the_chosen_features_will_do(detector):
    narrow = X.select(detector.features_)
    rows = detector.ask(narrow)
    assert detector.adapt(narrow, rows, LABELS[rows]).features_ == detector.features_


def test_frames_arrays_and_lists_give_the_same(detector):
    rows, frame = detector.ask(X), pd.DataFrame(X.to_dict(as_series=False), index=range(5, 2005))
    scores = detector.adapt(X, rows, LABELS[rows]).attack_score(X)
    assert np.array_equal(detector.ask(frame), rows)
    adapted = detector.adapt(frame, list(rows), pd.Series(LABELS[rows]))
    assert np.array_equal(adapted.attack_score(frame), scores)
    with pytest.warns(UserWarning, match="feature names"):
        adapted = detector.adapt(X.rows(), rows, LABELS[rows])
    assert np.array_equal(adapted.attack_score(X), scores)


def test_a_model_without_a_profile_keeps_the_attacks_that_the_new_records_lack():
    old = trained()
    old.model_ = replace(old.model_, profile=None)
    adapted = rounds(old)
    assert adapted.drift(X) is None
    assert accuracy(adapted, AWAY) > accuracy(old, AWAY) + 0.15
    assert accuracy(adapted, {"scan": 0.5, "backup-theft": 0.5}) > 0.97


def test_five_wrong_answers_in_a_hundred_cost_little(detector):
    right, wrong = rounds(detector, 4), rounds(detector, 4, wrong=[0, 21, 42, 63, 84])
    assert accuracy(wrong, AWAY) > accuracy(right, AWAY) - 0.02


def test_an_answer_that_contradicts_its_neighbours_is_pointed_out_until_it_is_replaced(
    detector, caplog
):
    rows, labels = np.arange(100), LABELS[:100].copy()
    slip = int(np.flatnonzero(labels == "flood")[0])
    labels[slip] = "normal"
    adapted = detector.adapt(X, rows, labels)
    assert adapted.contradictions_.tolist() == [slip]
    assert f"position {slip} contradict" in caplog.text
    mended = adapted.adapt(X, [slip], ["flood"]).model_.card["adaptation"]
    assert mended["answers"] == 100
    assert mended["contradictions"] == mended["earlier_contradictions"] == []


@pytest.mark.parametrize("profiled", [True, False])
@pytest.mark.parametrize("kind", ["guess", "backup"])
def test_a_few_answers_of_one_class_change_nothing_far_from_them(kind, profiled):
    detector = trained()
    if not profiled:
        detector.model_ = replace(detector.model_, profile=None)
    rows = np.flatnonzero(kind == KIND)[:3]
    adapted = detector.adapt(X, rows, LABELS[rows])
    assert accuracy(adapted, HOME) > accuracy(detector, HOME) - 0.01


def test_no_record_is_asked_about_twice(detector):
    copies = X[np.tile(np.arange(30), 5)]
    first = detector.ask(copies, 20)
    second = detector.adapt(copies, first, LABELS[first % 30]).ask(copies, 20)
    assert sorted(np.append(first, second) % 30) == list(range(30))


def test_a_missed_attack_takes_the_class_that_its_answers_name():
    rows = np.arange(150)
    labels = np.where(LABELS[rows] == "guess", "Scan", LABELS[rows])
    adapted = trained(classes=True).adapt(X, rows, labels)
    assert np.mean(adapted.predict(X.filter(KIND == "guess")) == "scan") > 0.95
    assert np.mean(adapted.predict(X.filter(KIND == "flood")) == "flood") > 0.95
    assert np.allclose(adapted.predict_proba(X).sum(axis=1), 1)


def test_empty_labels_are_passed_over(detector):
    adapted = detector.adapt(X, range(5), ["BENIGN", None, np.nan, "", 1])
    assert adapted.model_.correction.answers.rows.tolist() == [0, 4]
    assert (adapted.model_.correction.answers.classes != 0).tolist() == [False, True]


@pytest.mark.parametrize(
    ("rows", "labels", "message"),
    [
        ([0, 1], ["normal"], "2 rows and 1 labels"),
        ([2000], ["normal"], "positions in X"),
        ([-1], ["normal"], "positions in X"),
        ([0.5], ["normal"], "positions in X"),
        ([], [], "No question is answered"),
        ([3, 3], ["normal", "flood"], "answered twice"),
        ([0], ["nromal"], "not evident"),
        ([0], ["OK"], "not evident"),
    ],
)
def test_bad_answers_are_refused(detector, rows, labels, message):
    with pytest.raises(InputError, match=message):
        detector.adapt(X, rows, labels)


def test_the_profile_holds_no_training_record(detector):
    profile = detector.model_.profile
    records = encode(network(HOME, 3000, 0)[0], profile.columns)
    assert len(profile.prototypes) > 50
    assert not np.isclose(profile.prototypes[:, None], records).all(axis=2).any()
    few = Detector(optimizer="none", false_alarms=None).fit(X[:8], [0, 1] * 4)
    assert not len(few.model_.profile.prototypes)


@pytest.mark.parametrize("threshold", [-1, 0, 1e-30, 0.3, 1 - 1e-12])
def test_belief_is_above_a_half_just_where_the_classifier_flags(threshold):
    score = np.array([0, 1e-30, 1e-20, 0.3, 0.31, 0.5, 0.6, 1])
    found = relative_score(np.column_stack([1 - score, score]), threshold)
    assert np.array_equal(found > 0.5, score > (0.5 if threshold < 0 else threshold))
    assert (np.diff(found) >= 0).all()


def test_the_kernels_agree_with_their_naive_twins():
    rng = np.random.default_rng(0)
    points, attack = rng.random((60, 4), np.float32), rng.random(60) < 0.4
    trees, new = _grow(points, attack, np.ones(60), 4), rng.random((20, 4), np.float32)

    def walk(point, node):
        axis, left, right = trees.nodes[node]
        if axis < 0:
            return trees.cuts[node]
        return walk(point, left if point[axis] <= trees.cuts[node] else right)

    naive = [np.mean([walk(point, root) for root in trees.roots]) for point in new]
    assert np.allclose(trees.attack_shares(new), naive)
    sides = points[~attack].T.copy(), points[attack].T.copy()
    apart = np.linalg.norm(new[:, None] - points, axis=2)
    expected = np.where(attack[:20, None] == attack, apart, np.inf).min(axis=1)
    assert np.allclose(_nearest(new, attack[:20], *sides)[0], expected)
