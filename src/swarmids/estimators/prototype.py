"""The prototype classifier as a scikit-learn estimator."""

from collections.abc import Mapping
from typing import Any

from swarmids.estimators.base import RegisteredClassifier


class PrototypeClassifier(RegisteredClassifier):
    """A record takes the class of its nearest prototype. k-means starts them; a swarm moves them.

    Parameters
    ----------
    prototypes : how many each class has, at most.
    optimizer : any optimizer or hybrid; "none" leaves the prototypes where k-means put them.
    evaluations : the candidates that the optimizer may try.
    optimizer_settings : such as ``{"population": 30}``.
    rounds : how many fresh swarms share the evaluations; by default one for every 400.
    scaling : "log", "rank" or the papers' "minmax".
    random_state : the seed.
    n_jobs : threads, which do not change the result.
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
