"""What population optimizers share. Each adds its rule for one move."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from swarmids.search.optimizer import Optimizer, Task
from swarmids.search.space import Subsets, corners
from swarmids.search.transfer import TRANSFERS, binarise
from swarmids.support.errors import InputError
from swarmids.support.settings import unknown_name

Scored = tuple[np.ndarray, np.ndarray]  # positions, and the cost of each


@dataclass(kw_only=True)
class Swarm(Optimizer):
    """The base class of optimizers that move a population through the box [-1, 1].

    Subclass it as a keyword-only dataclass, whose fields are the settings, and write `move`.
    Override `begin` to set up what the rule remembers, and `settle` to accept only some moves.
    The subclass, or an instance, then serves as the `optimizer` of `SwarmSelector`, `Detector` and
    `minimize`, and as ``module:name`` in hybrids, commands and studies. `check_optimizer` tests it.

    Parameters
    ----------
    population : int, default=20
        The number of agents, from 2 to 2,000.
    transfer : str, default="s2"
        The transfer function, which turns a move into a subset. `minimize` does not use it.

        - "threshold": a feature is in where its coordinate is positive.
        - "s1" to "s4": it is in with chance ``1 / (1 + exp(-kx))``, for k = 2, 1, 1/2 and 1/3.
        - "v1" to "v4": it is flipped with chance ``|erf(x √π/2)|``, ``|tanh x|``,
          ``|x| / √(1 + x²)`` or ``|(2/π) atan(πx/2)|``, where x is the step just taken.

    Attributes
    ----------
    positions : ndarray of shape (agents, dimensions)
        Where each agent is.
    costs : ndarray of shape (agents,)
        The fitness of each position. It is finite, and lower is better.
    best : ndarray of shape (dimensions,)
        The best position so far.
    best_cost : float
        Its fitness.
    progress : float
        The share of the budget spent, from 0 to 1. Every built-in schedule follows it, and not a
        count of iterations, so equal budgets cost the same for every optimizer.
    rng : numpy.random.Generator
        The only source of chance to use, so that a search can be repeated and resumed.
    task : Task
        The search in hand: its `budget` of evaluations, and its `space` with its `dimensions`.
    ranges : dict of str to (float, float)
        A class attribute that bounds numeric settings, as in ``{"width": (0, 2)}``. Without an
        entry, a setting may be negative only if its default is.

    Notes
    -----
    For the S shapes the box is stretched with the number of features, so that "s2" flips one or
    two bits of an agent at rest. That keeps a swarm from collapsing on a few subsets, as several
    do under "threshold". After an S or V draw, the agent lands on the corner that spells the
    subset scored. A subset that is empty or over the size limit gains or loses the features that
    its move leaned to most or least.

    `help("swarmids.search.hybrids")` tells how two optimizers combine.

    Examples
    --------
    >>> from swarmids import minimize
    >>> @dataclass(kw_only=True)
    ... class Drift(Swarm):
    ...     width: float = 0.5
    ...
    ...     def move(self):
    ...         spread = self.width * (1 - self.progress)
    ...         return self.best + self.rng.normal(0, spread, self.positions.shape)
    >>> minimize(lambda x: ((x - 3) ** 2).sum(), [(0, 10)] * 2, Drift(width=0.2)).x.round(1)
    array([3., 3.])
    """

    population: int = 20
    transfer: str = "s2"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.transfer not in TRANSFERS:
            raise unknown_name("transfer function", self.transfer, TRANSFERS)

    def start(self, task: Task) -> None:
        super().start(task)
        self.positions, self.costs = self.empty_batch, np.empty(0)
        self.is_binary = isinstance(task.space, Subsets) and self.transfer != "threshold"

    def begin(self) -> None:
        """Set up what the rule remembers, once the first population is scored."""

    @abstractmethod
    def move(self) -> np.ndarray:
        """Propose the next positions.

        Returns
        -------
        ndarray of shape (agents, dimensions)
            They may lie outside the box, and are then clipped to it. NaN is an error.
        """

    def settle(self, moved: np.ndarray, costs: np.ndarray) -> None:
        """Update `positions` and `costs` from the scored moves. By default every move is accepted.

        Parameters
        ----------
        moved : ndarray of shape (agents, dimensions)
            The positions as they were scored: within the box, and after the transfer function.
        costs : ndarray of shape (agents,)
            The fitness of each.
        """
        self.positions, self.costs = moved, costs

    def origins(self) -> np.ndarray:
        """Say where each of the last moves began, which the V-shaped transfer functions need.

        Returns
        -------
        ndarray of shape (agents, dimensions) or (dimensions,)
            By default `positions`.
        """
        return self.positions

    @property
    def agents(self) -> int:
        """The number of rows of `positions`. By default it is `population`."""
        return self.population

    def propose(self) -> np.ndarray:
        if not len(self.costs):
            return self._first_population()
        moved = self._checked_move()
        if not self.is_binary:
            return moved
        bits = binarise(self.transfer, moved, self.origins(), self.rng)
        # Each value keeps its bit's sign. The move decides which bits `repair` drops or adds first.
        weighted = (2 * bits + moved.clip(-1, 1)) / 3
        return corners(self.task.space.repair(weighted, self.rng) > 0)

    def learn(self, costs: np.ndarray) -> None:
        if len(self.costs):
            self.settle(self.batch, costs)
        else:
            self.positions, self.costs = fittest(self.agents, (self.batch, costs))
            self.begin()

    def adopt(self, position: np.ndarray, cost: float) -> None:
        super().adopt(position, cost)
        if len(self.costs):
            agent = self.costs.argmin()
            self.positions[agent], self.costs[agent] = position, cost

    def survivors(self) -> np.ndarray:
        """The last population, with the best so far in place of its worst agent if it lacks it."""
        if len(self.costs) and self.costs.min() <= self.best_cost:
            return self.positions
        return np.vstack([self.best, self.positions[self.costs.argsort(kind="stable")[:-1]]])

    def uniform(self, low: float = 0.0, high: float = 1.0) -> np.ndarray:
        """Draw a number from `rng` for each coordinate of each agent.

        Parameters
        ----------
        low, high : float, default=0.0 and 1.0
            The limits of the uniform distribution.

        Returns
        -------
        ndarray of shape (agents, dimensions)
        """
        return self.rng.uniform(low, high, self.positions.shape)

    def _checked_move(self) -> np.ndarray:
        before, name = self.positions.copy(), type(self).__name__
        moved = np.asarray(self.move(), dtype=np.float64)
        if moved is self.positions:
            # It moved them in place, but `origins` and `settle` need them as they were.
            self.positions = before
        if moved.shape[1:] != before.shape[1:]:
            raise InputError(
                f"{name}.move must return a row for each agent, as self.positions has: "
                f"{before.shape}, not {moved.shape}."
            )
        if np.isnan(moved).any():
            raise InputError(f"{name}.move returned NaN. Look for a division by a distance of 0.")
        return moved

    def _first_population(self) -> np.ndarray:
        given, space = self.task.initial, self.task.space
        first = np.vstack([given, space.draw(max(self.agents - len(given), 0), self.rng)])
        return corners(first > 0) if self.is_binary else first


def fittest(count: int, *sets: Scored) -> Scored:
    """The best `count` of these positions, best first. Of equals, the earlier wins."""
    positions, costs = (np.concatenate(parts) for parts in zip(*sets, strict=True))
    order = costs.argsort(kind="stable")[:count]
    return positions[order], costs[order]


def roulette(weights: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """For each uniform draw, an index with a chance in proportion to its weight."""
    wheel = weights.cumsum()
    return wheel[:-1].searchsorted(draws * wheel[-1], side="right")


def normalised(costs: np.ndarray) -> np.ndarray:
    """Costs from 0 for the best to 1 for the worst, whatever their sign and scale."""
    above = costs - costs.min()
    return above / (above.max() or 1.0)


def keep_better(memory: Scored, found: Scored) -> None:
    """Overwrite each agent's remembered position where it has found a better one."""
    better = found[1] < memory[1]
    np.copyto(memory[0], found[0], where=better[:, None])
    np.copyto(memory[1], found[1], where=better)


def spiral(x: np.ndarray, centre: np.ndarray, turn: np.ndarray, tightness: float) -> np.ndarray:
    """The point at `turn` on a logarithmic spiral from x around the centre."""
    return np.abs(centre - x) * (np.exp(tightness * turn) * np.cos(2 * np.pi * turn)) + centre
