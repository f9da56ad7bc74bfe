"""An adaptive neuro-fuzzy inference system, tuned by a swarm (Al mrashde 2023)."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from swarmids.classifiers.anfis import consequents, premises
from swarmids.classifiers.anfis.model import AnfisModel
from swarmids.classifiers.contract import Instances
from swarmids.classifiers.parts.scaling import Scaler, learn_scaler
from swarmids.classifiers.parts.scored import learnt_classes
from swarmids.classifiers.parts.tuning import Tuner
from swarmids.classifiers.parts.weighted import condense
from swarmids.support.blas import one_blas_thread
from swarmids.support.errors import InputError

RANGES = {"n_rules": (1, 2000)}
MOST_ROWS = 200_000
TERMS_LIMIT = 12_000  # the Gram matrix then takes 1.2 GB
LANDMARK_ROWS = 500


def fit(
    instances: Instances,
    seed: int,
    jobs: int,
    *,
    n_rules: int | None = None,
    optimizer: str = "geo-ssa",
    evaluations: int = 600,
    optimizer_settings: Mapping[str, Any] | None = None,
    least_squares: bool = True,
    scaling: str = "rank",
) -> AnfisModel:
    tuner = Tuner(optimizer, evaluations, optimizer_settings, seed)
    _check(n_rules, len(instances.levels), least_squares, tuner)
    rng = np.random.default_rng(seed)
    with one_blas_thread():
        scaler = learn_scaler(instances, scaling, text="target")
        data = condense(instances, scaler, MOST_ROWS, rng)
        rules = premises.choose(data, n_rules, rng, jobs)
        firing, centres = rules.fire(data.X), rules.centres
        if least_squares or data.n_classes == 1:
            outputs = consequents.solved(data, firing, centres, rules.shrinkage, jobs)
            if not tuner.is_off:
                outputs = consequents.tuned(data, firing, centres, outputs, tuner)
        else:
            outputs = consequents.searched(data, firing, centres, tuner, jobs)
        landmarks = _landmarks(instances, scaler, centres)
        model = AnfisModel(
            scaler, learnt_classes(data), 1.0, centres, rules.widths, outputs, landmarks
        )
        return model.calibrated(data, rng)


def _check(rules: int | None, inputs: int, least_squares: bool, tuner: Tuner) -> None:
    if (rules or 2) * (inputs + 1) > TERMS_LIMIT:
        raise InputError(
            f"anfis with {rules or 2:,} rules on {inputs:,} features is past its limit of "
            f"{TERMS_LIMIT:,} terms. Ask for fewer rules, or select fewer features."
        )
    if tuner.is_off and not least_squares:
        raise InputError("Without least_squares, anfis needs an optimizer other than 'none'.")


def _landmarks(instances: Instances, scaler: Scaler, centres: np.ndarray) -> np.ndarray:
    """For each centre and column, the middle one of the tenth of the values nearest to it.

    The very nearest would often be a rare category, which says little of the rule.
    """
    raw = instances.X[:: len(instances.X) // LANDMARK_ROWS + 1]
    scaled = np.where(np.isnan(raw), np.inf, scaler.transform(raw))
    columns, few = np.arange(raw.shape[1]), len(raw) // 10

    def landmark(centre: np.ndarray) -> np.ndarray:
        near = np.abs(scaled - centre).argsort(axis=0, kind="stable")[: few + 1]
        values = scaled[near, columns]
        middle = np.maximum(np.isfinite(values).sum(axis=0) - 1, 0) // 2
        return raw[near[values.argsort(axis=0, kind="stable")[middle, columns], columns], columns]

    return np.nan_to_num([landmark(centre) for centre in centres])
