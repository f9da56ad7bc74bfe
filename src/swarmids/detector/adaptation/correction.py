"""What an adapted model adds to its classifier: the answers, and trees that learnt them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit

from swarmids.classifiers.contract import check_array
from swarmids.detector.embedding import Embedding
from swarmids.detector.profile import BINS
from swarmids.support.threads import map_threads, row_blocks
from swarmids.tables.encoding import LARGEST

THRESHOLD = 0.5  # of an adapted model's score
UNNAMED = -1  # the class of an answer that says attack, but names none of the model's classes
SCORE_SCALE = 4  # the length of the axis that the classifier's score adds to an `Embedding`


@dataclass(frozen=True)
class Answers:
    """The records that a person has labelled."""

    X: np.ndarray  # the records, encoded
    classes: np.ndarray  # positions in the model's classes, or `UNNAMED`
    rows: np.ndarray  # each one's position in the records that it came from


@dataclass(frozen=True)
class ExtraTrees:
    """Regression trees in flat arrays. A point goes left if it is at most the node's cut."""

    roots: np.ndarray
    nodes: np.ndarray  # axis, left child and right child; a leaf has a negative axis
    cuts: np.ndarray  # at a leaf, its share of attacks

    def attack_shares(self, points: np.ndarray) -> np.ndarray:
        return _vote(points, self.roots, self.nodes, self.cuts)

    def check(self, axes: int) -> None:
        check_array("roots", self.roots, np.int64, None)
        check_array("nodes", self.nodes, np.int32, None, 3)
        check_array("cuts", self.cuts, np.float64, count := len(self.nodes))
        axis, children = self.nodes[:, 0], self.nodes[:, 1:]
        # Children come after their parent, so every walk ends.
        inner = (axis < axes) & ((children > np.arange(count)[:, None]) & (children < count)).all(1)
        sound = np.where(axis < 0, (self.cuts >= 0) & (self.cuts <= 1), inner).all()
        if not (sound and len(self.roots) and ((self.roots >= 0) & (self.roots < count)).all()):
            raise ValueError("a tree points outside itself")


@dataclass(frozen=True)
class Correction:
    """Near an answer the trees decide, and far from all the classifier still does."""

    fitted_on: np.ndarray  # the classifier's columns among the adapted model's
    threshold: float  # the classifier's own, or -1 if it takes the likeliest class
    answers: Answers
    answer_points: np.ndarray
    space: Embedding
    trees: ExtraTrees
    clears_within: float  # how far an answer of normal reaches; it fades out at twice that
    raises_within: float  # likewise for an attack
    counts: np.ndarray  # as in `Profile`, of the new records in the classifier's columns

    def probabilities(self, X: np.ndarray, before: np.ndarray, jobs: int = 1) -> np.ndarray:
        """The class shares of encoded records, given the classifier's."""
        after = np.empty(before.shape)

        def run(rows: slice) -> None:
            after[rows] = self._corrected(X[rows], before[rows])

        map_threads(run, row_blocks(len(X), 4096), jobs)
        return after

    def _corrected(self, X: np.ndarray, before: np.ndarray) -> np.ndarray:
        old = relative_score(before, self.threshold)
        points = embed_with_score(self.space, X, old)
        new = self.trees.attack_shares(points)
        raised = new > old
        distance, nearest = _nearest(points, raised, *self._answers_by_class)
        reach = np.where(raised, self.raises_within, self.clears_within)
        weight = np.clip(2 - distance / reach, 0, 1)
        score = old + weight * (new - old)

        shares = before[:, 1:] + np.float64(1e-300)
        shares /= shares.sum(axis=1, keepdims=True)
        # The classifier's guess at the class of an attack that it missed is worth little.
        missed = np.flatnonzero(raised & (weight > 0) & (old <= THRESHOLD))
        named = self.answers.classes[self.answers.classes != 0][nearest[missed]]
        shares[missed[named > 0]] = np.eye(shares.shape[1])[named[named > 0] - 1]
        return np.column_stack([1 - score, shares * score[:, None]])

    @cached_property
    def _answers_by_class(self) -> tuple[np.ndarray, np.ndarray]:
        normal = self.answers.classes == 0
        return self.answer_points[normal].T.copy(), self.answer_points[~normal].T.copy()

    def check(self, width: int, n_classes: int) -> None:
        answers, axes = self.answers, len(self.space.features) + 1
        self.space.check(width)
        self.trees.check(axes)
        check_array("fitted_on", self.fitted_on, np.int64, None)
        check_array("counts", self.counts, np.int32, None, len(self.fitted_on), BINS)
        check_array("classes", answers.classes, np.int64, None)
        check_array("rows", answers.rows, np.int64, count := len(answers.classes))
        check_array("answers", np.nan_to_num(answers.X), np.float64, count, width)
        check_array("answer_points", self.answer_points, np.float32, count, axes)
        if not (
            ((self.fitted_on >= 0) & (self.fitted_on < width)).all()
            and ((answers.classes >= UNNAMED) & (answers.classes < n_classes)).all()
            and not (abs(answers.X) > LARGEST).any()
            and (self.counts >= 0).all()
            and -1 <= self.threshold < 1
            and self.clears_within > 0
            and self.raises_within > 0
        ):
            raise ValueError("its answers do not fit its features and classes")


def relative_score(probabilities: np.ndarray, threshold: float) -> np.ndarray:
    """Any classifier's score, rescaled so that it flags what lies above a half."""
    normal, attacks = probabilities[:, 0].astype(np.float64), probabilities[:, 1:]
    if threshold < 0:
        score = attacks.max(axis=1) / np.maximum(attacks.max(axis=1) + normal, 1e-300)
        threshold = 0.5
    else:
        score = np.minimum(attacks.sum(axis=1, dtype=np.float64), 1)
    # The result's odds are the square root of the score's odds over the threshold's.
    above, below = np.sqrt(score * (1 - threshold)), np.sqrt((1 - score) * threshold)
    share = above / np.maximum(above + below, 1e-300)
    return np.where(score > threshold, np.maximum(share, 0.5 + 1e-9), np.minimum(share, 0.5 - 1e-9))


def embed_with_score(space: Embedding, X: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The records as points, with their `relative_score` as one more axis."""
    return np.column_stack([space.transform(X), (SCORE_SCALE * scores).astype(np.float32)])


@njit(cache=True, nogil=True)
def _vote(points: np.ndarray, roots: np.ndarray, nodes: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    total = np.zeros(len(points))
    for i in range(len(points)):
        point = points[i]
        for node in roots:
            while nodes[node, 0] >= 0:
                node = nodes[node, 1 + (point[nodes[node, 0]] > cuts[node])]
            total[i] += cuts[node]
    return total / len(roots)


@njit(cache=True, nogil=True)
def _nearest(
    points: np.ndarray, raised: np.ndarray, normal: np.ndarray, attacks: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each point, the distance to the nearest answer and its position.

    That is among the `attacks` where the point's score was `raised`, and else among the `normal`
    answers. Both have a column for each answer.
    """
    distance, nearest = np.full(len(points), np.inf), np.zeros(len(points), np.int64)
    for i in range(len(points)):
        answers = attacks if raised[i] else normal
        squares = np.zeros(answers.shape[1], np.float32)
        for axis in range(len(answers)):
            value, along = points[i, axis], answers[axis]
            for k in range(len(squares)):
                squares[k] += (value - along[k]) ** 2
        if len(squares):
            nearest[i] = squares.argmin()
            distance[i] = np.sqrt(squares[nearest[i]])
    return distance, nearest
