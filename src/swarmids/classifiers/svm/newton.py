"""The finite Newton method for the squared hinge loss (Keerthi and DeCoste 2005).

Only the records inside the margin cost anything, and on those the loss is least squares. Each
step solves that, and updates the normal equations for the few records that crossed the margin.
"""

import numpy as np
from numba import njit

from swarmids.classifiers.parts.least_squares import ridge_solution
from swarmids.classifiers.svm.designs import Design

MOST_STEPS = 60
TOLERANCE = 1e-3  # a full Newton step that lowers the objective by less than this share is the last
STRIDE = 8  # the warm start is the solution on every so many records
FEWEST_ROWS = 500


def fit_squared_hinge(design: Design, signs: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """The weights that minimise |w|² / 2 + Σ cost max(0, 1 - sign w·x)²."""
    weights = _warm_start(design, signs, costs)
    outputs = design.outputs(weights)
    objective = weights @ weights / 2 + _loss(outputs, signs, costs)
    inside, sums = np.zeros(len(signs), bool), np.zeros((len(weights) + 1,) * 2)
    for _ in range(MOST_STEPS):
        entered, left = _crossings(outputs, signs, inside)
        design.add_products(sums, 1, entered, signs, costs)
        design.add_products(sums, -1, left, signs, costs)
        # The trace keeps the matrix positive definite, whatever rounding did to it.
        goal = ridge_solution(sums[:-1, :-1].copy(), sums[:-1, -1], 0.5 + 1e-12 * sums.trace())
        ends, is_full = design.outputs(goal), True
        while (reached := goal @ goal / 2 + _loss(ends, signs, costs)) > objective * (1 + 1e-6):
            goal, ends, is_full = (weights + goal) / 2, (outputs + ends) / 2, False
        gain = 1 - reached / objective
        weights, outputs, objective = goal, ends, reached
        if gain < (TOLERANCE if is_full else 1e-6):
            break
    return weights


def _warm_start(design: Design, signs: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """The solution on a part of the records, which leaves most of the others outside the margin."""
    if len(signs) < STRIDE * max(FEWEST_ROWS, 2 * design.width):
        return np.zeros(design.width)
    part = np.arange(0, len(signs), STRIDE)
    return fit_squared_hinge(design.rows(part), signs[part], costs[part])


@njit(cache=True, nogil=True, fastmath=True)
def _loss(outputs: np.ndarray, signs: np.ndarray, costs: np.ndarray) -> float:
    loss = 0.0
    for i in range(len(signs)):
        loss += costs[i] * max(1 - signs[i] * outputs[i], 0.0) ** 2
    return loss


@njit(cache=True, nogil=True)
def _crossings(
    outputs: np.ndarray, signs: np.ndarray, inside: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The rows that entered the margin and those that left it. Brings `inside` up to date."""
    entered, left = np.empty(len(signs) + 1, np.uint32), np.empty(len(signs) + 1, np.uint32)
    n_entered = n_left = np.uintp(0)
    for i in range(len(signs)):
        was_inside, is_inside = inside[i], signs[i] * outputs[i] < 1
        entered[n_entered], left[n_left], inside[i] = i, i, is_inside
        n_entered += np.uintp(is_inside > was_inside)
        n_left += np.uintp(is_inside < was_inside)
    return entered[:n_entered], left[:n_left]
