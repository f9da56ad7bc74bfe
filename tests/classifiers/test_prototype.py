import numpy as np
import pytest
from scipy.spatial.distance import cdist

from benchmarks.swarm_classifiers import cross_validated, paper_sets
from swarmids.classifiers import prototype
from swarmids.classifiers.parts.weighted import Weighted
from swarmids.classifiers.prototype import placement
from tests.classifiers.samples import mixed

OWNERS = np.array([0, 0, 1, 2, 2, 2])


def naive_errors(data, prototypes):
    squares, is_own = cdist(data.X, prototypes, "sqeuclidean"), data.y[:, None] == OWNERS
    own, rival = (np.where(side, squares, np.inf).min(axis=1) for side in (is_own, ~is_own))
    lead = (own - rival) / (own + rival)
    return (1 + lead / np.hypot(lead, placement.SOFTNESS)) / 2


def test_the_swarms_cost_is_that_of_the_prototypes_it_returns():
    rng = np.random.default_rng(0)
    data = Weighted(rng.random((200, 30)), rng.integers(3, size=200), rng.random(200), 3)
    start = rng.random((6, 30))
    errors = placement.soft_errors(data, start, OWNERS)
    assert errors == pytest.approx(naive_errors(data, start), abs=1e-5)

    class OneGuess:
        def improve(self, cost, shifts, reach):
            self.cost = cost(reach[None])[0]
            return reach

    swarm = OneGuess()
    moved = placement._round(data, errors, start, OWNERS, swarm)
    assert np.count_nonzero(moved != start) == placement.COORDINATES
    assert swarm.cost == pytest.approx(data.weights @ naive_errors(data, moved), rel=1e-5)


def test_a_record_takes_the_class_of_its_nearest_prototype():
    instances = mixed(500, 4, seed=0, noise=0.2)
    model = prototype.fit(instances, 0, 1, prototypes=3, evaluations=200)
    nearest = cdist(model.scaler.transform(instances.X), model.prototypes).argmin(axis=1)
    assert np.bincount(model.owners).tolist() == [3] * 4
    assert np.array_equal(model.probabilities(instances.X).argmax(axis=1), model.owners[nearest])


def test_the_swarm_beats_k_means_and_the_targets_on_the_papers_sets(real):
    real("kdd99/kddcup.data_10_percent.gz")
    sets = paper_sets().values()
    k_means, swarm = (
        np.mean([cross_validated(instances, 2, optimizer=name) for instances in sets], axis=0)
        for name in ("none", "mabc-epso")
    )
    assert swarm[0] > max(k_means[0], 0.99)
    assert swarm[1] > 0.9
