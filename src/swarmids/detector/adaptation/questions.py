"""The records that are most worth a label."""

from typing import NamedTuple

import numpy as np

from swarmids.classifiers.parts.centres import squared_distances
from swarmids.classifiers.parts.weighted import priority_sample
from swarmids.detector.adaptation.correction import THRESHOLD, embed_with_score
from swarmids.detector.embedding import Embedding
from swarmids.detector.model import DetectorModel
from swarmids.support.settings import check_range
from swarmids.support.threads import row_blocks
from swarmids.tables.encoding import Column, levels_of
from swarmids.tables.splits import identical_groups

MOST_QUESTIONS = 1000
LEAST_UNCERTAINTY = 0.03  # on another network a model can be sure and wrong
CANDIDATES = 1000  # records that may be asked about
REFERENCE_POINTS = 4000  # records whose distances to the questions are minimised


class Questions(NamedTuple):
    """The records to label, the most useful first."""

    positions: np.ndarray
    flagged: np.ndarray
    shares: np.ndarray  # of all records, those that are nearer to it than to any other question


def check_count(count: int) -> None:
    check_range("The number of questions", count, 1, MOST_QUESTIONS, whole=True)


def ask(model: DetectorModel, columns: tuple[Column, ...], X: np.ndarray, count: int) -> Questions:
    """Questions that leave no uncertain record far from an answer. `X` is encoded in `columns`.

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

    space, distinct = Embedding.fit(X, levels_of(columns)), X[rows]
    score = model.relative_score(distinct, columns)
    points = embed_with_score(space, distinct, score).astype(np.float64)
    covered = points[:0]
    if model.correction:
        # An answer that the model overruled settles nothing: its neighbours are asked about.
        followed = model.predict_encoded(answered).flagged == (
            model.correction.answers.classes != 0
        )
        known = answered[followed]
        covered = embed_with_score(space, known, model.relative_score(known, columns)).astype(
            np.float64
        )
        score = model.predict_encoded(distinct).score
    uncertainty = (1 - abs(2 * score - 1)) ** 2 + LEAST_UNCERTAINTY
    chosen = _greedy_medians(points, uncertainty * np.sqrt(copies), covered, count)

    nearest = np.concatenate(
        [squared_distances(points[b], points[chosen]).argmin(axis=1) for b in row_blocks(len(rows))]
    )
    nearest[chosen] = np.arange(len(chosen))
    shares = np.bincount(nearest, copies) / len(X)
    return Questions(rows[chosen], score[chosen] > THRESHOLD, shares)


def _greedy_medians(
    points: np.ndarray, weights: np.ndarray, covered: np.ndarray, count: int
) -> np.ndarray:
    """Greedy k-medians: each choice most lowers the weighted distance to the nearest median."""
    rng = np.random.default_rng(0)
    size = min(len(points), max(CANDIDATES, 2 * count))
    candidates = rng.choice(len(points), size, replace=False, p=weights / weights.sum())
    kept, factors = priority_sample(weights, REFERENCE_POINTS, rng)
    references, weights = points[kept], weights[kept] * factors
    distances = np.sqrt(squared_distances(points[candidates], references))
    nearest = distances.max(axis=0)
    if len(covered):
        nearest = np.sqrt(squared_distances(references, covered).min(axis=1))

    # A candidate's gain only falls as others are chosen, so few need to be worked out again.
    gains, chosen = np.full(size, np.inf), list[int]()
    while len(chosen) < min(count, size):
        best = int(gains.argmax())
        gains[best] = (np.maximum(nearest - distances[best], 0) * weights).sum()
        if gains.argmax() == best:
            chosen.append(best)
            nearest, gains[best] = np.minimum(nearest, distances[best]), -1
    return candidates[chosen]
