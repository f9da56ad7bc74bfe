"""How much a method's subsets of features agree with each other."""

import numpy as np

from swarmids.metrics.rates import share


def nogueira(masks: np.ndarray) -> float | None:
    """The index of Nogueira, Sechidis and Brown (2018), from a row for each subset.

    It is 1 if all are the same, and on average 0 for random subsets of any size. It is undefined
    for one subset, and where every subset has all the features.
    """
    if len(masks) < 2:
        return None
    chosen = masks.mean()
    unstable = share(masks.var(axis=0, ddof=1).mean(), chosen * (1 - chosen))
    return None if unstable is None else 1 - unstable
