"""The default search: a swarm of good subsets with local search, which never repeats one."""

from bisect import insort
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, combinations, islice
from statistics import median
from typing import TypeVar

import numpy as np

from swarmids.search.optimizer import SubsetSearch

Item = TypeVar("Item")
Subset = frozenset[int]
Move = tuple[Subset, Subset | None]  # a subset to try, and the scored one that it came from
Batch = dict[Subset, Subset | None]

LEADERS = 24  # the best subsets so far, from which followers start
CLIMB = 64  # single changes of the best subset that fail before the swarm spreads out
WALK = 12  # the budget for each feature that leaves room for greedy search's path too
GROW = 4  # the budget for each feature that leaves room to grow a subset from a small one
SCOUT_SIZES = (4, 5, 5, 6, 6, 7, 8)  # large enough to hold a few features that only work together


@dataclass(kw_only=True)
class AutoSearch(SubsetSearch):
    """While the best subset can still be improved by one change, all agents climb from it. They
    try first the changes that paid last time, and then all that paid at once. Where the budget
    allows, they also follow greedy search's path, and so end no worse than it.

    From a local optimum they spread out. Followers swap a leader's features or move towards another
    leader. Scouts try small random subsets, and are the more numerous the less the leaders have
    gained on chance: that is when features may matter only together.
    """

    population: int = 16

    def steps(self) -> Iterator[np.ndarray]:
        self._begin()
        space = self.space
        sizes = range(space.smallest, space.largest + 1)
        every = chain.from_iterable(combinations(range(space.dimensions), k) for k in sizes)
        leftovers = ((frozenset(features), None) for features in every)
        opening = space.sizes(self.population // 2 + 1)
        self.reserve = self._prefixes(opening)
        # A large subset would take an early lead, and the search would then only prune it.
        if GROW * space.dimensions <= self.task.budget:
            opening = np.array(sizes[: len(opening)])
        batch = self._fresh({}, self._prefixes(opening), len(opening))
        self._fresh(batch, self._scouts(), self.population)
        chance: list[float] = []
        while self._fresh(batch, leftovers, self.population):
            masks = np.zeros((len(batch), space.dimensions), dtype=bool)
            for mask, subset in zip(masks, batch, strict=True):
                mask[list(subset)] = True
            yield masks
            chance = chance or self.costs.tolist()
            self._record(batch.items(), self.costs)
            batch = self._plan(median(chance))

    def _begin(self) -> None:
        self.seen: dict[Subset, float] = {}
        self.leaders: list[tuple[float, int, Subset]] = []
        self.front: dict[int, Subset] = {}  # the best of each size
        self.ranking = self.space.ranking()
        # What adding and what dropping each feature last took off the cost.
        self.gains = np.zeros((2, self.space.dimensions))
        self.paid: list[tuple[float, int]] = []  # the last round's gainful changes
        self.tries: dict[Subset, int] = {}  # changes tried on each best subset
        affordable = self.space.smallest <= 1 and WALK * self.space.dimensions <= self.task.budget
        self.walker: Subset | None = frozenset() if affordable else None
        self.origin: Subset = frozenset()  # the best subset when the last round began
        self._record([(_subset(mask), None) for mask in self.masks], self.costs)

    def _plan(self, chance: float) -> Batch:
        """The next round. `chance` is the cost of a middling subset."""
        cost, _, best = self.leaders[0]
        self._order_changes()
        batch = self._fresh({}, self._combined(), self.population)
        self.origin = best
        if self.tries.get(best, 0) < CLIMB:
            self._fresh(batch, self._changes(best), self.population)
            self.tries[best] = self.tries.get(best, 0) + len(batch)
        self._fresh(batch, self.reserve, self.population)
        self._fresh(batch, self._greedy_steps(), self.population)
        unexplained = min(max(cost / chance, 0), 1) if chance > 0 else 0
        scouts = round((self.population - len(batch)) * (0.05 + 0.85 * unexplained**3))
        self._fresh(batch, self._followers(), self.population - scouts)
        return self._fresh(batch, self._scouts(), self.population)

    def _fresh(self, batch: Batch, moves: Iterable[Move], size: int) -> Batch:
        """Fill the batch up to `size` with allowed subsets that are new."""
        new = (
            (subset, parent)
            for subset, parent in moves
            if self.space.smallest <= len(subset) <= self.space.largest
            and subset not in self.seen
            and subset not in batch
        )
        for subset, parent in islice(new, max(size - len(batch), 0)):
            batch[subset] = parent
        return batch

    def _record(self, moves: Iterable[Move], costs: np.ndarray) -> None:
        self.paid = []
        for (subset, parent), cost in zip(moves, costs.tolist(), strict=True):
            self._remember(subset, cost)
            if parent is not None and len(changed := subset ^ parent) == 1:
                (feature,) = changed
                gain = self.gains[int(feature in parent), feature] = self.seen[parent] - cost
                if gain > 0 and parent == self.origin:
                    insort(self.paid, (-gain, feature))
        if self.spent:  # on an island, the best may have come from the other member
            self._remember(_subset(self.best > 0), self.best_cost)

    def _remember(self, subset: Subset, cost: float) -> None:
        if subset not in self.seen:
            self.seen[subset] = cost
            if cost < self.seen[self.front.setdefault(len(subset), subset)]:
                self.front[len(subset)] = subset
            if len(self.leaders) < LEADERS or cost < self.leaders[-1][0]:
                self._promote(subset, cost)

    def _promote(self, subset: Subset, cost: float) -> None:
        """Leaders keep apart, or they would all be the best subset with one idle feature more."""
        near = [leader for leader in self.leaders if len(leader[2] ^ subset) == 1]
        if not near or cost < near[0][0]:
            self.leaders = [leader for leader in self.leaders if leader not in near]
            insort(self.leaders, (cost, len(self.seen), subset))
            del self.leaders[LEADERS:]

    def _order_changes(self) -> None:
        """Rank the features to add and to drop: by their last gain, and else by relevance."""
        adding, dropping = self.ranking, self.ranking[::-1]
        self.to_add = adding[np.argsort(-self.gains[0, adding], kind="stable")].tolist()
        self.to_drop = dropping[np.argsort(-self.gains[1, dropping], kind="stable")].tolist()

    def _prefixes(self, sizes: np.ndarray) -> Iterator[Move]:
        """For each size, that many of the most relevant features."""
        return ((_subset(mask), None) for mask in self.space.prefixes(self.ranking, sizes))

    def _combined(self) -> Iterator[Move]:
        """The best 2, 4, 8 and so on of the last round's gainful changes, made at once."""
        features = [feature for _, feature in self.paid]
        for power in range(1, max(len(features) - 1, 0).bit_length() + 1):
            yield self.origin.symmetric_difference(features[: 2**power]), None

    def _changes(self, subset: Subset) -> Iterator[Move]:
        """Each subset that is one feature away, the most promising first."""
        adds = [f for f in self.to_add if f not in subset] * (len(subset) < self.space.largest)
        drops = [f for f in self.to_drop if f in subset] * (len(subset) > self.space.smallest)
        turns = sorted(chain(enumerate(drops), enumerate(adds)))
        return ((subset ^ {feature}, subset) for _, feature in turns)

    def _greedy_steps(self) -> Iterator[Move]:
        """What greedy search from no features has yet to score before its next step."""
        while self.walker is not None:
            near = [subset for subset, _ in self._changes(self.walker)]
            if unseen := [subset for subset in near if subset not in self.seen]:
                yield from ((subset, None) for subset in unseen)
                return
            step = min(near, key=self.seen.__getitem__, default=self.walker)
            self.walker = step if self.seen[step] < self.seen.get(self.walker, np.inf) else None

    def _followers(self) -> Iterator[Move]:
        """Half start from a leader, and half from the best subset of a slightly smaller size."""
        leaders = [subset for _, _, subset in self.leaders]
        size = len(leaders[0])
        smaller = [self.front[k] for k in (size, size - 1, size - 2) if k in self.front]
        changes: dict[Subset, Iterator[Move]] = {}
        for side, pick, kind, out, into in self.rng.random((8 * self.population, 5)).tolist():
            base = _favoured(leaders, pick) if side < 0.5 else smaller[int(pick * len(smaller))]
            if kind < 0.4:
                if base not in changes:
                    changes[base] = (m for m in self._changes(base) if m[0] not in self.seen)
                yield from islice(changes[base], 1)
            elif kind < 0.85 and base:
                dropped = _favoured([f for f in self.to_drop if f in base], out)
                yield base - {dropped} | {_favoured(self.to_add, into)}, base
            else:
                apart = np.array(sorted(base ^ leaders[int(out * len(leaders))]))
                yield base ^ set(apart[self.rng.random(len(apart)) < 0.5].tolist()), base

    def _scouts(self) -> Iterator[Move]:
        space = self.space
        for draw in self.rng.integers(len(SCOUT_SIZES), size=4 * self.population):
            size = min(max(SCOUT_SIZES[draw], space.smallest), space.largest)
            yield frozenset(self.rng.choice(space.dimensions, size, replace=False).tolist()), None


def _subset(mask: np.ndarray) -> Subset:
    return frozenset(np.flatnonzero(mask).tolist())


def _favoured(items: list[Item], draw: float) -> Item:
    """An item, with a chance that falls as one over its rank."""
    return items[int((len(items) + 1) ** draw) - 1]
