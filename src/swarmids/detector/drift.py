"""Whether records still look like those that a model was trained on."""

import logging
from typing import Any

import numpy as np

from swarmids.detector.model import DetectorModel
from swarmids.detector.profile import histograms
from swarmids.detector.sampling import EvenSample
from swarmids.tables.encoding import encode

log = logging.getLogger(__name__)

LEAST_SHIFT = 0.02  # the share of records that must have moved in a feature, beyond chance
SIGNIFICANCE = 0.01  # the chance that sampling alone makes any feature seem to have moved
SESSION_RECORDS = 20  # so many may move together by chance, as those of one session do
MOST_NAMED = 5
_EM_STEPS = 300


def drift(model: DetectorModel, X: np.ndarray) -> dict[str, Any] | None:
    """The `drift` of the JSON, for encoded records. None if there is nothing to compare."""
    if model.profile is None or not len(X):
        return None
    columns = model.fitted_columns
    at = model.profile.positions(columns)
    found = histograms(model.fitted_part(X), columns, model.profile.edges[at])
    counts = model.profile.counts[:, at]
    if model.correction is not None:
        counts = np.concatenate([counts, model.correction.counts])

    # A feature that moved distorts the mix, so the others are compared again without it.
    left, names = list(range(len(columns))), list[str]()
    while left and len(names) < MOST_NAMED:
        shifts = _shifts(found[left], counts[:, left])
        if shifts.max() <= LEAST_SHIFT:
            break
        names.append(columns[left.pop(int(shifts.argmax()))].name)
    return {"shifted": bool(names), "features": names}


def check_drift(model: DetectorModel, sample: EvenSample) -> dict[str, Any] | None:
    """The drift of a stream, with a warning if it has shifted."""
    found = drift(model, encode(sample.records, model.columns)) if sample.seen else None
    if found and found["shifted"]:
        log.warning(
            "These records no longer look like those that the model learnt from, most of all in "
            "%s. It may miss attacks here, or raise false alarms: swarmids ask picks a few "
            "records to label, and swarmids adapt learns from them.",
            ", ".join(found["features"]),
        )
    return found


def _shifts(bins: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """For each feature, the share of records that moved, less what chance would move.

    That share is the total variation distance from the new records' `bins` to the mix of the
    groups in `counts` that fits best. So more attacks, or fewer, are no shift.
    """
    rows = bins[0].sum()
    found = bins / rows
    sizes = np.maximum(counts[:, 0].sum(axis=1), 1)
    shares = counts / sizes[:, None, None]
    weights = _mixture(shares.reshape(len(shares), -1), found.ravel())
    expected = np.einsum("g,gcb->cb", weights, shares)
    distance = abs(found - expected).sum(axis=1) / 2

    # Both sides are samples. The first term bounds the distance that this gives on average, and
    # the second how far it strays from that (McDiarmid's inequality).
    variance = 1 / rows + (weights**2 / sizes).sum()
    usual = np.sqrt(np.maximum(expected * (1 - expected), 0) * variance).sum(axis=1) / 2
    deviation = np.sqrt(np.log(len(bins) / SIGNIFICANCE) * variance / 2)
    return distance - SESSION_RECORDS / rows - usual - deviation


def _mixture(shares: np.ndarray, found: np.ndarray) -> np.ndarray:
    """The groups' weights under which the bins found are likeliest, by expectation-maximisation."""
    shares = shares[:, found > 0] + 1e-6  # a bin that training never saw favours no group
    found = found[found > 0] / found.sum()
    weights = np.full(len(shares), 1 / len(shares))
    for _ in range(_EM_STEPS):
        weights *= shares @ (found / (weights @ shares))
    return weights
