"""The radial basis function network as a scikit-learn estimator."""

from collections.abc import Mapping
from typing import Any

from swarmids.estimators.base import RegisteredClassifier


class RbfNetworkClassifier(RegisteredClassifier):
    """A radial basis function network: Gaussian units, weighed by ridge least squares.

    k-means places the units within each class, and they share one width.
    Past 100,000 distinct records, or 20 million scaled values, it learns from a weighted sample
    that thins the commonest classes first.

    Parameters
    ----------
    units : int, default=64
        The most for a class, up to 1,000. All classes together get at most 2,048.
    optimizer : str, default="none"
        Any optimizer or hybrid that searches real numbers, or "none". It tunes width and ridge.
    evaluations : int, default=100
        The optimizer's budget.
    optimizer_settings : dict, default=None
        Such as ``{"population": 30}``.
    scaling : {"log", "rank", "minmax"}, default="log"
        How numbers are put in [0, 1], as in `PrototypeClassifier`.
    random_state : int, RandomState instance or None, default=0
        The seed.
    n_jobs : int, default=None
        The number of threads: None is one, and -1 all cores. It does not change the result.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    n_features_in_ : int
        The number of columns in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if they had any.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from swarmids import RbfNetworkClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> RbfNetworkClassifier(units=8).fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.9
    True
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
