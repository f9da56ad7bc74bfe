"""Models that give each class a score, and the softmax that turns scores into probabilities.

Its temperature is fitted on training records, so the probabilities lean towards certainty.
"""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from swarmids.classifiers.contract import Model, check_array
from swarmids.classifiers.parts.scaling import Scaler
from swarmids.classifiers.parts.weighted import Weighted
from swarmids.support.threads import map_threads, row_blocks

BLOCK = 2048
CALIBRATION_ROWS = 4000
# At most this, so that scores a few units apart still differ in 1 - P(normal).
SHARPNESSES = np.geomspace(1, 16, 9)


@dataclass(frozen=True)
class ScoredModel(Model):
    """The probabilities are a softmax of `scores`, which are of the order of one."""

    scaler: Scaler
    learnt: np.ndarray  # per class: whether it had a training record
    sharpness: float

    @abstractmethod
    def scores(self, scaled: np.ndarray) -> np.ndarray:
        """A row for each scaled record and a column for each class; higher is likelier."""

    def probabilities(self, X: np.ndarray, jobs: int = 1) -> np.ndarray:
        shares = np.empty((len(X), len(self.learnt)))

        def run(rows: slice) -> None:
            scores = self.scores(self.scaler.transform(X[rows]))
            shares[rows] = np.exp(self._log_shares(scores, self.sharpness))

        map_threads(run, row_blocks(len(X), BLOCK), jobs)
        return shares

    def calibrated(self, data: Weighted, rng: np.random.Generator) -> Self:
        """The model with the sharpness that makes these records likeliest."""
        data = data.thinned(CALIBRATION_ROWS, rng)
        scores, own = self.scores(data.X), (np.arange(len(data.y)), data.y)
        likelihoods = [data.weights @ self._log_shares(scores, s)[own] for s in SHARPNESSES]
        return replace(self, sharpness=float(SHARPNESSES[np.argmax(likelihoods)]))

    def check(self, levels: np.ndarray, n_classes: int) -> None:
        self.scaler.check(levels)
        check_array("learnt", self.learnt, np.bool_, n_classes)
        if not (self.learnt.any() and 0 < self.sharpness <= SHARPNESSES[-1]):
            raise ValueError("the scores cannot be turned into probabilities")

    def _log_shares(self, scores: np.ndarray, sharpness: float) -> np.ndarray:
        logits = np.where(self.learnt, scores * sharpness, -np.inf).T.copy()
        logits -= logits.max(axis=0)
        return (logits - np.log(sum(np.exp(logits)))).T


def check_numbers(name: str, array: np.ndarray, *shape: int | None) -> None:
    """As `check_array`, for floats that are to be multiplied and summed without overflow."""
    check_array(name, array, np.float64, *shape)
    if np.abs(array).max(initial=0) > 1e100:
        raise ValueError(f"{name} holds a value that is out of range")


def learnt_classes(data: Weighted) -> np.ndarray:
    return np.bincount(data.y, minlength=data.n_classes) > 0


def ridge_solution(gram: np.ndarray, moments: np.ndarray, ridge: float) -> np.ndarray:
    """Least squares from the normal equations. Reads the upper triangle of `gram`; spoils it."""
    from scipy.linalg import cho_factor, cho_solve

    gram.flat[:: len(gram) + 1] += ridge
    factor = cho_factor(gram.T, lower=True, overwrite_a=True, check_finite=False)
    return np.ascontiguousarray(cho_solve(factor, moments, check_finite=False))


def shortfall(outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Each record's squared error, in which an output beyond its target counts as right."""
    short = np.maximum((targets - outputs) * np.sign(targets), 0)
    return np.einsum("...c,...c->...", short, short)
