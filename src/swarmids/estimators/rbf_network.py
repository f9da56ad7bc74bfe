"""The radial basis function network as a scikit-learn estimator."""

from collections.abc import Mapping
from typing import Any

from swarmids.estimators.base import RegisteredClassifier


class RbfNetworkClassifier(RegisteredClassifier):
    """Gaussian units placed by k-means within each class, and weighed by least squares.

    Parameters
    ----------
    units : how many each class has, at most.
    optimizer : "none", or any optimizer or hybrid to tune the width of the units and the ridge.
    evaluations : the candidates that the optimizer may try.
    optimizer_settings : such as ``{"population": 30}``.
    scaling : "log", "rank" or the papers' "minmax".
    random_state : the seed.
    n_jobs : threads, which do not change the result.
    """

    name = "rbf-network"

    def __init__(
        self,
        units: int = 64,
        *,
        optimizer: str = "none",
        evaluations: int = 100,
        optimizer_settings: Mapping[str, Any] | None = None,
        scaling: str = "log",
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.units = units
        self.optimizer = optimizer
        self.evaluations = evaluations
        self.optimizer_settings = optimizer_settings
        self.scaling = scaling
        self.random_state = random_state
        self.n_jobs = n_jobs
