"""Class scores that are a sum of one term for each column: naive Bayes and the linear SVM.

A number x adds x (linear + square x). A text column has a slot for each category, and adds
the linear weight in that slot, or nothing for a missing or unseen value.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numba import njit

from swarmids.classifiers.contract import Model, check_array
from swarmids.classifiers.parts.scaler import Scaler
from swarmids.classifiers.parts.tiles import index, inlined
from swarmids.support.threads import map_threads, row_blocks

ABSENT = -1e30  # the score of a class without training records
BLOCK = 512  # rows whose scores stay in the fastest cache while the columns pass


class ScaledColumns(NamedTuple):
    """Some of the columns of records that `Scaler.compact` has scaled."""

    values: np.ndarray  # a row for each of all columns
    slots: np.ndarray  # for each of all columns; 0 for a number. The last takes all later codes
    chosen: np.ndarray

    @property
    def terms(self) -> np.ndarray:
        """Where the chosen columns' terms lie among those of all columns."""
        is_chosen = np.zeros(len(self.slots), bool)
        is_chosen[self.chosen] = True
        return np.flatnonzero(is_chosen.repeat(np.maximum(self.slots, 1)))

    def scores(self, linear: np.ndarray, square: np.ndarray, bias: np.ndarray) -> np.ndarray:
        """A row for each row of weights, which has just the chosen columns' terms."""
        return _add_terms(*self, *map(np.ascontiguousarray, (linear, square, bias)))


@dataclass(frozen=True)
class AdditiveModel(Model):
    """A class's probability falls with the logarithm of its distance from the top score.

    A softmax would round to 0 and 1 for most records, and leave no threshold between them.
    """

    scaler: Scaler
    slots: np.ndarray
    linear: np.ndarray  # (classes, terms)
    square: np.ndarray
    bias: np.ndarray

    def probabilities(self, X: np.ndarray, jobs: int = 1) -> np.ndarray:
        shares, chosen = np.empty((len(X), len(self.bias))), np.arange(len(self.slots))

        def run(rows: slice) -> None:
            columns = ScaledColumns(self.scaler.by_column(X[rows]), self.slots, chosen)
            _normalise(columns.scores(self.linear, self.square, self.bias), self.bias, shares[rows])

        def run_two(rows: slice) -> None:
            weights, bias = self.linear[1] - self.linear[0], self.bias[1] - self.bias[0]
            _normalise_two(self.scaler.weighted_sums(X[rows], weights, bias), shares[rows])

        if self._is_one_hyperplane:
            map_threads(run_two, row_blocks(len(X)), jobs)
        else:
            map_threads(run, self.scaler.blocks(len(X)), jobs)
        return shares

    @cached_property
    def _is_one_hyperplane(self) -> bool:
        """Whether one weighted sum of the numbers parts two classes, which is the quickest."""
        needs_more = self.square.any() or self.scaler.levels.any() or self.scaler.knots.size
        return len(self.bias) == 2 and self.bias.min() > ABSENT and not needs_more

    def check(self, levels: np.ndarray, n_classes: int) -> None:
        self.scaler.check(levels)
        check_array("slots", self.slots, np.int64, len(levels))
        if ((self.slots < 0) | (self.slots > levels)).any():
            raise ValueError("a column has more slots than categories")
        terms = int(np.maximum(self.slots, 1).sum())
        check_array("linear", self.linear, np.float64, n_classes, terms)
        check_array("square", self.square, np.float64, n_classes, terms)
        check_array("bias", self.bias, np.float64, n_classes)
        largest = max(np.abs(array).max() for array in (self.linear, self.square, self.bias))
        if largest > 1e100 or self.bias.max() <= ABSENT:
            raise ValueError("the scores cannot be turned into probabilities")


def likeliest(scores: np.ndarray) -> np.ndarray:
    """Each record's best class, from a row of scores for each class."""
    return (scores[1] > scores[0]).astype(np.int64) if len(scores) == 2 else scores.argmax(axis=0)


@njit(cache=True, nogil=True)
def _add_terms(
    values: np.ndarray, slots: np.ndarray, chosen: np.ndarray,
    linear: np.ndarray, square: np.ndarray, bias: np.ndarray,
) -> np.ndarray:  # fmt: skip
    scores = np.empty((len(bias), values.shape[1]))
    # An SVM has no squares, and of its two classes each scores the opposite of the other.
    is_linear = not square.any()
    is_mirrored = is_linear and len(bias) == 2 and bias[0] == -bias[1]
    for term in range(linear.shape[1] if is_mirrored else 0):
        is_mirrored &= linear[0, term] == -linear[1, term]
    in_fours = len(chosen) // 4 * 4 if is_linear and not slots[chosen].any() else 0
    for first in range(index(0), index(values.shape[1]), index(BLOCK)):
        last = min(first + index(BLOCK), index(values.shape[1]))
        for k in range(index(is_mirrored), index(len(bias))):
            for i in range(first, last):
                scores[k, i] = bias[k]
            for at in range(0, in_fours, 4):
                _add_four(values, chosen[at:], linear[k, at:], scores[k], first, last)
            term = in_fours
            for at in range(in_fours, len(chosen)):
                j, slope, curve = index(chosen[at]), linear[k, term], square[k, term]
                if slots[j]:
                    for i in range(first, last):
                        if values[j, i] >= 0:
                            slot = min(int(values[j, i]), slots[j] - 1)
                            scores[k, i] += linear[k, index(term + slot)]
                else:
                    for i in range(first, last):
                        scores[k, i] += values[j, i] * (slope + curve * values[j, i])
                term += max(slots[j], 1)
        for i in range(first, last if is_mirrored else first):
            scores[0, i] = -scores[1, i]
    return scores


@inlined
def _add_four(
    values: np.ndarray, columns: np.ndarray, slopes: np.ndarray, sums: np.ndarray, first: int,
    last: int,
) -> None:  # fmt: skip
    """The same sums as column by column, with a quarter of the loads and stores."""
    a, b, c, d = index(columns[0]), index(columns[1]), index(columns[2]), index(columns[3])
    wa, wb, wc, wd = slopes[0], slopes[1], slopes[2], slopes[3]
    for i in range(first, last):
        half = sums[i] + values[a, i] * wa + values[b, i] * wb
        sums[i] = half + values[c, i] * wc + values[d, i] * wd


@njit(cache=True, nogil=True, error_model="numpy")
def _normalise(scores: np.ndarray, bias: np.ndarray, shares: np.ndarray) -> None:
    """Give each class its `_odds`, as a share of all."""
    if len(bias) == 2 and bias.min() > ABSENT:  # the usual case, in one pass
        _normalise_two(scores[1] - scores[0], shares)
        return
    top, totals = np.full(len(shares), -np.inf), np.zeros(len(shares))
    for k in range(len(scores)):
        for i in range(len(shares)):
            score, best = scores[k, i], top[i]
            top[i] = score if score > best else best
    for k in range(len(scores)):
        odds, present = scores[k], bias[k] > ABSENT
        for i in range(len(shares)):
            odds[i] = present * _odds(top[i] - odds[i])
            totals[i] += odds[i]
    for i in range(len(shares)):
        scale = 1 / totals[i]
        for k in range(len(scores)):
            shares[i, k] = scores[k, i] * scale


@njit(cache=True, nogil=True, error_model="numpy")
def _normalise_two(leads: np.ndarray, shares: np.ndarray) -> None:
    """The same for two classes, from how far the second's score leads the first's."""
    flat = shares.reshape(-1)
    for i in range(index(len(shares))):
        behind = _odds(abs(leads[i]))
        first, second = behind if leads[i] > 0 else 1.0, 1.0 if leads[i] > 0 else behind
        scale = 1 / (first + second)
        flat[i + i], flat[i + i + index(1)] = first * scale, second * scale


@inlined
def _odds(distance: float) -> float:
    """1 / (1 + log(1 + distance))³, for a class that is so far behind the top score.

    The logarithm is read off the float's bits, which is exact at powers of two and linear between.
    """
    bits = np.float64(1 + distance).view(np.int64) - (1023 << 52)
    decay = 1 + bits * (np.log(2) / 2**52)
    return 1 / (decay * decay * decay)


# Digest of the files it calls: 94d3bb5e
