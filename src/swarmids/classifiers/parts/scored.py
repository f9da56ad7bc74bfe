"""Models that give each class a score, and the softmax that turns scores into probabilities.

Its temperature is fitted on training records, so the probabilities lean towards certainty.
"""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from swarmids.classifiers.contract import Model, check_array
from swarmids.classifiers.parts.scaler import Scaler
from swarmids.classifiers.parts.weighted import Weighted
from swarmids.support.threads import map_threads, row_blocks

BLOCK = 2048
CALIBRATION_ROWS = 4000
# Beyond 16, probabilities would round to 0 and 1, and no longer rank the records.
INVERSE_TEMPERATURES = np.geomspace(1, 16, 9)


@dataclass(frozen=True)
class ScoredModel(Model):
    """The probabilities are a softmax of `scores`, which are of the order of one."""

    scaler: Scaler
    learnt: np.ndarray  # per class: whether it had a training record
    inverse_temperature: float  # multiplies the scores

    @abstractmethod
    def scores(self, scaled: np.ndarray) -> np.ndarray:
        """A row for each scaled record and a column for each class; higher is likelier."""

    def probabilities(self, X: np.ndarray, jobs: int = 1) -> np.ndarray:
        found = np.empty((len(X), len(self.learnt)))

        def run(rows: slice) -> None:
            scores = self.scores(self.scaler.transform(X[rows]))
            found[rows] = np.exp(self._log_softmax(scores, self.inverse_temperature))

        map_threads(run, row_blocks(len(X), BLOCK), jobs)
        return found

    def calibrated(self, data: Weighted, rng: np.random.Generator) -> Self:
        """The model with the temperature that makes these records likeliest."""
        data = data.subsample(CALIBRATION_ROWS, rng)
        scores, own = self.scores(data.X), (np.arange(len(data.y)), data.y)
        likelihoods = [
            data.weights @ self._log_softmax(scores, s)[own] for s in INVERSE_TEMPERATURES
        ]
        best = INVERSE_TEMPERATURES[np.argmax(likelihoods)]
        return replace(self, inverse_temperature=float(best))

    def check(self, levels: np.ndarray, n_classes: int) -> None:
        self.scaler.check(levels)
        check_array("learnt", self.learnt, np.bool_, n_classes)
        if not (self.learnt.any() and 0 < self.inverse_temperature <= INVERSE_TEMPERATURES[-1]):
            raise ValueError("the scores cannot be turned into probabilities")

    def _log_softmax(self, scores: np.ndarray, inverse_temperature: float) -> np.ndarray:
        # Importing SciPy's would add over a tenth of a second to the start of `detect`.
        logits = np.where(self.learnt, scores * inverse_temperature, -np.inf).T.copy()
        logits -= logits.max(axis=0)
        return (logits - np.log(sum(np.exp(logits)))).T


def check_numbers(name: str, array: np.ndarray, *shape: int | None) -> None:
    """As `check_array`, for floats that are to be multiplied and summed without overflow."""
    check_array(name, array, np.float64, *shape)
    if np.abs(array).max(initial=0) > 1e100:
        raise ValueError(f"{name} holds a value that is out of range")


def learnt_classes(data: Weighted) -> np.ndarray:
    return np.bincount(data.y, minlength=data.n_classes) > 0
