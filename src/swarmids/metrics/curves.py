"""What each threshold on a score would give."""

import numpy as np


def roc(
    is_attack: np.ndarray, score: np.ndarray, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """False-alarm and detection rates as the threshold falls. It needs records of both kinds."""
    normal, attacks = _flagged(is_attack, score, weights)
    return normal / normal[-1], attacks / attacks[-1]


def average_precision(
    is_attack: np.ndarray, score: np.ndarray, weights: np.ndarray | None = None
) -> float | None:
    """The area under the precision-recall curve, in steps: straight lines would overstate it."""
    if is_attack.all() or not is_attack.any():
        return None
    normal, attacks = _flagged(is_attack, score, weights)
    return float(np.diff(attacks) @ (attacks[1:] / (attacks + normal)[1:]) / attacks[-1])


def _flagged(
    is_attack: np.ndarray, score: np.ndarray, weights: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """The normal records and the attacks at or above each threshold, from none to all."""
    _, rank = np.unique(-score, return_inverse=True)
    counted = 1 if weights is None else weights
    attacks = np.cumsum([0, *np.bincount(rank, is_attack * counted)])
    normal = np.cumsum([0, *np.bincount(rank, ~is_attack * counted)])
    return normal, attacks
