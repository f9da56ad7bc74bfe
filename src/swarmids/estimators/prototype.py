"""The prototype classifier as a scikit-learn estimator."""

from collections.abc import Mapping
from typing import Any

from swarmids.estimators.base import RegisteredClassifier


class PrototypeClassifier(RegisteredClassifier):
    """A nearest-prototype classifier, whose prototypes k-means starts and a swarm moves.

    Past 50,000 distinct records, or 20 million scaled values, it learns from a weighted sample
    that thins the commonest classes first.

    Parameters
    ----------
    prototypes : int, default=32
        The most for a class, up to 1,000. A class also gets no more than the square root of its
        distinct records, and all classes together at most 2,048.
    optimizer : str, default="mabc-epso"
        Any optimizer or hybrid that searches real numbers, or "none". It moves the prototypes.
    evaluations : int, default=2000
        The optimizer's budget.
    optimizer_settings : dict, default=None
        Such as ``{"population": 30}``.
    rounds : int, default=None
        Into how many searches the budget is divided. None gives each about 400 evaluations.
    scaling : {"log", "rank", "minmax"}, default="log"
        How numbers are put in [0, 1]: with the logarithm of heavy-tailed columns, by their rank
        among the training records, or linearly as in the papers.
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
    >>> from swarmids import PrototypeClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> PrototypeClassifier(evaluations=200).fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.9
    True
    """

    name = "prototype"

    def __init__(
        self,
        prototypes: int = 32,
        *,
        optimizer: str = "mabc-epso",
        evaluations: int = 2000,
        optimizer_settings: Mapping[str, Any] | None = None,
        rounds: int | None = None,
        scaling: str = "log",
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.prototypes = prototypes
        self.optimizer = optimizer
        self.evaluations = evaluations
        self.optimizer_settings = optimizer_settings
        self.rounds = rounds
        self.scaling = scaling
        self.random_state = random_state
        self.n_jobs = n_jobs
