"""Transfer functions, which turn a swarm's moves into subsets.

Except under `threshold`, an agent then lands on the corner of the box that spells the subset
drawn, so the position it remembers is the subset that was scored.
"""

import math
from collections.abc import Callable

import numpy as np

from swarmids.search.space import corners

S_SLOPES = {"s1": 2.0, "s2": 1.0, "s3": 1 / 2, "s4": 1 / 3}
V_SHAPES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "v1": lambda x: np.abs(np.vectorize(math.erf)(x * math.sqrt(math.pi) / 2)),
    "v2": lambda x: np.abs(np.tanh(x)),
    "v3": lambda x: np.abs(x) / np.sqrt(1 + x * x),
    "v4": lambda x: np.abs(2 / math.pi * np.arctan(math.pi * x / 2)),
}
TRANSFERS = ("threshold", *S_SLOPES, *V_SHAPES)


def binarise(
    name: str, moved: np.ndarray, origins: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """The positions that the named transfer function makes of moves from `origins`."""
    if name == "threshold":
        return moved
    moved = moved.clip(-1, 1)
    draws = rng.random(moved.shape)
    if name in V_SHAPES:
        return corners((origins > 0) ^ (draws < V_SHAPES[name](moved - origins)))
    # Scale x so that, at the box's edge, `s2` flips one or two bits however many there are. With
    # fewer the swarm would collapse on one subset, and with more it would wander at random.
    scale = math.log(max(moved.shape[1] / 1.5, 4))
    return corners(draws < 1 / (1 + np.exp(-S_SLOPES[name] * scale * moved)))
