"""SFSM and RFSM, the two selection methods of the MABC-EPSO paper.

Both keep what reaches thresholds of accuracy and detection rate, which are a subset's losses here.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from swarmids.search.optimizer import SubsetSearch, Task


@dataclass(kw_only=True)
class ThresholdMethod(SubsetSearch):
    strict: bool = False

    def start(self, task: Task) -> None:
        super().start(task)
        self.papers_choice: np.ndarray | None = None

    def chosen_subset(self) -> np.ndarray | None:
        return self.papers_choice if self.strict else None

    def losses(self) -> np.ndarray:
        return np.nan_to_num(self.space.losses(self.masks), nan=np.inf)


@dataclass(kw_only=True)
class SingleFeature(ThresholdMethod):
    """The single feature selection method (SFSM): `sfsm`. It searches subsets only.

    It scores each feature alone, and then the set of those that reach the median feature's accuracy
    and detection rate. A budget too small for all features goes to the most relevant.

    Parameters
    ----------
    strict : bool, default=False
        Return that set, as the paper does, even if another subset scored was fitter.

    Notes
    -----
    The paper does not give its thresholds, so the medians are our reading. The detection rate is
    that of all classes but the commonest. The paper's classifier is the wrapper `svm`.

    References
    ----------
    Amudha, Karthik and Sivakumari (2015), A hybrid swarm intelligence algorithm for intrusion
    detection using significant features, doi:10.1155/2015/574589.

    Examples
    --------
    >>> from swarmids import SwarmSelector
    >>> X = np.random.default_rng(0).random((200, 6))
    >>> selector = SwarmSelector(optimizer=SingleFeature(), max_evaluations=60)
    >>> selector.fit(X, X[:, 2] > 0.5).get_support(indices=True)
    array([2])
    """

    def steps(self) -> Iterator[np.ndarray]:
        space = self.space
        features = space.ranking()[: max(self.task.budget - self.spent - 1, 1)]
        yield features[:, None] == np.arange(space.dimensions)
        losses = self.losses()
        passed = (losses <= np.median(losses, axis=0)).all(axis=1)
        order = np.lexsort((losses[:, 0], ~passed))
        size = np.clip(passed.sum(), max(space.smallest, 1), space.largest)
        yield np.isin(np.arange(space.dimensions), features[order[:size]])[None]

    def learn(self, costs: np.ndarray) -> None:
        super().learn(costs)
        self.papers_choice = self.masks[costs.argmin()]

    def cut_short(self) -> bool:
        return self.task.budget - len(self.task.initial) <= self.space.dimensions


@dataclass(kw_only=True)
class RandomRemoval(ThresholdMethod):
    """The random feature selection method (RFSM): `rfsm`. It searches subsets only.

    It drops one random feature at a time, from all down to one. A budget too small for every step
    skips some of the large subsets.

    Parameters
    ----------
    strict : bool, default=False
        Return what the paper's rule names, even if another subset was fitter: the most accurate of
        those that match all features in accuracy and detection rate, and of equals the smallest.

    Notes
    -----
    The detection rate is that of all classes but the commonest. The paper's classifier is the
    wrapper `svm`.

    References
    ----------
    Amudha, Karthik and Sivakumari (2015), A hybrid swarm intelligence algorithm for intrusion
    detection using significant features, doi:10.1155/2015/574589.

    Examples
    --------
    >>> from swarmids import SwarmSelector
    >>> X = np.random.default_rng(0).random((200, 6))
    >>> selector = SwarmSelector(optimizer=RandomRemoval(), max_evaluations=60)
    >>> selector.fit(X, X[:, 2] > 0.5).get_support(indices=True)
    array([2, 3])
    """

    def steps(self) -> Iterator[np.ndarray]:
        sizes = self.space.sizes(self.task.budget - self.spent)[::-1]
        yield self.space.prefixes(self.rng.permutation(self.space.dimensions), sizes)

    def learn(self, costs: np.ndarray) -> None:
        super().learn(costs)
        losses = self.losses()
        passed = np.flatnonzero((losses <= losses[0]).all(axis=1))[::-1]
        self.papers_choice = self.masks[passed[losses[passed, 0].argmin()]]

    def cut_short(self) -> bool:
        return self.lacks_budget_for_each_size()
