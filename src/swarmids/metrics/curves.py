"""What each threshold on a score would give."""

import numpy as np


def roc(
    is_attack: np.ndarray, score: np.ndarray, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """False-alarm and detection rates as the threshold falls. It needs records of both kinds."""
    _, rank = np.unique(-score, return_inverse=True)
    counted = 1 if weights is None else weights
    attacks = np.cumsum([0, *np.bincount(rank, is_attack * counted)])
    normal = np.cumsum([0, *np.bincount(rank, ~is_attack * counted)])
    return normal / normal[-1], attacks / attacks[-1]
