"""`minimize`: any optimizer on a function of real numbers."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from swarmids.search.driver import drive
from swarmids.search.optimizer import Optimizer, Task
from swarmids.search.registry import build_optimizer
from swarmids.search.space import Box
from swarmids.support.errors import InputError
from swarmids.support.settings import check_range
from swarmids.support.threads import Mapper, thread_count, workers


@dataclass(frozen=True)
class Minimum:
    """What `minimize` found. The names are those of SciPy's `OptimizeResult`.

    Attributes
    ----------
    x : ndarray of shape (n_variables,)
        The best point.
    fun : float
        The function's value there.
    nfev : int
        The number of evaluations.
    history : ndarray of shape (nfev,)
        The lowest value after each evaluation.
    """

    x: np.ndarray
    fun: float
    nfev: int
    history: np.ndarray = field(repr=False)


def minimize(
    f: Callable[[np.ndarray], Any],
    bounds: Any,
    optimizer: Any = "pso",
    max_evaluations: int = 5000,
    seed: int | np.random.Generator | None = 0,
    *,
    x0: Any = None,
    vectorized: bool = False,
    n_jobs: int | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Minimum:
    """Find a low value of a function of real numbers.

    Parameters
    ----------
    f : callable
        Takes a point, an ndarray of shape (n_variables,), and returns a number. NaN never wins.
    bounds : sequence of (float, float), or scipy.optimize.Bounds
        The finite lowest and highest value of each variable.
    optimizer : str, Swarm subclass or its instance, default="pso"
        A name such as "gwo", a hybrid such as "geo-ssa" or "relay:gwo,pso", or "module:name".
        "auto" means "pso" here, and those that search subsets only are refused.
    max_evaluations : int, default=5000
        The budget: how many points are scored.
    seed : int, numpy.random.Generator or None, default=0
        It alone decides the result, whatever `n_jobs` is.
    x0 : array-like of shape (n_variables,) or (n_points, n_variables), optional
        Points within the bounds that open the first population.
    vectorized : bool, default=False
        Whether `f` takes a matrix with a row for each agent, and returns a value for each.
    n_jobs : int, optional
        The threads that call `f`, unless it is vectorized. By default one; -1 is one for each core.
    settings : dict, optional
        The optimizer's settings, which its class lists, as in ``{"population": 30}``.

    Returns
    -------
    Minimum
        With the best point `x`, its value `fun`, the number of evaluations `nfev`, and `history`,
        the lowest value after each.

    Raises
    ------
    InputError
        If an argument is wrong, or `f` gives NaN at every point tried.

    Examples
    --------
    >>> found = minimize(lambda x: ((x - 3) ** 2).sum(), [(0, 10)] * 2)
    >>> found.x.round(3), found.nfev
    (array([3., 3.]), 5000)
    """
    search = build_optimizer(optimizer, settings, continuous=True)
    assert isinstance(search, Optimizer)
    check_range("max_evaluations", max_evaluations, 1, whole=True)
    low, high = _limits(bounds)
    rng = _generator(seed)
    with workers(1 if vectorized else thread_count(n_jobs)) as mapper:
        objective = _Objective(f if vectorized else _rowwise(f, mapper), low, high, x0)
        task = Task(Box(len(low)), max_evaluations, rng, objective.initial)
        history = drive(search, task, objective, "Minimising")
    if np.isnan(objective.lowest):
        raise InputError("The function gave NaN at every point tried. Check it, and the bounds.")
    return Minimum(objective.best, float(objective.lowest), len(history), history)


class _Objective:
    """The user's function, mapped onto the box [-1, 1]. It keeps the best point as scored."""

    def __init__(
        self, f: Callable[[np.ndarray], Any], low: np.ndarray, high: np.ndarray, x0: Any
    ) -> None:
        self.f, self.low, self.high = f, low, high
        self.centre, self.radius = low / 2 + high / 2, high / 2 - low / 2
        self.given = _starts(x0, low, high)
        self.initial = (self.given - self.centre) / np.where(self.radius > 0, self.radius, 1)
        self.best, self.lowest = self.centre, np.nan

    def __call__(self, positions: np.ndarray) -> np.ndarray:
        points = np.minimum(np.maximum(self.centre + self.radius * positions, self.low), self.high)
        if len(self.given):  # the first batch opens with x0, which the mapping may have rounded
            points[: len(self.given)] = self.given[: len(points)]
            self.given = self.given[:0]
        values = np.array(self.f(points.copy()), dtype=np.float64).ravel()
        if len(values) != len(points):
            raise InputError(
                f"The function must give one number for each point: it gave {len(values)} "
                f"for {len(points)}."
            )
        lowest = np.fmin.reduce(values)
        if lowest < self.lowest or math.isnan(self.lowest):
            self.best, self.lowest = points[(values == lowest).argmax()], lowest
        return values


def _rowwise(f: Callable[[np.ndarray], Any], mapper: Mapper) -> Callable[[np.ndarray], Any]:
    return lambda points: mapper(f, points)


def _generator(seed: Any) -> np.random.Generator:
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise InputError(f"seed must be a whole number of at least 0, not {seed!r}.") from None


def _limits(bounds: Any) -> tuple[np.ndarray, np.ndarray]:
    message = "bounds must be a finite (low, high) pair for each variable, with low <= high."
    try:
        pairs = np.column_stack([bounds.lb, bounds.ub]) if hasattr(bounds, "lb") else list(bounds)
        low, high = np.array(pairs, dtype=np.float64).T.copy()
    except (TypeError, ValueError):
        raise InputError(message) from None
    if low.ndim != 1 or not (np.isfinite([low, high]).all() and (low <= high).all()):
        raise InputError(message)
    return low, high


def _starts(x0: Any, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    if x0 is None:
        return np.empty((0, len(low)))
    message = f"x0 must be one or more points of {len(low)} numbers within the bounds."
    try:
        points = np.array(x0, dtype=np.float64, ndmin=2)
    except (TypeError, ValueError):
        raise InputError(message) from None
    if points.shape[1:] != low.shape or not ((low <= points) & (points <= high)).all():
        raise InputError(message)
    return points
