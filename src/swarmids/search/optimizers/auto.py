"""The default search: a swarm of good subsets, guided by a surrogate, which never repeats one."""

from bisect import insort
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, combinations, islice
from statistics import median

import numpy as np

from swarmids.search.optimizer import SubsetSearch
from swarmids.search.surrogate import Surrogate

Subset = frozenset[int]
Move = tuple[Subset, Subset | None]  # a subset to try, and the scored one that it came from
Batch = dict[Subset, Subset | None]

LEADERS = 16  # the best subsets so far, from which followers start
FOLLOWERS = 16  # drawn for each place in a round; the surrogate picks among them
DARING = 6.0  # how much the doubt in a follower's cost counts in its favour
CLIMB = 64  # single changes of the best subset that fail before a climb ends
GROW = 6  # the budget for each feature that leaves room to grow a subset from a small one
WALK = 18  # and that leaves room for greedy search's path too
WIDE = 100  # past so many features the surrogate knows too few subsets to lead the search
SCOUT_SIZES = (4, 5, 5, 6, 6, 7, 8)  # large enough to hold a few features that only work together


@dataclass(kw_only=True)
class AutoSearch(SubsetSearch):
    """The default search: `auto`. It searches subsets only, and never proposes one twice.

    It opens with small subsets of the most relevant features by mutual information, and tries large
    ones once half of the budget is spent. Followers swap, add and drop features of the leading
    subsets, and a Gaussian process fitted to the scores so far picks those worth scoring. Scouts
    try small random subsets. The less the leaders have gained on chance, the more scouts go out,
    which is how it finds features that matter only together. It ends by climbing from the best
    subset, one feature at a time.

    With over 100 features, or under six evaluations a feature, it opens with subsets of all sizes
    and climbs from the start, first by the changes that paid last time. Given 18 evaluations a
    feature, it also follows the path of `Greedy`, and ends no worse if the budget lasts.

    Parameters
    ----------
    population : int, default=16
        The number of subsets scored side by side, from 2 to 2,000.

    Examples
    --------
    >>> from swarmids import SwarmSelector
    >>> X = np.random.default_rng(0).random((200, 6))
    >>> selector = SwarmSelector(optimizer=AutoSearch(population=8), max_evaluations=60)
    >>> selector.fit(X, X[:, 2] > 0.5).get_support(indices=True)
    array([2])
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
        # A large subset would take an early lead, and the search would then only prune it. So the
        # large ones wait until half of the budget is spent.
        if self.grows:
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
        self.surrogate = Surrogate(self.space.dimensions)
        self.grows = self.space.dimensions <= min(self.task.budget / GROW, WIDE)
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
        cost, best = self.best_cost, _subset(self.best > 0)
        self._order_changes()
        batch = self._fresh({}, self._combined(), self.population)
        self.origin = best
        climbs = not self.grows or self.task.budget - self.spent <= CLIMB
        if climbs and self.tries.get(best, 0) < CLIMB:
            self._fresh(batch, self._changes(best), self.population)
            self.tries[best] = self.tries.get(best, 0) + len(batch)
        if self.progress >= 0.5:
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
            self.seen[subset] = cost
            if parent is not None and len(changed := subset ^ parent) == 1:
                (feature,) = changed
                gain = self.gains[int(feature in parent), feature] = self.seen[parent] - cost
                if gain > 0 and parent == self.origin:
                    insort(self.paid, (-gain, feature))
        self.surrogate.add(self.masks, costs)
        # On an island, the best may have come from the other member.
        if self.spent and (best := _subset(self.best > 0)) not in self.seen:
            self.seen[best] = self.best_cost
            self.surrogate.add(self.best[None] > 0, np.array([self.best_cost]))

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
        """Variations on the leaders, in the order of what the surrogate hopes of them."""
        leaders, count = self.surrogate.leaders(), FOLLOWERS * self.population
        pick, kind, out, into, mate = self.rng.random((5, count))
        masks = leaders[_favoured(min(LEADERS, len(leaders)), pick)]
        # Most swap a feature. The rest only drop or add one, or move towards another good subset.
        sizes = masks.sum(axis=1)
        drops, adds = (kind < 0.6) & (sizes > 0), (kind > 0.15) & (kind < 0.85)
        dropped = np.cumsum(sizes) - sizes + (out * sizes).astype(int)
        masks.flat[np.flatnonzero(masks)[dropped[drops]]] = False
        masks[adds, (into[adds] * self.space.dimensions).astype(int)] = True
        moves = kind >= 0.85
        mates = leaders[(mate[moves] * min(3 * LEADERS, len(leaders))).astype(int)]
        taken = self.rng.integers(2, size=mates.shape, dtype=bool)
        masks[moves] = np.where(taken, mates, masks[moves])
        # The best subset's single changes always take part.
        changed = [*np.flatnonzero(leaders[0])[:CLIMB], *self.to_add[: 2 * CLIMB]]
        masks = np.vstack([leaders[0] ^ np.equal.outer(changed, np.arange(masks.shape[1])), masks])
        sizes = masks.sum(axis=1)
        masks = masks[(self.space.smallest <= sizes) & (sizes <= self.space.largest)]
        expected, doubt = self.surrogate.predict(masks)
        for row in np.argsort(expected - DARING * doubt, kind="stable"):
            yield _subset(masks[row]), None

    def _scouts(self) -> Iterator[Move]:
        space = self.space
        for draw in self.rng.integers(len(SCOUT_SIZES), size=4 * self.population):
            size = min(max(SCOUT_SIZES[draw], space.smallest), space.largest)
            yield frozenset(self.rng.choice(space.dimensions, size, replace=False).tolist()), None


def _subset(mask: np.ndarray) -> Subset:
    return frozenset(mask.nonzero()[0].tolist())


def _favoured(count: int, draws: np.ndarray) -> np.ndarray:
    """Ranks below `count`, with a chance that falls as one over the rank."""
    return ((count + 1) ** draws).astype(int) - 1
