import numpy as np
import pytest

from benchmarks.problems import hidden_subset, search_masks, wrong_bits
from swarmids.search.driver import WORST
from swarmids.search.surrogate import KEPT, NOISE, Surrogate


def likeness(rows, columns):
    return np.array([[((a & b).sum() + 1) / ((a | b).sum() + 1) for b in columns] for a in rows])


@pytest.mark.parametrize("known", [2, 30, 2 * KEPT])
def test_it_equals_the_textbook_gaussian_process(known):
    rng = np.random.default_rng(known)
    masks, costs, new = rng.random((known, 12)) < 0.3, rng.random(known), rng.random((50, 12)) < 0.3
    new[0] = False
    surrogate = Surrogate(12)
    surrogate.add(masks, costs)
    scaled = np.log(costs + np.median(costs) - 2 * costs.min())
    across = likeness(masks, new)
    weights = np.linalg.solve(likeness(masks, masks) + NOISE * np.eye(known), across)
    mean, doubt = surrogate.predict(new)
    np.testing.assert_allclose(mean, (scaled - scaled.mean()) / scaled.std() @ weights, atol=1e-3)
    np.testing.assert_allclose(doubt**2, 1 - (across * weights).sum(axis=0), atol=1e-3)


def test_it_keeps_the_best_and_the_latest():
    surrogate = Surrogate(3)
    for costs in np.arange(1000.0).reshape(-1, 20):
        surrogate.add(np.ones((20, 3), dtype=bool), costs)
    assert surrogate.costs.tolist() == [*range(KEPT), *range(1000 - KEPT, 1000)]


@pytest.mark.parametrize("costs", [[1, 1, 1], [0, 0, 1], [-WORST, 0, WORST], [WORST] * 3])
def test_flat_and_extreme_costs_give_finite_guesses(costs):
    surrogate = Surrogate(3)
    surrogate.add(np.eye(3, dtype=bool), np.array(costs, dtype=float))
    assert np.isfinite(surrogate.predict(np.tri(3, dtype=bool))).all()


@pytest.mark.parametrize("complement", [False, True])
def test_auto_finds_a_hidden_subset_exactly(complement):
    assert [wrong_bits("auto", seed, complement) for seed in range(5)] == [0] * 5


@pytest.mark.parametrize("seed", range(3))
def test_auto_is_not_trapped_by_a_large_subset_that_starts_well(seed):
    """Large subsets all cost about the same. Small ones start worse, and end far better."""
    target = hidden_subset(seed, 41, 8)

    def cost(masks):
        return np.where(
            masks.sum(axis=1) > 20, 5 - masks.mean(axis=1), (masks != target).sum(axis=1)
        )

    found = search_masks(cost, 41, "auto", 600, seed)
    assert np.array_equal(found.masks[found.best], target)
