"""`anfis`: an adaptive neuro-fuzzy inference system, tuned by a swarm (Al mrashde 2023).

It is a first-order Sugeno system. Fuzzy c-means places the rules, least squares fits their linear
outputs, and an optimizer then weighs them. The swarm adds next to nothing on records that it has
not seen: ``optimizer="none"`` is as good. Past 200,000 distinct records, or 20 million scaled
values, it learns from a weighted sample that thins the commonest classes first.

Settings
--------
n_rules : int, optional
    Chosen on held-out records unless given. Rules times (features + 1) may be up to 12,000.
optimizer : str, default="geo-ssa"
    Any optimizer or hybrid that searches real numbers, or "none". It tunes each rule's weight.
evaluations : int, default=600
    The optimizer's budget.
optimizer_settings : mapping, optional
    Such as ``{"population": 30}``.
least_squares : bool, default=True
    False is the paper's plain form, in which the swarm searches every consequent within [-1, 1]
    from a random start. At the paper's 600 evaluations it ends far behind.
scaling : {"log", "minmax", "rank"}, default="rank"
    See `parts/scaling.py`. The papers use "minmax".

Our reading of the paper
------------------------
- It has fuzzy c-means find "a suitable number" of rules. We try ever three times as many
  clusters, and keep those that best predict a held-out quarter of the training records: at most
  256 rules, one for ten distinct records, and 4,096 terms.
- It gives no fuzzifier or widths. Our fuzzifier is 1.3. A bell is ``1 / (1 + ((x - c) / a)²)``,
  where ``a = 2 √(v + b²)``, v is the cluster's variance and b is 0.2. If the held-out quarter
  prefers it, b is 0.05 and the ridge is lighter.
- Its firing strengths are products of memberships. Ours are summed as logarithms, so they cannot
  underflow. Only a record's four strongest rules fire, each less the fifth's strength (at least a
  thousandth of the first's). That keeps the output continuous and least squares sparse.
- It numbers text in sorted order. Here a text column becomes one number that follows its
  categories' mix of classes.
- It has one output and a threshold. We have an output for each class.
- Its GEO-SSA minimises the squared error over the consequents. Ridge least squares does that
  directly, so our swarm minimises the squared hinge loss over the rules' weights.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from swarmids.classifiers.anfis import consequents, premises
from swarmids.classifiers.anfis.model import AnfisModel
from swarmids.classifiers.contract import Instances
from swarmids.classifiers.parts.scaler import Scaler
from swarmids.classifiers.parts.scaling import learn_scaler
from swarmids.classifiers.parts.scored import learnt_classes
from swarmids.classifiers.parts.tuning import Tuner
from swarmids.classifiers.parts.weighted import weighted_sample
from swarmids.support.blas import one_blas_thread
from swarmids.support.errors import InputError

RANGES = {"n_rules": (1, 2000)}
MOST_ROWS = 200_000
TERMS_LIMIT = 12_000  # the Gram matrix then takes 1.2 GB
TYPICAL_ROWS = 500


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
        data = weighted_sample(instances, scaler, MOST_ROWS, rng)
        rules = premises.choose(data, n_rules, rng, jobs)
        firing, centres = rules.fire(data.X), rules.centres
        if least_squares or data.n_classes == 1:
            outputs = consequents.fit_ridge(data, firing, centres, rules.shrinkage, jobs)
            if not tuner.is_off:
                outputs = consequents.weigh_rules(data, firing, centres, outputs, tuner)
        else:
            outputs = consequents.search_all(data, firing, centres, tuner, jobs)
        typical_values = _typical_values(instances, scaler, centres)
        model = AnfisModel(
            scaler, learnt_classes(data), 1.0, centres, rules.widths, outputs, typical_values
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


def _typical_values(instances: Instances, scaler: Scaler, centres: np.ndarray) -> np.ndarray:
    """For each centre and column, the middle one of the tenth of the values nearest to it.

    The very nearest would often be a rare category, which says little of the rule.
    """
    raw = instances.X[:: len(instances.X) // TYPICAL_ROWS + 1]
    scaled = np.where(np.isnan(raw), np.inf, scaler.transform(raw))
    columns, few = np.arange(raw.shape[1]), len(raw) // 10

    def typical(centre: np.ndarray) -> np.ndarray:
        near = np.abs(scaled - centre).argsort(axis=0, kind="stable")[: few + 1]
        values = scaled[near, columns]
        middle = np.maximum(np.isfinite(values).sum(axis=0) - 1, 0) // 2
        return raw[near[values.argsort(axis=0, kind="stable")[middle, columns], columns], columns]

    return np.nan_to_num([typical(centre) for centre in centres])
