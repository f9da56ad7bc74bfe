"""Boosting by LightGBM (Ke and others 2017), with its trees copied into our own arrays.

It is given records that are already binned, so categories and missing values are treated as in
the forest, and every split is a plain cut.
"""

from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from swarmids.classifiers.boost.model import BoostedTrees
from swarmids.classifiers.contract import HeldOut
from swarmids.classifiers.trees.edges import BINS
from swarmids.classifiers.trees.kernels.nodes import LEAF
from swarmids.support.errors import InputError
from swarmids.support.progress import track
from swarmids.support.threads import map_threads
from swarmids.tables.splits import folds, identical_groups

ROUNDS, LEARNING_RATE, LEAVES = 80, 0.25, 63
RANGES = {"rounds": (1, 10_000), "learning_rate": (0.001, 1.0), "leaves": (2, 256)}
FOLDS = 5

_FIXED = {
    # Each tree sees half of the features, so that no verdict hangs on one of them.
    "feature_fraction": 0.5,
    # LightGBM guesses a leaf's rows from its weight, and would take a rare record for none.
    "min_data_in_leaf": 0,
    # Once the classes are parted, further splits would cost time and change no verdict.
    "min_gain_to_split": 0.1,
    # A rare class has almost no curvature, and its Newton steps would otherwise overshoot.
    "lambda_l2": 1.0,
    "max_delta_step": 4.0,
    # Each of our bins stays a bin.
    "max_bin": BINS + 1,
    "min_data_in_bin": 1,
    # Threads would add up gradients in another order. Whole fits run side by side instead.
    "num_threads": 1,
    "deterministic": True,
    "force_row_wise": True,
    "verbosity": -1,
}


@dataclass(frozen=True)
class Boosting:
    """LightGBM's input. `y` counts from 0, and `binned` has a row for each column."""

    binned: np.ndarray
    y: np.ndarray
    seed: int
    rounds: int = ROUNDS
    learning_rate: float = LEARNING_RATE
    leaves: int = LEAVES

    def booster(self, rows: np.ndarray | slice = slice(None)) -> Any:
        """LightGBM's own model of these records."""
        lightgbm, n_classes = _lightgbm(), int(self.y.max()) + 1
        settings = _FIXED | {
            "objective": "multiclass" if n_classes > 2 else "binary",
            "num_class": n_classes if n_classes > 2 else 1,
            "learning_rate": self.learning_rate,
            "num_leaves": self.leaves,
            "seed": self.seed % 2**31,
        }
        # Records in the same bins become one row with a weight.
        table = np.vstack([self.binned[:, rows], self.y[rows].astype(np.uint8)]).T
        _, firsts, copies = np.unique(
            identical_groups(table), return_index=True, return_counts=True
        )
        X, y = table[firsts, :-1].astype(np.float32), table[firsts, -1]
        data = lightgbm.Dataset(X, y, weight=copies, params=settings)
        return lightgbm.train(settings, data, self.rounds, keep_training_booster=True)

    def grow(self, rows: np.ndarray | slice = slice(None)) -> BoostedTrees:
        return as_arrays(self.booster(rows))

    def cross_fit(self, groups: np.ndarray, enough: int, jobs: int) -> tuple[BoostedTrees, HeldOut]:
        """The trees of all records, and some records' sums from trees that saw none of their group.

        Folds are left out in turn until they hold `enough` distinct normal records.
        """
        splits, normal = [], 0
        for kept, held in folds(self.y, groups, FOLDS, self.seed) if enough else ():
            if normal < enough:
                splits.append((kept, held))
                normal += len(np.unique(groups[held[self.y[held] == 0]]))
        with track("Boosting"):
            parts: list[np.ndarray | slice] = [slice(None), *(kept for kept, _ in splits)]
            whole, *others = map_threads(self.grow, parts, jobs)
        rows, sums = [np.empty(0, np.int64)], [np.empty((0, len(whole.roots)))]
        for trees, (_, held) in zip(others, splits, strict=True):
            rows.append(held)
            sums.append(trees.sums(self.binned.take(held, axis=1)))
        return whole, HeldOut(np.concatenate(rows), np.vstack(sums))


def as_arrays(booster: Any) -> BoostedTrees:
    """LightGBM's trees, in which a record goes left if its value is at most the threshold."""
    dump = booster.dump_model()
    nodes: list[tuple[int, int, int]] = []
    roots, values = [], list[float]()
    for tree in dump["tree_info"]:
        roots.append(root := len(nodes))
        queue = [tree["tree_structure"]]
        for node in queue:
            if "leaf_value" in node:
                nodes.append((LEAF, 0, len(values)))
                values.append(node["leaf_value"])
            else:
                cut = int(np.floor(node["threshold"]))
                nodes.append((node["split_feature"], cut, root + len(queue)))
                queue += [node["left_child"], node["right_child"]]
    by_output = np.array(roots, np.int64).reshape(-1, dump["num_tree_per_iteration"]).T.copy()
    return BoostedTrees(np.array(nodes, np.int32), by_output, np.array(values, np.float32)[:, None])


def _lightgbm() -> ModuleType:
    try:
        import lightgbm
    except OSError as error:
        raise InputError(
            f"LightGBM cannot load ({error}). It needs OpenMP: install libgomp1 on Debian or "
            "Ubuntu, or libomp on macOS."
        ) from None
    return lightgbm
