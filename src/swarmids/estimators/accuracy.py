"""A detector's accuracy, with `y` read as its training labels were."""

from typing import Any

import numpy as np
import polars as pl
from sklearn.metrics import accuracy_score
from sklearn.utils import check_consistent_length
from sklearn.utils.validation import column_or_1d

from swarmids.detector.evaluation import figures
from swarmids.detector.labels import as_in_training, rule_of
from swarmids.detector.model import DetectorModel, Verdicts
from swarmids.estimators.inputs import encode_labels
from swarmids.estimators.labels import label_rule, warn_of_unlabelled
from swarmids.support.errors import InputError
from swarmids.tables.records import Records


def accuracy_as_in_fit(
    y: Any, predicted: np.ndarray, weights: Any, normal: Any, normal_class: Any
) -> float:
    """Of text labels. All normal ones count as `normal_class`, and a placeholder is no label."""
    check_consistent_length(predicted, y, weights)
    labels, codes = encode_labels(y, missing="")
    if labels.dtype.kind not in "OU":
        raise InputError("y holds numbers, but the detector learnt names. Give such labels.")
    is_normal = list(map(label_rule(normal, y).is_normal, labels))
    actual = np.where([each is True for each in is_normal], normal_class, labels)[codes]
    warn_of_unlabelled(kept := np.array([each is not None for each in is_normal])[codes])
    weights = None if weights is None else np.asarray(weights)[kept]
    return float(accuracy_score(actual[kept], predicted[kept], sample_weight=weights))


def accuracy_as_in_evaluate(
    y: Any, verdicts: Verdicts, weights: Any, model: DetectorModel
) -> float:
    """Of a model that the command trained, whose classes may be families of the labels."""
    labels = as_in_training(model, column_or_1d(y).tolist(), rule_of(model))
    check_consistent_length(verdicts.score, labels, weights)
    warn_of_unlabelled(kept := labels["attack"].is_not_null().to_numpy())
    if weights is not None:
        weights = np.asarray(weights, np.float64)[kept]
        weights /= weights.mean()
    records = Records(pl.DataFrame(), labels.filter(kept), weights=weights)
    return figures(model, [(records, Verdicts(*(part[kept] for part in verdicts)))])["accuracy"]
