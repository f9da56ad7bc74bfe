"""`nb`: naive Bayes, with a Gaussian for each number and Laplace's counts for each text column.

These are scikit-learn's `GaussianNB` and `CategoricalNB` in one model, which it lacks. The
probabilities are not the posterior, which would round to 0 or 1: see `parts/additive.py`.

Settings
--------
var_smoothing : float, default=1e-9
    The share of the largest variance that is added to all. The default is scikit-learn's. Under a
    false-alarm threshold no other value did better throughout; without one, 0.01 helps where
    columns are constant within a class, as with NSL-KDD's attack families.
scaling : {"log", "minmax", "rank"}, default="log"
    See `parts/scaling.py`. The papers use "minmax".
"""

import numpy as np
from numba import njit

from swarmids.classifiers.contract import Instances
from swarmids.classifiers.parts.additive import ABSENT, AdditiveModel, ScaledColumns, likeliest
from swarmids.classifiers.parts.scaler import Scaler
from swarmids.classifiers.parts.scaling import learn_scaler

VAR_SMOOTHING = 1e-9
RANGES = {"var_smoothing": (1e-12, 1e6)}


def fit(
    data: Instances,
    seed: int,
    jobs: int,
    *,
    var_smoothing: float = VAR_SMOOTHING,
    scaling: str = "log",
) -> AdditiveModel:
    statistics = _Statistics(data, learn_scaler(data, scaling))
    weights = statistics.weights(np.arange(len(statistics.sources)), var_smoothing)
    return AdditiveModel(statistics.scaler, statistics.slots, *weights)


class Wrapper:
    """What is learnt of a column does not depend on the others, so it is learnt once."""

    def __init__(self, train: Instances, valid: np.ndarray, jobs: int = 1) -> None:
        self.statistics = _Statistics(train, learn_scaler(train))
        self.valid = self.statistics.scaler.by_column(valid)

    def predict(self, columns: np.ndarray) -> np.ndarray:
        valid = ScaledColumns(self.valid, self.statistics.slots, columns)
        return likeliest(valid.scores(*self.statistics.weights(valid.terms, VAR_SMOOTHING)))


class _Statistics:
    """For each class and term: a number's mean and variance, or a category's log likelihood."""

    def __init__(self, data: Instances, scaler: Scaler) -> None:
        self.scaler, self.slots = scaler, data.levels
        self.sources = np.arange(len(self.slots)).repeat(np.maximum(self.slots, 1))
        self.sizes = np.bincount(data.y, minlength=data.n_classes)
        sums, squares = np.zeros((2, data.n_classes, len(self.slots)))
        counts = np.zeros((data.n_classes, len(self.sources)))
        text = np.flatnonzero(self.slots)
        starts = np.searchsorted(self.sources, text)
        for rows in scaler.blocks(len(data.y)):
            scaled, y = scaler.compact(data.X[rows]), data.y[rows].astype(np.int64)
            _add_up(scaled, y, text, starts, sums, squares, counts)
        sizes = np.maximum(self.sizes, 1)[:, None]
        self.means = (sums / sizes)[:, self.sources]
        self.variances = np.maximum((squares / sizes)[:, self.sources] - self.means**2, 0)
        overall = squares.sum(axis=0) / len(data.y) - (sums.sum(axis=0) / len(data.y)) ** 2
        self.overall = overall[self.sources]
        known = np.array([np.bincount(self.sources, row + 1) for row in counts])
        self.log_likelihoods = np.log((counts + 1) / known[:, self.sources])

    def weights(
        self, terms: np.ndarray, smoothing: float
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The linear and square weights and the bias of the model that has these terms."""
        is_number = self.slots[self.sources[terms]] == 0
        floor = smoothing * self.overall[terms][is_number].max(initial=1e-6)
        means, variances = self.means[:, terms], self.variances[:, terms] + floor
        linear = np.where(is_number, means / variances, self.log_likelihoods[:, terms])
        constants = is_number * (means**2 / variances + np.log(variances))
        bias = np.log(np.maximum(self.sizes, 1)) - constants.sum(axis=1) / 2
        return linear, is_number * -0.5 / variances, np.where(self.sizes, bias, ABSENT)


@njit(cache=True, nogil=True)
def _add_up(
    scaled: np.ndarray, y: np.ndarray, text: np.ndarray, starts: np.ndarray,
    sums: np.ndarray, squares: np.ndarray, counts: np.ndarray,
) -> None:  # fmt: skip
    for i in range(len(y)):
        record, own_sums, own_squares = scaled[i], sums[y[i]], squares[y[i]]
        for j in range(len(record)):
            own_sums[j] += record[j]
            own_squares[j] += record[j] * record[j]
        for k in range(len(text)):
            if record[text[k]] >= 0:
                counts[y[i], starts[k] + int(record[text[k]])] += 1
