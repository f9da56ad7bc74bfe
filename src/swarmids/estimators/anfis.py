"""ANFIS as a scikit-learn estimator."""

from collections.abc import Mapping
from typing import Any

from sklearn.utils.validation import check_is_fitted

from swarmids.classifiers.anfis.model import AnfisModel
from swarmids.classifiers.anfis.rules import describe
from swarmids.estimators.base import RegisteredClassifier


class AnfisClassifier(RegisteredClassifier):
    """An adaptive neuro-fuzzy inference system: fuzzy rules with linear outputs (Al mrashde 2023).

    Fuzzy c-means places the rules, least squares fits their outputs, and a swarm weighs them. The
    swarm adds next to nothing on new records. Once fitted, it prints as its rules.
    Past 200,000 distinct records, or 20 million scaled values, it learns from a weighted sample
    that thins the commonest classes first.

    Parameters
    ----------
    n_rules : int, default=None
        The number of rules, up to 2,000. Rules times (features + 1) may be up to 12,000. None
        chooses up to 256 on a held-out quarter of the records.
    least_squares : bool, default=True
        False leaves the outputs to the swarm alone, as the paper does, and ends far behind.
    optimizer : str, default="geo-ssa"
        Any optimizer or hybrid that searches real numbers, or "none". It tunes the rules' weights.
    evaluations : int, default=600
        The optimizer's budget.
    optimizer_settings : dict, default=None
        Such as ``{"population": 30}``.
    scaling : {"log", "rank", "minmax"}, default="rank"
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
    >>> from swarmids import AnfisClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> AnfisClassifier(n_rules=3).fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.9
    True
    """

    name = "anfis"
    model_: AnfisModel

    def __init__(
        self,
        n_rules: int | None = None,
        *,
        least_squares: bool = True,
        optimizer: str = "geo-ssa",
        evaluations: int = 600,
        optimizer_settings: Mapping[str, Any] | None = None,
        scaling: str = "rank",
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_rules = n_rules
        self.least_squares = least_squares
        self.optimizer = optimizer
        self.evaluations = evaluations
        self.optimizer_settings = optimizer_settings
        self.scaling = scaling
        self.random_state = random_state
        self.n_jobs = n_jobs

    def rules(self, terms: int | None = 4) -> str:
        """Give the fuzzy rules as text.

        Parameters
        ----------
        terms : int or None, default=4
            How many of each rule's most telling conditions and slopes to show. None shows all.

        Returns
        -------
        rules : str
        """
        check_is_fitted(self)
        return describe(self.model_, self.columns_, list(self.classes_), terms)

    def __str__(self) -> str:
        return self.rules() if hasattr(self, "model_") else repr(self)
