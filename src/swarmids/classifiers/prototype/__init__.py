"""`prototype`: a record takes the class of its nearest prototype.

k-means within each class starts the prototypes, and a swarm moves them, which removes a good part
of the errors that k-means leaves. A record far from all prototypes gets even scores, and so tends
to be flagged. Past 50,000 distinct records, or 20 million scaled values, it learns from a weighted
sample that thins the commonest classes first.

Settings
--------
prototypes : int, default=32
    The most for a class, which also gets no more than the square root of its distinct records.
    All classes together get at most 2,048.
optimizer : str, default="mabc-epso"
    Any optimizer or hybrid that searches real numbers, or "none". It tunes their coordinates.
evaluations : int, default=2000
    The optimizer's budget.
optimizer_settings : mapping, optional
    Such as ``{"population": 30}``.
rounds : int, optional
    Into how many searches the budget is divided. By default each has about 400 evaluations.
scaling : {"log", "minmax", "rank"}, default="log"
    See `parts/scaling.py`. The papers use "minmax".

Our reading of the paper
------------------------
The MABC-EPSO paper does not say how its swarm classifies. We read it as is usual for bee colonies:
a position holds class prototypes. With "mabc-epso" this is its classifier, and with "abc" its
baseline.

- Its bees select by the Rastrigin function, which says nothing about the data. Ours select by
  classification error, with the step from right to wrong smoothed. A record counts one over the
  square root of its class's size, so that a rare attack is not given up.
- Each of our rounds searches the 64 coordinates that bear most on the remaining errors, on 1,000
  records sampled in favour of the wrong ones. It is kept only if it lowers the error on all.
- It runs one swarm for 500 cycles, each of 40 bees and 40 moves of particles. That is ``rounds=1``,
  ``evaluations=40040`` and ``optimizer_settings={"pso.population": 20, "max_speed": 0.5}``.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from swarmids.classifiers.contract import Instances, check_array
from swarmids.classifiers.parts.centres import class_centres, squared_distances
from swarmids.classifiers.parts.scaling import learn_scaler
from swarmids.classifiers.parts.scored import ScoredModel, check_numbers, learnt_classes
from swarmids.classifiers.parts.tuning import Tuner
from swarmids.classifiers.parts.weighted import weighted_sample
from swarmids.classifiers.prototype.placement import place_prototypes
from swarmids.support.blas import one_blas_thread

RANGES = {"prototypes": (1, 1000), "rounds": (1, 10**6)}
MOST_ROWS = 50_000


@dataclass(frozen=True)
class PrototypeModel(ScoredModel):
    prototypes: np.ndarray  # (prototypes, scaled columns)
    owners: np.ndarray  # the class of each, in rising order

    def scores(self, scaled: np.ndarray) -> np.ndarray:
        """The nearest prototype's squared distance as a share of that of each class's nearest."""
        classes, starts = np.unique(self.owners, return_index=True)
        squares = squared_distances(scaled, self.prototypes)
        nearest = np.minimum.reduceat(squares, starts, axis=1) + 1e-6
        scores = np.zeros((len(scaled), len(self.learnt)))
        scores[:, classes] = nearest.min(axis=1, keepdims=True) / nearest
        return scores

    def check(self, levels: np.ndarray, n_classes: int) -> None:
        super().check(levels, n_classes)
        check_numbers("prototypes", self.prototypes, None, self.scaler.width)
        check_array("owners", self.owners, np.int64, len(self.prototypes))
        covered = np.array_equal(np.unique(self.owners), np.flatnonzero(self.learnt))
        if not covered or (np.diff(self.owners) < 0).any():
            raise ValueError("the prototypes do not match the classes")


def fit(
    instances: Instances,
    seed: int,
    jobs: int,
    *,
    prototypes: int = 32,
    optimizer: str = "mabc-epso",
    evaluations: int = 2000,
    optimizer_settings: Mapping[str, Any] | None = None,
    rounds: int | None = None,
    scaling: str = "log",
) -> PrototypeModel:
    tuner = Tuner(optimizer, evaluations, optimizer_settings, seed)
    rng = np.random.default_rng(seed)
    with one_blas_thread():
        scaler = learn_scaler(instances, scaling, impute=True)
        data = weighted_sample(instances, scaler, MOST_ROWS, rng)
        # A class gets at most the square root of its size in prototypes, or it would overfit.
        counts = np.minimum(np.ceil(np.sqrt(np.bincount(data.y))).astype(np.int64), prototypes)
        centres, owners = class_centres(data, counts, rng)
        if not tuner.is_off and owners[0] != owners[-1]:
            centres = place_prototypes(data, centres, owners, tuner, rng, rounds)
        model = PrototypeModel(scaler, learnt_classes(data), 1.0, centres, owners)
        return model.calibrated(data, rng)
