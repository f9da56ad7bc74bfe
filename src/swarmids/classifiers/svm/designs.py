"""Design matrices for the solver: a row of terms for each record, ending in a constant 1."""

from typing import NamedTuple, Protocol

import numpy as np
from numba import njit

from swarmids.classifiers.parts.additive import ScaledColumns
from swarmids.support.threads import row_blocks

BLOCK = 256


class Design(Protocol):
    @property
    def width(self) -> int: ...

    def rows(self, index: np.ndarray) -> "Design": ...

    def outputs(self, weights: np.ndarray) -> np.ndarray:
        """Each row times the weights."""

    def add_products(
        self, sums: np.ndarray, factor: int, rows: np.ndarray, signs: np.ndarray, costs: np.ndarray
    ) -> None:
        """Add each row's outer product, times its cost and 1 or -1, to the upper triangle.

        The row's sign counts as one more term.
        """


class Dense(NamedTuple):
    matrix: np.ndarray  # float32, row-major

    @property
    def width(self) -> int:
        return self.matrix.shape[1]

    def rows(self, index: np.ndarray) -> "Dense":
        return Dense(self.matrix[index])

    def outputs(self, weights: np.ndarray) -> np.ndarray:
        return (self.matrix @ weights.astype(np.float32)).astype(np.float64)

    def add_products(
        self, sums: np.ndarray, factor: int, rows: np.ndarray, signs: np.ndarray, costs: np.ndarray
    ) -> None:
        for block in row_blocks(len(rows), 2048):
            part = rows[block]
            terms = np.column_stack([self.matrix[part], signs[part]])
            terms *= np.sqrt(costs[part])[:, None]
            (np.add if factor > 0 else np.subtract)(sums, terms.T @ terms, out=sums)


class Coded(NamedTuple):
    """Text stays one code for each record, however many indicators it stands for."""

    columns: ScaledColumns
    width: int

    def rows(self, index: np.ndarray) -> "Coded":
        values, slots, chosen = self.columns
        taken = np.array([values[column].take(index) for column in chosen])
        return Coded(ScaledColumns(taken, slots[chosen], np.arange(len(chosen))), self.width)

    def outputs(self, weights: np.ndarray) -> np.ndarray:
        return self.columns.scores(weights[None, :-1], np.zeros((1, len(weights))), weights[-1:])[0]

    def add_products(
        self, sums: np.ndarray, factor: int, rows: np.ndarray, signs: np.ndarray, costs: np.ndarray
    ) -> None:
        _add_products(*self.columns, sums, factor, rows, signs, costs)

    def dense(self) -> Dense:
        values, slots, chosen = self.columns
        terms = [_indicators(values[j], slots[j]) if slots[j] else values[j] for j in chosen]
        return Dense(np.vstack([*terms, np.ones(values.shape[1])], dtype=np.float32).T.copy())


def _indicators(codes: np.ndarray, slots: int) -> np.ndarray:
    return np.minimum(codes, slots - 1) == np.arange(slots)[:, None]


@njit(cache=True, nogil=True, fastmath=True)
def _add_products(
    values: np.ndarray, slots: np.ndarray, chosen: np.ndarray, sums: np.ndarray, factor: int,
    rows: np.ndarray, signs: np.ndarray, costs: np.ndarray,
) -> None:  # fmt: skip
    # For a block of rows: each column's term and its place in `sums`, then the 1 and the sign.
    count = len(chosen) + 2
    terms, places = np.ones((count, BLOCK)), np.empty((count, BLOCK), np.uint32)
    places[-2], places[-1] = len(sums) - 2, len(sums) - 1
    is_text, weighted = np.zeros(count, np.bool_), np.empty(BLOCK)
    for first in range(0, len(rows), BLOCK):
        block, start = rows[first : first + BLOCK], 0
        for a in range(len(chosen)):
            column, last = values[chosen[a]], slots[chosen[a]] - 1
            is_text[a], places[a, 0] = last >= 0, start
            for i in range(len(block)):
                terms[a, i] = column[block[i]]
            for i in range(len(block) if is_text[a] else 0):
                code = int(terms[a, i])
                terms[a, i], places[a, i] = code >= 0, start + min(max(code, 0), last)
            start += max(last + 1, 1)
        for i in range(len(block)):
            terms[-1, i] = signs[block[i]]
        for a in range(count):
            for i in range(len(block)):
                weighted[i] = factor * costs[block[i]] * terms[a, i]
            for b in range(a, count):
                if is_text[a] or is_text[b]:
                    for i in range(len(block)):
                        cell = places[a, i * is_text[a]], places[b, i * is_text[b]]
                        sums[cell] += weighted[i] * terms[b, i]
                else:
                    total = 0.0
                    for i in range(len(block)):
                        total += weighted[i] * terms[b, i]
                    sums[places[a, 0], places[b, 0]] += total
