"""The threshold that keeps false alarms within their budget."""

from math import ceil
from typing import NamedTuple

import numpy as np

# A rate is measured only where it leaves room for this many alarms among distinct normal records.
FEWEST_ALARMS = 2
# With this many its relative error is about 1/7, and more held-out records are not worth a fit.
ENOUGH_ALARMS = 50


class Threshold(NamedTuple):
    value: float | None  # None: take the likeliest class
    reason: str


def choose_threshold(
    normal: np.ndarray,
    attacks: np.ndarray,
    rate: float,
    distinct: int,
    lowest: float = 0.0,
    weights: np.ndarray | None = None,
) -> Threshold:
    """A threshold that at most `rate` of the `normal` scores lie strictly above.

    Parameters
    ----------
    normal, attacks : ndarray
        The scores of each kind of record, from a model that did not see them.
    rate : float
        The share of the normal records that may be flagged.
    distinct : int
        How many of the normal records differ. Too few to measure the rate give no threshold.
    lowest : float, default=0.0
        A floor for the threshold. With one, any number of normal records will do.
    weights : ndarray, default=None
        How many records each normal one stands for.
    """
    needed = ceil(FEWEST_ALARMS / rate)
    if not len(normal) or (distinct < needed and not lowest):
        return Threshold(
            None,
            f"a false-alarm rate of {rate:g} takes {needed:,} distinct held-out normal records "
            f"to measure, and there are {distinct:,}",
        )
    edge = _highest_unflagged(normal, rate, np.ones(len(normal)) if weights is None else weights)
    higher = normal[normal > edge] if normal.max() > edge else attacks[attacks > edge]
    if not len(higher) and (len(attacks) or edge >= 1):
        return Threshold(
            None,
            f"over {rate:g} of the held-out normal records score as high as any attack, "
            "so that no record would pass a threshold",
        )
    # A threshold midway to the next score flags the same records, and lies on no tied score.
    middle = (edge + higher.min()) / 2 if len(higher) else edge
    value = max(float(middle if not len(higher) or middle < higher.min() else edge), lowest)
    above = np.count_nonzero(normal > value)
    return Threshold(value, f"{above:,} of {len(normal):,} held-out normal records score above it")


def _highest_unflagged(scores: np.ndarray, rate: float, weights: np.ndarray) -> float:
    """The score at which, counting from the top, the budget runs out."""
    order = np.argsort(-scores)
    spent = np.cumsum(weights[order])
    allowed = int(np.searchsorted(spent, rate * spent[-1] + 1e-9, "right"))
    return scores[order[min(allowed, len(scores) - 1)]]
