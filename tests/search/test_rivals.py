import numpy as np
import pytest

from benchmarks.problems import hidden_subset, search_masks
from swarmids.search.discrete import SubsetObjective, search_subsets
from swarmids.search.registry import build_optimizer


def run(name, score, relevance=(0, 0, 0, 0, 0), **settings):
    problem = SubsetObjective(5, 1, 5, score, lambda: np.array(relevance))
    return search_subsets(problem, build_optimizer(name, settings), 100, 0)


def test_greedy_stops_at_a_local_optimum():
    target = hidden_subset(0, 12, 3)
    found = search_masks(lambda masks: (masks != target).sum(axis=1), 12, "greedy", 600)
    assert np.array_equal(found.masks[found.best], target)
    assert len(found.history) == len(found.masks) == 12 + 11 + 10 + 1 + 9


@pytest.mark.parametrize("seed", range(5))
def test_auto_follows_the_path_of_greedy_too(seed):
    costs = np.random.default_rng(seed).random(2**16)
    auto, greedy = (
        search_masks(lambda masks: costs[masks @ 2 ** np.arange(16)], 16, name, 300, seed)
        for name in ("auto", "greedy")
    )
    assert set(map(bytes, greedy.masks)) <= set(map(bytes, auto.masks))


def test_the_filter_scores_each_start_of_the_ranking():
    found = run("filter", lambda masks: np.ones((len(masks), 2)), relevance=(2, 9, 0, 5, 1))
    assert found.masks.sum(axis=0).tolist() == [3, 5, 1, 4, 2]


def test_sfsm_keeps_features_that_reach_both_medians():
    errors, misses = np.array([1, 2, 3, 4, 5]), np.array([1, 5, 3, 2, 4])

    def score(masks):
        return np.column_stack([masks @ errors, masks @ errors, masks @ misses])

    strict, fittest = run("sfsm", score, strict=True), run("sfsm", score)
    assert np.flatnonzero(strict.masks[strict.best]).tolist() == [0, 2]
    assert np.flatnonzero(fittest.masks[fittest.best]).tolist() == [0]


def test_rfsm_keeps_the_most_accurate_subset_that_matches_all_features():
    errors, misses = np.array([[0, 0.9, 0.1, 0.3, 0.2, 0.3], [0, 0, 0.9, 0.5, 0.5, 0.5]])

    def score(masks):
        sizes = masks.sum(axis=1)
        return np.column_stack([sizes, errors[sizes], misses[sizes]])

    found = run("rfsm", score, strict=True)
    assert found.masks[found.best].sum() == 4  # two are more accurate, but miss more attacks


def test_of_equally_accurate_subsets_rfsm_keeps_the_smallest():
    def score(masks):
        sizes = masks.sum(axis=1)
        return np.column_stack([sizes, sizes < 2, sizes < 3])

    found = run("rfsm", score, strict=True)
    assert found.masks.sum(axis=1).tolist() == [5, 4, 3, 2, 1]
    assert (found.masks[1:] <= found.masks[:-1]).all()
    assert found.masks[found.best].sum() == 3


@pytest.mark.parametrize(
    ("name", "needed"),
    [("greedy", 12 + 11 + 10 + 1 + 9), ("filter", 12), ("rfsm", 12), ("sfsm", 13)],
)
def test_a_method_is_cut_short_by_any_budget_below_its_need(name, needed):
    target = hidden_subset(0, 12, 3)
    for budget in range(1, needed + 3):
        found = search_masks(lambda masks: (masks != target).sum(axis=1), 12, name, budget)
        assert found.cut_short == (budget < needed)


@pytest.mark.parametrize(
    ("name", "budget", "cut_short"),
    [
        ("pso", 30, False),
        ("ffa-alo", 30, True),  # the ant lions never had their turn
        ("ffa-alo", 600, False),
        ("cascade:greedy,pso", 30, True),
        ("cascade:greedy,pso", 600, False),
    ],
)
def test_a_hybrid_is_cut_short_if_a_member_is(name, budget, cut_short):
    target = hidden_subset(0, 12, 3)
    found = search_masks(lambda masks: (masks != target).sum(axis=1), 12, name, budget)
    assert found.cut_short == cut_short
