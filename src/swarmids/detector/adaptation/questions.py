"""The records that are most worth a label."""

from typing import NamedTuple

import numpy as np

from swarmids.classifiers.parts.centres import squared_distances
from swarmids.classifiers.parts.weighted import draw
from swarmids.detector.adaptation.correction import THRESHOLD, placed
from swarmids.detector.model import DetectorModel
from swarmids.detector.space import Space
from swarmids.support.settings import check_range
from swarmids.support.threads import row_blocks
from swarmids.tables.encoding import Column, levels_of
from swarmids.tables.splits import identical_groups

MOST_QUESTIONS = 1000
LEAST_DOUBT = 0.03  # far from home a model can be sure and wrong
CANDIDATES, WITNESSES = 1000, 4000  # records that may be asked about, and that judge the choice


class Questions(NamedTuple):
    """The most useful comes first."""

    positions: np.ndarray
    flagged: np.ndarray
    shares: np.ndarray  # of all records, those that are nearer to it than to any other question


def check_count(count: int) -> None:
    check_range("The number of questions", count, 1, MOST_QUESTIONS, whole=True)


def ask(model: DetectorModel, columns: tuple[Column, ...], X: np.ndarray, count: int) -> Questions:
    """Questions that leave no doubtful record far from an answer. `X` is encoded in `columns`.

    No two are alike, and none has been answered, so there may be fewer than `count`.
    """
    check_count(count)
    answered = model.correction.answers.X if model.correction else X[:0]
    groups = identical_groups(np.vstack([X, answered]))
    found, rows, copies = np.unique(groups[: len(X)], return_index=True, return_counts=True)
    is_open = ~np.isin(found, groups[len(X) :])
    order = np.argsort(rows[is_open])
    rows, copies = rows[is_open][order], copies[is_open][order]
    if not len(rows):
        return Questions(rows, np.empty(0, bool), np.empty(0))

    space, distinct = Space.of(X, levels_of(columns)), X[rows]
    belief = model.belief(distinct, columns)
    points = placed(space, distinct, belief).astype(np.float64)
    covered = points[:0]
    if model.correction:
        # An answer that the model overruled settles nothing: its neighbours are asked about.
        heeded = model.predict_encoded(answered).flagged == (model.correction.answers.classes != 0)
        known = answered[heeded]
        covered = placed(space, known, model.belief(known, columns)).astype(np.float64)
        belief = model.predict_encoded(distinct).score
    doubt = (1 - abs(2 * belief - 1)) ** 2 + LEAST_DOUBT
    chosen = _cover(points, doubt * np.sqrt(copies), covered, count)

    nearest = np.concatenate(
        [squared_distances(points[b], points[chosen]).argmin(axis=1) for b in row_blocks(len(rows))]
    )
    nearest[chosen] = np.arange(len(chosen))
    shares = np.bincount(nearest, copies) / len(X)
    return Questions(rows[chosen], belief[chosen] > THRESHOLD, shares)


def _cover(points: np.ndarray, weights: np.ndarray, covered: np.ndarray, count: int) -> np.ndarray:
    """Greedy k-medians: each choice most shortens the weighted way to a chosen or covered point."""
    rng = np.random.default_rng(0)
    size = min(len(points), max(CANDIDATES, 2 * count))
    candidates = rng.choice(len(points), size, replace=False, p=weights / weights.sum())
    kept, factors = draw(weights, WITNESSES, rng)
    witnesses, weights = points[kept], weights[kept] * factors
    distances = np.sqrt(squared_distances(points[candidates], witnesses))
    nearest = distances.max(axis=0)
    if len(covered):
        nearest = np.sqrt(squared_distances(witnesses, covered).min(axis=1))

    # A candidate's gain only falls as others are chosen, so few need to be worked out again.
    gains, chosen = np.full(size, np.inf), list[int]()
    while len(chosen) < min(count, size):
        best = int(gains.argmax())
        gains[best] = (np.maximum(nearest - distances[best], 0) * weights).sum()
        if gains.argmax() == best:
            chosen.append(best)
            nearest, gains[best] = np.minimum(nearest, distances[best]), -1
    return candidates[chosen]
