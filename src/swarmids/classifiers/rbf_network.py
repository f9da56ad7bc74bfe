"""`rbf-network`: a radial basis function network (Moody and Darken 1989).

It is a baseline of the MABC-EPSO paper, which gives no settings for it. k-means places Gaussian
units within each class. They share one width, whose square is the total variance of the scaled
records, and ridge least squares weighs them. An optimizer, if named, is scored on a held-out third
of up to 4,000 training records. A record far from all units gets the outputs' biases. Past 100,000
distinct records, or 20 million scaled values, it learns from a weighted sample that thins the
commonest classes first.

Settings
--------
units : int, default=64
    The most for a class. All classes together get at most 2,048.
optimizer : str, default="none"
    Any optimizer or hybrid that searches real numbers, or "none". It tunes width and ridge.
evaluations : int, default=100
    The optimizer's budget.
optimizer_settings : mapping, optional
    Such as ``{"population": 30}``.
scaling : {"log", "minmax", "rank"}, default="log"
    See `parts/scaling.py`. The papers use "minmax".
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from swarmids.classifiers.contract import Instances
from swarmids.classifiers.parts.centres import class_centres, squared_distances
from swarmids.classifiers.parts.least_squares import ridge_solution, squared_hinge
from swarmids.classifiers.parts.scaling import learn_scaler
from swarmids.classifiers.parts.scored import BLOCK, ScoredModel, check_numbers, learnt_classes
from swarmids.classifiers.parts.tuning import Tuner
from swarmids.classifiers.parts.weighted import Weighted, weighted_sample
from swarmids.support.blas import one_blas_thread
from swarmids.support.threads import row_blocks
from swarmids.tables.splits import holdout

RANGES = {"units": (1, 1000)}
MOST_ROWS = 100_000
TUNING_ROWS = 4000
# The units' squared width as a share of the records' variance, and the ridge; then how far
# a swarm may move their logarithms.
START = np.array([1.0, 1e-3])
REACH = np.array([3.0, 7.0])


@dataclass(frozen=True)
class RbfNetworkModel(ScoredModel):
    centres: np.ndarray  # (units, scaled columns)
    squared_width: float
    weights: np.ndarray  # (classes, units + 1), with the bias last

    def scores(self, scaled: np.ndarray) -> np.ndarray:
        squares = squared_distances(scaled, self.centres)
        # Unlike BLAS, einsum rounds a row the same in any batch.
        return np.einsum("iu,cu->ic", _activations(squares, self.squared_width), self.weights)

    def check(self, levels: np.ndarray, n_classes: int) -> None:
        super().check(levels, n_classes)
        check_numbers("centres", self.centres, None, self.scaler.width)
        check_numbers("weights", self.weights, n_classes, len(self.centres) + 1)
        if not self.squared_width > 0:
            raise ValueError("the units have no width")


def fit(
    instances: Instances,
    seed: int,
    jobs: int,
    *,
    units: int = 64,
    optimizer: str = "none",
    evaluations: int = 100,
    optimizer_settings: Mapping[str, Any] | None = None,
    scaling: str = "log",
) -> RbfNetworkModel:
    tuner = Tuner(optimizer, evaluations, optimizer_settings, seed)
    rng = np.random.default_rng(seed)
    with one_blas_thread():
        scaler = learn_scaler(instances, scaling, impute=True)
        data = weighted_sample(instances, scaler, MOST_ROWS, rng)
        centres = class_centres(data, np.full(data.n_classes, units), rng)[0]
        shape = START * [data.X.var(axis=0).sum() or 1, 1]
        if not tuner.is_off:
            shape = _tune(data.subsample(TUNING_ROWS, rng), centres, shape, tuner)
        parts = map(data.rows, row_blocks(len(data.y), BLOCK))
        weights = _fit_ridge((_with_distances(part, centres) for part in parts), *shape)
        model = RbfNetworkModel(
            scaler, learnt_classes(data), 1.0, centres, float(shape[0]), weights
        )
        return model.calibrated(data, rng)


def _with_distances(data: Weighted, centres: np.ndarray) -> Weighted:
    """The records, with their squared distances to the centres in place of their features."""
    return data._replace(X=squared_distances(data.X, centres))


def _activations(squares: np.ndarray, squared_width: float) -> np.ndarray:
    return np.column_stack([np.exp(squares / -squared_width), np.ones(len(squares))])


def _fit_ridge(parts: Iterable[Weighted], squared_width: float, ridge: float) -> np.ndarray:
    gram: Any = 0
    moments: Any = 0
    for part in parts:
        roots = np.sqrt(part.weights)[:, None]
        design = _activations(part.X, squared_width) * roots
        gram += design.T @ design
        moments += design.T @ (part.targets() * roots)
    # The second term keeps the matrix positive definite, whatever rounding did to it.
    return ridge_solution(gram, moments, ridge + 1e-13 * gram.trace()).T.copy()


def _tune(data: Weighted, centres: np.ndarray, start: np.ndarray, tuner: Tuner) -> np.ndarray:
    """The width and ridge that best predict a held-out third of the records."""
    split = holdout(data.y, np.arange(len(data.y)), 1 / 3, tuner.seed)
    train, held = map(_with_distances(data, centres).rows, split)

    def error(squared_width: float, ridge: float) -> float:
        outputs = _activations(held.X, squared_width) @ _fit_ridge([train], squared_width, ridge).T
        return held.weights @ squared_hinge(outputs, held.targets())

    def cost(agents: np.ndarray) -> np.ndarray:
        return np.array([error(*shape) for shape in np.exp(agents)])

    return np.exp(tuner.improve(cost, np.log(start), REACH))
