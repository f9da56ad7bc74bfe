"""A cheap guess at the cost of subsets not yet scored: a Gaussian process on those that were."""

import numpy as np
from numba import njit

KEPT = 80  # of the best subsets, and as many of the latest; more would cost more than they tell
NOISE = 0.02  # the share of the costs' variance that no likeness explains


class Surrogate:
    """Subsets are alike by the share of their features that they have in common (Jaccard)."""

    def __init__(self, features: int) -> None:
        self.masks, self.costs = np.empty((0, features), dtype=bool), np.empty(0)

    def add(self, masks: np.ndarray, costs: np.ndarray) -> None:
        masks, costs = np.vstack([self.masks, masks]), np.append(self.costs, costs)
        order = np.argsort(costs, kind="stable")
        kept = np.sort(np.append(order[:KEPT], np.sort(order[KEPT:])[-KEPT:]))
        self.masks, self.costs = masks[kept], costs[kept]

    def leaders(self) -> np.ndarray:
        """The subsets that it keeps, the best first."""
        return self.masks[np.argsort(self.costs, kind="stable")]

    def predict(self, masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each subset's expected cost and the doubt in it, on a standardised scale."""
        # On a log scale a few very bad subsets do not drown the differences among the good.
        excess = self.costs - self.costs.min()
        scaled = np.log(excess + (np.median(excess) or excess.max() or 1))
        scaled = (scaled - scaled.mean()) / (scaled.std() or 1)
        return _posterior(np.vstack([self.masks, masks]).T.copy(), scaled)


@njit(cache=True, nogil=True, error_model="numpy")
def _posterior(by_feature: np.ndarray, costs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and deviation of the subsets that follow the scored ones in `by_feature`'s columns.

    One Cholesky elimination runs over the covariances and the costs side by side. BLAS is avoided
    because its threads would ignore `n_jobs`, and its rounding depends on their number.
    """
    known, count = len(costs), by_feature.shape[1]
    sizes = np.zeros(count, np.float32)
    for has in by_feature:
        for j in range(count):
            sizes[j] += has[j]
    solved = np.zeros((known, count + 1), np.float32)
    mean, variance = np.zeros(count - known, np.float32), np.ones(count - known, np.float32)
    for i in range(known):
        row, own, one = solved[i, i:], sizes[i:], np.float32(1)
        for feature in range(len(by_feature)):
            if by_feature[feature, i]:
                has = by_feature[feature, i:]
                for j in range(len(has)):
                    row[j] += np.float32(has[j])
        for j in range(len(own)):  # as if all shared one more feature, so that none is empty
            row[j] = (row[j] + one) / (sizes[i] + own[j] - row[j] + one)
        row[0] += NOISE
        row[-1] = costs[i]
        for earlier in range(i):
            above, factor = solved[earlier, i:], solved[earlier, i]
            for j in range(len(row)):
                row[j] -= factor * above[j]
        scale = one / np.sqrt(row[0])
        for j in range(len(row)):
            row[j] *= scale
        new, weight = solved[i, known:], row[-1]
        for j in range(len(mean)):
            mean[j] += weight * new[j]
            variance[j] -= new[j] * new[j]
    for j in range(len(variance)):
        variance[j] = np.sqrt(max(variance[j], 0))
    return mean, variance
