"""`svm-rbf`: a support vector machine with a Gaussian kernel, one class against the rest.

- Up to 5,000 training records it is exact, by scikit-learn's `SVC`.
- With more, the kernel is approximated from random distinct records, the landmarks (Nyström's
  method; Williams and Seeger 2001), and the loss is the squared hinge.
- Past 60,000 distinct records, or 20 million scaled values, it learns from a weighted sample that
  thins the commonest classes first.

Settings
--------
c : float, default=1
    The cost of a margin violation. More fits the training records more closely.
gamma : float, default=0
    The kernel is ``exp(-gamma * squared distance)``. 0 means one over the total variance of the
    scaled records.
landmarks : int, default=512
    Up to 4,096. More come closer to the exact kernel, and take longer.
scaling : {"log", "minmax", "rank"}, default="log"
    See `parts/scaling.py`. The papers use "minmax".
"""

import logging
from dataclasses import dataclass

import numpy as np

from swarmids.classifiers.contract import Instances, check_array
from swarmids.classifiers.parts.scaling import learn_scaler
from swarmids.classifiers.parts.scored import BLOCK, ScoredModel, learnt_classes
from swarmids.classifiers.parts.weighted import Weighted, weighted_sample
from swarmids.classifiers.svm.designs import Dense
from swarmids.classifiers.svm.newton import fit_squared_hinge
from swarmids.classifiers.svm.one_vs_rest import binary_targets, by_class
from swarmids.support.blas import one_blas_thread
from swarmids.support.threads import map_threads, row_blocks

EXACT_ROWS = 5000
MOST_ROWS = 60_000
RANGES = {"c": (1e-9, 1e9), "gamma": (0.0, 1e9), "landmarks": (1, 4096)}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SvmRbfModel(ScoredModel):
    centres: np.ndarray  # the support vectors or the landmarks, scaled
    gamma: float
    weights: np.ndarray  # (classes, centres)
    bias: np.ndarray

    def scores(self, scaled: np.ndarray) -> np.ndarray:
        parts = (scaled[rows] for rows in row_blocks(len(scaled), 256))
        sums = [_kernel(part, self.centres, self.gamma) @ self.weights.T for part in parts]
        # Far from the margin a score grows slowly, so that probabilities stay apart.
        return np.arcsinh(np.vstack(sums) + self.bias)

    def check(self, levels: np.ndarray, n_classes: int) -> None:
        super().check(levels, n_classes)
        check_array("centres", self.centres, np.float64, None, self.scaler.width)
        check_array("weights", self.weights, np.float64, n_classes, len(self.centres))
        check_array("bias", self.bias, np.float64, n_classes)
        sizes = [np.abs(array).max(initial=0) for array in (self.centres, self.weights, self.bias)]
        if not (max(sizes) < 1e100 and 0 < self.gamma < 1e100):
            raise ValueError("the kernel's numbers are out of range")


def fit(
    instances: Instances,
    seed: int,
    jobs: int,
    *,
    c: float = 1.0,
    gamma: float = 0.0,
    landmarks: int = 512,
    scaling: str = "log",
) -> SvmRbfModel:
    rng = np.random.default_rng(seed)
    scaler = learn_scaler(instances, scaling, impute=True)
    data = weighted_sample(instances, scaler, MOST_ROWS, rng)
    learnt = learnt_classes(data)
    with one_blas_thread():
        gamma = float(gamma) or _default_gamma(data)
        if learnt.sum() == 1:
            centres, weights = data.X[:0], np.zeros((1, 1))
        elif len(instances.y) <= EXACT_ROWS:
            centres, weights = _exact(data, c, gamma, jobs)
        else:
            centres = data.X[rng.permutation(len(data.y))[:landmarks]]
            log.info(f"svm-rbf approximates its kernel from {len(centres):,} landmark records.")
            weights = _approximate(data, centres, c, gamma, jobs)
        return SvmRbfModel(scaler, learnt, 2.0, centres, gamma, *by_class(weights, learnt))


def _default_gamma(data: Weighted) -> float:
    """One over the records' total variance."""
    shares = data.weights / data.weights.sum()
    return 1 / max(float(shares @ ((data.X - shares @ data.X) ** 2).sum(axis=1)), 1e-9)


def _kernel(X: np.ndarray, centres: np.ndarray, gamma: float) -> np.ndarray:
    powers = (2 * gamma * X) @ centres.T
    powers -= gamma * np.einsum("ij,ij->i", X, X)[:, None]
    powers -= gamma * np.einsum("ij,ij->i", centres, centres)
    return np.exp(np.minimum(powers, 0, out=powers), out=powers)


def _exact(data: Weighted, c: float, gamma: float, jobs: int) -> tuple[np.ndarray, np.ndarray]:
    """The support vectors, and for each binary problem their weights and its bias."""
    from sklearn.svm import SVC

    kernel = _kernel(data.X, data.X, gamma)

    def solve(signs: np.ndarray) -> np.ndarray:
        machine = SVC(C=c, kernel="precomputed", random_state=0)
        machine.fit(kernel, signs, sample_weight=data.weights)
        weights = np.append(np.zeros(len(signs)), machine.intercept_)
        weights[machine.support_] = machine.dual_coef_[0]
        return weights

    weights = np.array(map_threads(solve, list(binary_targets(data.y, learnt_classes(data))), jobs))
    supports = weights[:, :-1].any(axis=0)
    return data.X[supports], weights[:, np.append(supports, True)]


def _approximate(
    data: Weighted, centres: np.ndarray, c: float, gamma: float, jobs: int
) -> np.ndarray:
    """For each binary problem, the landmarks' weights and its bias."""
    sizes, axes = np.linalg.eigh(_kernel(centres, centres, gamma))
    kept = sizes > 1e-7 * sizes[-1]
    whitening = axes[:, kept] / np.sqrt(sizes[kept])
    features = np.ones((len(data.y), kept.sum() + 1), np.float32)

    def project(rows: slice) -> None:
        features[rows, :-1] = _kernel(data.X[rows], centres, gamma) @ whitening

    def solve(signs: np.ndarray) -> np.ndarray:
        weights = fit_squared_hinge(Dense(features), signs, c * data.weights)
        return np.append(whitening @ weights[:-1], weights[-1])

    map_threads(project, row_blocks(len(data.y), BLOCK), jobs)
    return np.array(map_threads(solve, list(binary_targets(data.y, learnt_classes(data))), jobs))
