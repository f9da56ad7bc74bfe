"""What every optimizer must do, as a check that users can run on theirs."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from swarmids.search.continuous import minimize
from swarmids.search.discrete import SubsetObjective, SubsetResult, search_subsets
from swarmids.search.registry import build_optimizer
from swarmids.support.user_code import describe_error, reference_to

FEATURES = 30


def check_optimizer(optimizer: Any, settings: Mapping[str, Any] | None = None) -> None:
    """Run on an optimizer the contract tests that every built-in one passes.

    They try few and many features, tiny budgets, size limits, and costs that are equal, zero,
    negative or NaN, and check that the seed alone decides the result.

    Parameters
    ----------
    optimizer : str, Swarm subclass or its instance, or callable
        Whatever `SwarmSelector` takes, such as a function ``search(problem, budget, seed)``.
    settings : dict, optional
        The optimizer's settings, as in ``{"population": 30}``.

    Raises
    ------
    AssertionError
        If it breaks a promise, which the message names.
    InputError
        If it is no optimizer, or its settings are wrong.

    Warns
    -----
    UserWarning
        If it finds a hidden subset no better than random search does.

    Examples
    --------
    >>> check_optimizer("gwo", {"population": 10})
    """
    name, built = reference_to(optimizer), build_optimizer(optimizer, settings)

    @contextmanager
    def promise(text: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            raise AssertionError(f"{name} must {text}. {describe_error(error)}") from error

    def search(cost: Callable[..., Any], features: int, budget: int, **more: Any) -> SubsetResult:
        return _search(optimizer, settings, cost, features, budget, **more)

    for features, budget in ((2, 50), (20, 1), (20, 137), (500, 70)):
        with promise(f"search {features} features with a budget of {budget}"):
            found = search(_rugged, features, budget)
            _require(found.masks.any(axis=1).all(), "It scored the empty subset.")
    for sizes in ((1, 3), (4, 4)):
        with promise(f"search subsets of {sizes[0]} to {sizes[1]} features"):
            counts = search(_rugged, FEATURES, 90, sizes=sizes).masks.sum(axis=1)
            _require(sizes[0] <= counts.min() <= counts.max() <= sizes[1], "It scored others.")
    with promise("bear costs that are equal, zero, negative or NaN"):
        search(lambda masks: np.zeros(len(masks)), FEATURES, 90)
        search(lambda masks: -_rugged(masks), FEATURES, 90)
        search(lambda m: np.where(m[:, 0] & m[:, 1], np.nan, _rugged(m)), 10, 150)
    with promise("depend on the seed alone, or it can be neither repeated nor resumed"):
        first, second = (search(_rugged, FEATURES, 200).masks for _ in range(2))
        _require(np.array_equal(first, second), "Draw only from self.rng, or from the seed.")
    if getattr(built, "continuous", False):
        with promise("move to positions that are numbers"):
            minimize(_sphere, [(-5, 5)] * 3, optimizer, 333, vectorized=True, settings=settings)
    target = np.arange(FEATURES) % 4 == 0

    def wrong_bits(searcher: Any, its_settings: Mapping[str, Any] | None) -> float:
        runs = (
            _search(
                searcher,
                its_settings,
                lambda m: (m != target).sum(axis=1),
                FEATURES,
                400,
                seed=seed,
            )
            for seed in range(3)
        )
        return sum(found.history[-1] for found in runs)

    with promise("search for a hidden subset"):
        missed = wrong_bits(optimizer, settings)
    if missed >= wrong_bits("random", None):
        warnings.warn(f"{name} finds a hidden subset no better than random search.", stacklevel=2)


def _search(
    optimizer: Any,
    settings: Mapping[str, Any] | None,
    cost: Callable[[np.ndarray], np.ndarray],
    features: int,
    budget: int,
    sizes: tuple[int, int] | None = None,
    seed: int = 0,
) -> SubsetResult:
    objective = SubsetObjective(
        features,
        *(sizes or (1, features)),
        score=lambda masks: np.column_stack([cost(masks)] * 3).astype(np.float64),
        relevance=lambda: np.zeros(features),
    )
    return search_subsets(objective, build_optimizer(optimizer, settings), budget, seed)


def _rugged(masks: np.ndarray) -> np.ndarray:
    return 1.5 + np.sin((masks * np.arange(1, masks.shape[1] + 1) ** 1.5).sum(axis=1))


def _sphere(points: np.ndarray) -> np.ndarray:
    _require(not np.isnan(points).any(), "A position holds NaN.")
    return ((points - 1) ** 2).sum(axis=1)


def _require(holds: Any, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)
