"""ANFIS as a scikit-learn estimator."""

from collections.abc import Mapping
from typing import Any

from sklearn.utils.validation import check_is_fitted

from swarmids.classifiers.anfis.model import AnfisModel
from swarmids.classifiers.anfis.rules import describe
from swarmids.estimators.base import RegisteredClassifier


class AnfisClassifier(RegisteredClassifier):
    """Fuzzy rules with linear outputs: placed by fuzzy c-means, solved, then tuned by a swarm.

    Once fitted, it prints as its rules.

    Parameters
    ----------
    n_rules : how many; None chooses on a held-out part of the training records.
    least_squares : False leaves the outputs to the swarm alone, as the paper does.
    optimizer : any optimizer or hybrid; "none" keeps the least-squares solution.
    evaluations : the candidates that the optimizer may try.
    optimizer_settings : such as ``{"population": 30}``.
    scaling : "log", "rank" or the papers' "minmax".
    random_state : the seed.
    n_jobs : threads, which do not change the result.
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
        """The fuzzy rules as text, each with its most telling `terms`; None gives them whole."""
        check_is_fitted(self)
        return describe(self.model_, self.columns_, list(self.classes_), terms)

    def __str__(self) -> str:
        return self.rules() if hasattr(self, "model_") else repr(self)
