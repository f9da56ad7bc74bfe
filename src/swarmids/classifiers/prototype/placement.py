"""The swarm that moves prototypes so that fewer training records are classed wrongly.

A few thousand evaluations cannot search every coordinate of every prototype. So the budget is
spent in rounds, each on the coordinates and records that have most to do with the errors left.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numba import njit

from swarmids.classifiers.parts.centres import squared_distances
from swarmids.classifiers.parts.tuning import Tuner
from swarmids.classifiers.parts.weighted import Weighted, priority_sample
from swarmids.support.threads import row_blocks

ROUND = 400  # evaluations, unless the number of rounds is given
ROWS = 1000
COORDINATES = 64
REACH = 0.12  # of a coordinate in a round, as a share of the distances that decide the errors
SOFTNESS = 0.1  # the width of the step from right to wrong, as a share of the squared distances
TINY = 1e-6


class Coordinates(NamedTuple):
    """Coordinates that may shift. A shift s adds s (s + slope) to a record's squared distance."""

    prototypes: np.ndarray  # in rising order
    columns: np.ndarray
    slopes: np.ndarray  # (coordinates, records)
    reach: np.ndarray


def place_prototypes(
    data: Weighted,
    start: np.ndarray,
    owners: np.ndarray,
    tuner: Tuner,
    rng: np.random.Generator,
    rounds: int | None = None,
) -> np.ndarray:
    """The prototypes after the rounds, each of which is kept only if it helps on all records."""
    # Midway between counting records and counting classes, so that a rare attack is not given up.
    weights = data.weights / np.sqrt(np.bincount(data.y, data.weights))[data.y]
    prototypes, errors = start, soft_errors(data, start, owners)
    rounds = min(rounds or max(tuner.evaluations // ROUND, 1), tuner.evaluations)
    for budget in ((tuner.evaluations + i) // rounds for i in range(rounds)):
        rows, factors = priority_sample(weights * (errors + errors.mean()), ROWS, rng)
        part = data.rows(rows)._replace(weights=weights[rows] * factors)
        round_tuner = replace(tuner, evaluations=budget, seed=int(rng.integers(2**31)))
        moved = _round(part, errors[rows], prototypes, owners, round_tuner)
        remaining = soft_errors(data, moved, owners)
        if weights @ remaining < weights @ errors:
            prototypes, errors = moved, remaining
    return prototypes


def soft_errors(data: Weighted, prototypes: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """How wrongly each record is classed, from 0 to 1; a half where two classes tie."""
    no_shifts = np.empty(0, np.int64), np.empty((0, 0), np.float32), np.empty(0, np.float32)
    parts = map(data.rows, row_blocks(len(data.y), 1024))
    errors = [_errors(_squares(part.X, prototypes), owners, part.y, *no_shifts) for part in parts]
    return np.concatenate(errors)


def _round(
    data: Weighted, errors: np.ndarray, prototypes: np.ndarray, owners: np.ndarray, tuner: Tuner
) -> np.ndarray:
    squares = _squares(data.X, prototypes)
    free = _steepest_coordinates(data, errors, prototypes, squares, owners[:, None] == data.y)

    def cost(agents: np.ndarray) -> np.ndarray:
        fixed = squares, owners, data.y, free.prototypes, free.slopes
        return np.array([data.weights @ _errors(*fixed, a) for a in agents.astype(np.float32)])

    moved = prototypes.copy()
    shifts = tuner.improve(cost, np.zeros(len(free.reach)), free.reach)
    moved[free.prototypes, free.columns] += shifts
    return moved


def _steepest_coordinates(
    data: Weighted,
    errors: np.ndarray,
    prototypes: np.ndarray,
    squares: np.ndarray,
    is_own: np.ndarray,
) -> Coordinates:
    """The coordinates with the steepest gradient, as in learning vector quantisation.

    A misclassified record attracts the nearest prototype of its class, and repels that of another.
    """
    records = np.arange(len(errors))
    own, rival = (np.where(side, squares, np.inf).argmin(axis=0) for side in (is_own, ~is_own))
    distances = np.sqrt(squares[own, records] + squares[rival, records] + TINY)
    factors = np.zeros(squares.shape)
    factors[own, records] = data.weights * errors / distances
    factors[rival, records] = -factors[own, records]
    gradient = np.abs(factors @ data.X - factors.sum(axis=1, keepdims=True) * prototypes)
    steepest = np.sort(np.argsort(-gradient.ravel(), kind="stable")[:COORDINATES])
    which, columns = np.divmod(steepest, prototypes.shape[1])
    slopes = 2 * (prototypes[which, columns] - data.X[:, columns])
    influence = np.abs(factors[which]) + np.finfo(np.float64).tiny
    reach = REACH * (influence @ distances) / influence.sum(axis=1)
    return Coordinates(which, columns, slopes.T.astype(np.float32, order="C"), reach)


def _squares(X: np.ndarray, prototypes: np.ndarray) -> np.ndarray:
    return squared_distances(X, prototypes).T.astype(np.float32, order="C")


@njit(cache=True, nogil=True, error_model="numpy")
def _errors(
    squares: np.ndarray,
    owners: np.ndarray,
    y: np.ndarray,
    shifted: np.ndarray,
    slopes: np.ndarray,
    shifts: np.ndarray,
) -> np.ndarray:
    """A step from 0 to 1 where, after the shifts, a rival prototype is nearer than any own one.

    The step is smoothed, so that the cost also rewards moves that do not yet change a verdict.
    """
    far = np.float32(np.inf)
    own, rival, square = np.full(len(y), far), np.full(len(y), far), np.full(len(y), far)
    at = 0
    for k in range(len(owners)):
        for i in range(len(y)):
            square[i] = squares[k, i]
        while at < len(shifted) and shifted[at] == k:
            shift = shifts[at]
            for i in range(len(y)):
                square[i] += shift * (shift + slopes[at, i])
            at += 1
        owner = owners[k]
        for i in range(len(y)):
            mine, theirs = (square[i], far) if y[i] == owner else (far, square[i])
            own[i] = mine if mine < own[i] else own[i]
            rival[i] = theirs if theirs < rival[i] else rival[i]
    errors = np.empty(len(y))
    for i in range(len(y)):
        lead = (own[i] - rival[i]) / (abs(own[i]) + abs(rival[i]) + TINY)
        errors[i] = 0.5 + 0.5 * lead / np.sqrt(SOFTNESS**2 + lead**2)
    return errors
