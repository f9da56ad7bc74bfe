"""From answers to an adapted model. The constants were chosen on shifts within training data."""

import logging
from dataclasses import replace

import numpy as np

from swarmids.classifiers.parts.centres import squared_distances
from swarmids.detector.adaptation.correction import (
    THRESHOLD,
    Answers,
    Correction,
    ExtraTrees,
    embed_with_score,
)
from swarmids.detector.embedding import Embedding
from swarmids.detector.model import DetectorModel
from swarmids.detector.profile import BINS, histograms, positions
from swarmids.support.errors import InputError
from swarmids.tables.encoding import Column, levels_of
from swarmids.tables.reading.label_columns import listing

log = logging.getLogger(__name__)

MOST_ANSWERS = 5000
TREES = 100
MAX_FEATURES = 0.2  # the share of the features that a split tries
MIN_SAMPLES_SPLIT = 7  # fewer would let one wrong answer have a leaf of its own
NORMAL_PROTOTYPE_WEIGHT = 0.3  # beside 1 for an answer or an attack's prototype
# The radius within which an answer of attack, or of normal, overrides the classifier. The unit is
# the root mean square distance of the new records from their mean.
ATTACK_RADIUS, NORMAL_RADIUS = 1.5, 0.5
# The radius if the trees have seen no record of the other class, and so know no border.
SMALLEST_RADIUS = 0.15
ENOUGH_NORMAL = 20  # normal answers and prototypes, for an attack's answer to get its whole radius
NEIGHBOURS = 3
ENOUGH_FOR_DRIFT = 50  # with so many answers, records like the new ones are no longer drift
MOST_GROUPS = 16  # histograms of new records that a model keeps, to compare later ones with


def useful_columns(model: DetectorModel) -> tuple[Column, ...]:
    """The columns that adapting can use, if the new records have them. The first round decides."""
    return model.columns if model.correction or not model.profile else model.profile.columns


def adapt(
    model: DetectorModel, columns: tuple[Column, ...], X: np.ndarray, answers: Answers
) -> DetectorModel:
    """The model after these answers too. `X` is a sample of the new records, in `columns`."""
    before = model.correction
    fresh = len(answers.rows)
    if before:
        answers = _joined(before.answers, answers)
    if len(answers.rows) > MOST_ANSWERS:
        raise InputError(
            f"That makes {len(answers.rows):,} answers, past the limit of {MOST_ANSWERS:,}. "
            "So many are enough to train a new model on."
        )
    prototypes, is_attack = np.empty((0, len(columns))), np.empty(0, bool)
    if model.profile:
        prototypes = model.profile.prototypes[:, model.profile.positions(columns)]
        is_attack = model.profile.is_attack
    if not is_attack.any():
        log.warning(
            "The model holds no summary of its training attacks, so answers clear only the alarms "
            "right beside them. A model that is trained anew adapts further."
        )

    space = Embedding.fit(np.vstack([X, answers.X]), levels_of(columns))
    new, answered, remembered = (
        embed_with_score(space, part, model.relative_score(part, columns))
        for part in (X, answers.X, prototypes)
    )
    points = np.vstack([answered, remembered])
    attack = np.append(answers.classes != 0, is_attack)
    weights = np.append(np.ones(len(answered)), np.where(is_attack, 1, NORMAL_PROTOTYPE_WEIGHT))
    spread = max(float(np.sqrt(new.var(axis=0, dtype=np.float64).sum())), 1.0)
    radii = [SMALLEST_RADIUS, ATTACK_RADIUS]
    correction = Correction(
        fitted_on=np.array(positions(model.fitted_columns, columns), np.int64),
        threshold=model.fitted_threshold,
        answers=answers,
        answer_points=answered,
        space=space,
        trees=_grow(points, attack, weights, len(columns)),
        clears_within=spread * (NORMAL_RADIUS if is_attack.any() else SMALLEST_RADIUS),
        raises_within=spread * np.interp((~attack).sum(), [0, ENOUGH_NORMAL], radii),
        counts=before.counts if before else np.empty((0, len(model.columns), BINS), np.int32),
    )
    adapted = replace(model, columns=columns, threshold=THRESHOLD, correction=correction)
    if len(answered) >= ENOUGH_FOR_DRIFT:
        adapted = _with_drift_reference(adapted, X)

    overruled = adapted.predict_encoded(answers.X).flagged != attack[: len(answered)]
    doubtful = np.flatnonzero(overruled | _contradicted(points, attack, len(answered), spread))
    earlier = doubtful < len(answered) - fresh
    summary = {
        "answers": len(answered),
        "attacks": int(np.count_nonzero(answers.classes)),
        "contradictions": sorted((answers.rows[doubtful[~earlier]] + 1).tolist()),
        "earlier_contradictions": sorted((answers.rows[doubtful[earlier]] + 1).tolist()),
    }
    entries = {"adaptation": summary, "threshold_reason": f"adapted with {len(answered):,} answers"}
    return replace(adapted, card=model.unscored_card | entries)


def warn_of_contradictions(model: DetectorModel, noun: str, first: int) -> None:
    """Warn of an adapted model's doubtful answers. The user counts records from `first`."""
    for key, which in (("contradictions", "The"), ("earlier_contradictions", "Earlier")):
        if rows := model.card["adaptation"][key]:
            log.warning(
                "%s answers for %s %s contradict the records most like them, and may have been "
                "overruled. Look at them again: a new answer for a record replaces the old one.",
                *(which, noun, listing([str(row - 1 + first) for row in rows], 30)),
            )


def _joined(old: Answers, new: Answers) -> Answers:
    """Both, where a new answer for a record replaces the old one."""
    again = {record.tobytes() for record in np.nan_to_num(new.X, nan=np.inf)}
    kept = [record.tobytes() not in again for record in np.nan_to_num(old.X, nan=np.inf)]
    return Answers(
        np.vstack([old.X[kept], new.X]),
        np.append(old.classes[kept], new.classes),
        np.append(old.rows[kept], new.rows),
    )


def _grow(points: np.ndarray, attack: np.ndarray, weights: np.ndarray, features: int) -> ExtraTrees:
    """Extremely randomised trees, whose random cuts draw a smooth border from few records."""
    from sklearn.ensemble import ExtraTreesRegressor

    # scikit-learn spends `max_features` on constant axes too, as most one-hot axes are in a node.
    # So the share is taken of the mean of the numbers of features and of axes.
    tried = max(1, round(MAX_FEATURES * (features + points.shape[1]) / 2))
    smallest = int(np.clip(len(points) // 10, 2, MIN_SAMPLES_SPLIT))
    forest = ExtraTreesRegressor(
        TREES, max_features=tried, min_samples_split=smallest, random_state=0
    ).fit(points, attack, weights)
    trees = [estimator.tree_ for estimator in forest.estimators_]
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])], dtype=np.int64)
    nodes = [
        np.column_stack([tree.feature, tree.children_left + root, tree.children_right + root])
        for tree, root in zip(trees, roots, strict=True)
    ]
    cuts = [np.where(t.feature < 0, t.value[:, 0, 0].clip(0, 1), t.threshold) for t in trees]
    return ExtraTrees(roots, np.vstack(nodes).astype(np.int32), np.concatenate(cuts))


def _contradicted(
    points: np.ndarray, attack: np.ndarray, answers: int, spread: float
) -> np.ndarray:
    """Marks the answers, which come first, whose nearest neighbours all say the opposite."""
    squares = squared_distances(points[:answers].astype(float), points.astype(float))
    np.fill_diagonal(squares, np.inf)
    nearest = np.argsort(squares, axis=1, kind="stable")[:, :NEIGHBOURS]
    opposed = (attack[nearest] != attack[:answers, None]).all(axis=1)
    return opposed & (squares.min(axis=1) <= (NORMAL_RADIUS * spread) ** 2)


def _with_drift_reference(model: DetectorModel, X: np.ndarray) -> DetectorModel:
    """The model with the new records, flagged and not, among the groups that drift compares to."""
    if model.profile is None or model.correction is None:
        return model
    columns, flagged = model.fitted_columns, model.predict_encoded(X).flagged
    edges = model.profile.edges[model.profile.positions(columns)]
    parts = [part for part in (X[~flagged], X[flagged]) if len(part)]
    groups = [histograms(model.fitted_part(part), columns, edges) for part in parts]
    counts = np.concatenate([model.correction.counts, groups])[-MOST_GROUPS:]
    return replace(model, correction=replace(model.correction, counts=counts))
