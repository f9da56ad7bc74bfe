"""Ridge regression, and the loss by which its outputs are judged as class scores."""

import numpy as np


def ridge_solution(gram: np.ndarray, moments: np.ndarray, ridge: float) -> np.ndarray:
    """Solve the normal equations. Only the upper triangle of `gram` is read; it is overwritten."""
    from scipy.linalg import cho_factor, cho_solve

    gram.flat[:: len(gram) + 1] += ridge
    factor = cho_factor(gram.T, lower=True, overwrite_a=True, check_finite=False)
    return np.ascontiguousarray(cho_solve(factor, moments, check_finite=False))


def squared_hinge(outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Each record's squared hinge loss: an output beyond its target costs nothing."""
    gaps = np.maximum((targets - outputs) * np.sign(targets), 0)
    return np.einsum("...c,...c->...", gaps, gaps)
