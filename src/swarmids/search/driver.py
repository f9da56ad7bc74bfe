"""The one loop that runs every optimizer. It owns the budget, history and progress."""

from collections.abc import Callable

import numpy as np

from swarmids.search.optimizer import Optimizer, Task
from swarmids.support.errors import InputError
from swarmids.support.progress import track

# Optimizers are told this in place of NaN. Unlike infinity, it can be added and subtracted.
WORST = 1e300


def drive(
    optimizer: Optimizer,
    task: Task,
    score: Callable[[np.ndarray], np.ndarray],
    description: str,
    exhausted: Callable[[], bool] = lambda: False,
) -> np.ndarray:
    """Run until the budget, the optimizer or the space is spent. Gives the best cost over time."""
    optimizer.start(task)
    batch_costs, left = [], task.budget
    with track(description, task.budget) as advance:
        while left and len(batch := optimizer.ask()[:left]):
            left -= len(batch)
            costs = score(batch)
            batch_costs.append(costs)
            optimizer.tell(np.maximum(np.fmin(costs, WORST), -WORST))
            advance(len(batch))
            if exhausted():
                break
    if not batch_costs:
        raise InputError(f"The optimizer {type(optimizer).__name__} proposed nothing.")
    return np.fmin.accumulate(np.concatenate(batch_costs))
