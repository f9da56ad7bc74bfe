"""`svm`: a linear support vector machine with the squared hinge loss, one class against the rest.

scikit-learn's `LinearSVC` fits the model. The wrapper solves the same problem by Newton's method.

Settings
--------
c : float, default=1
    The cost of a margin violation. More fits the training records more closely.
scaling : {"log", "minmax", "rank"}, default="log"
    See `parts/scaling.py`. The papers use "minmax".
"""

import warnings
from typing import Any

import numpy as np

from swarmids.classifiers.contract import Instances
from swarmids.classifiers.parts.additive import AdditiveModel, ScaledColumns, likeliest
from swarmids.classifiers.parts.scaler import Scaler
from swarmids.classifiers.parts.scaling import learn_scaler
from swarmids.classifiers.svm.designs import Coded, Design
from swarmids.classifiers.svm.newton import fit_squared_hinge
from swarmids.classifiers.svm.one_vs_rest import binary_targets, by_class
from swarmids.support.blas import one_blas_thread
from swarmids.support.threads import row_blocks

C = 1.0
RANGES = {"c": (1e-9, 1e9)}
WIDE = 100  # past this many columns, unless they are mostly indicators, BLAS is the faster


def fit(
    data: Instances, seed: int, jobs: int, *, c: float = C, scaling: str = "log"
) -> AdditiveModel:
    from sklearn.svm import LinearSVC

    scaler = learn_scaler(data, scaling, impute=True)
    weights = np.zeros((1, scaler.width + 1))
    if np.ptp(data.y):
        with warnings.catch_warnings(), one_blas_thread():
            # It warns when it stops just short of its tolerance, and of many classes. Neither is
            # something that a user could act on.
            warnings.simplefilter("ignore", UserWarning)
            machine = LinearSVC(C=c, dual=False, random_state=0)
            machine.fit(_matrix(scaler, data.X), data.y)
        weights = np.column_stack([machine.coef_, machine.intercept_])
    linear, bias = by_class(weights, np.bincount(data.y, minlength=data.n_classes) > 0)
    return AdditiveModel(scaler, scaler.indicators, linear, np.zeros_like(linear), bias)


class Wrapper:
    """Scales once, and solves LinearSVC's problem by Newton's method in a few passes."""

    def __init__(self, train: Instances, valid: np.ndarray, jobs: int = 1) -> None:
        scaler = learn_scaler(train, impute=True)
        self.train, self.valid = scaler.by_column(train.X), scaler.by_column(valid)
        self.slots, self.y = scaler.indicators, train.y
        self.costs = np.full(len(train.y), C)
        self.learnt = np.bincount(train.y, minlength=train.n_classes) > 0

    def predict(self, columns: np.ndarray) -> np.ndarray:
        train = ScaledColumns(self.train, self.slots, columns)
        coded = Coded(train, len(train.terms) + 1)
        is_wide = len(columns) > WIDE and coded.width < 4 * len(columns)
        design: Design = coded.dense() if is_wide else coded
        with one_blas_thread():
            weights = [
                fit_squared_hinge(design, signs, self.costs)
                for signs in binary_targets(self.y, self.learnt)
            ]
        linear, bias = by_class(np.array(weights), self.learnt)
        valid = ScaledColumns(self.valid, self.slots, columns)
        return likeliest(valid.scores(linear, np.zeros_like(linear), bias))


def _matrix(scaler: Scaler, X: np.ndarray) -> Any:
    """The scaled records; sparse if they have indicators, which are mostly zeros."""
    from scipy.sparse import csr_array, vstack

    if not scaler.indicators.any():
        return scaler.transform(X)
    return vstack([csr_array(scaler.transform(X[rows])) for rows in row_blocks(len(X))])
