"""A first-order Sugeno system with bell memberships (Jang 1993)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit

from swarmids.classifiers.parts.scored import ScoredModel, check_numbers

# Only a record's strongest rules fire, which makes least squares sparse and prediction quick.
FIRING_RULES = 4
MIN_STRENGTH = 1e-3  # as a share of the strongest rule's strength
MIN_WIDTH = 1e-3
# With inputs within a few units and no width under `MIN_WIDTH`, so many factors cannot overflow.
FACTORS = 32


class Firing(NamedTuple):
    """For each record, the rules that fire and their normalised strengths; 0 in unused places."""

    rules: np.ndarray
    strengths: np.ndarray


@dataclass(frozen=True)
class AnfisModel(ScoredModel):
    """Rule r holds for input j to the degree 1 / (1 + ((x - centres[r, j]) / widths[r, j])^2)."""

    centres: np.ndarray  # (rules, inputs)
    widths: np.ndarray  # (rules, inputs)
    consequents: np.ndarray  # (rules, classes, inputs + 1): slopes about the centre, then the value
    typical_values: np.ndarray  # (rules, inputs): the centres in the columns' own units

    def scores(self, scaled: np.ndarray) -> np.ndarray:
        firing = fire(scaled, self.centres, self.widths)
        return rule_outputs(scaled, firing, self.centres, self.consequents).sum(axis=1)

    def check(self, levels: np.ndarray, n_classes: int) -> None:
        super().check(levels, n_classes)
        inputs = self.scaler.width
        check_numbers("centres", self.centres, None, inputs)
        rules = len(self.centres)
        check_numbers("widths", self.widths, rules, inputs)
        check_numbers("consequents", self.consequents, rules, n_classes, inputs + 1)
        check_numbers("typical_values", self.typical_values, rules, inputs)
        if not rules or self.widths.min() < MIN_WIDTH or np.abs(self.centres).max() > 2:
            raise ValueError("a rule's memberships are out of range")


def fire(X: np.ndarray, centres: np.ndarray, widths: np.ndarray) -> Firing:
    """Layers 1 to 3 (Eq. 2 to 5): memberships, their products, and each product's share."""
    return Firing(*_fire(X, centres.T.copy(), 1 / widths.T.copy()))


def rule_outputs(
    X: np.ndarray, firing: Firing, centres: np.ndarray, consequents: np.ndarray
) -> np.ndarray:
    """Layer 4 (Eq. 6): each firing rule's strength times its output; (records, places, classes)."""
    return _rule_outputs(X, firing.rules, firing.strengths, centres, consequents)


@njit(cache=True, nogil=True, error_model="numpy")
def _fire(X: np.ndarray, centres: np.ndarray, scales: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    inputs, count = centres.shape
    places = min(FIRING_RULES, count)
    rules, strengths = np.zeros((len(X), places), np.int64), np.zeros((len(X), places))
    product, logs = np.empty(count), np.empty(count)  # of 1 / membership, and its logarithm
    for i in range(len(X)):
        logs[:] = 0
        for first in range(0, inputs, FACTORS):
            product[:] = 1
            for j in range(first, min(first + FACTORS, inputs)):
                value, centre, scale = X[i, j], centres[j], scales[j]
                for r in range(count):
                    product[r] *= 1 + ((value - centre[r]) * scale[r]) ** 2
            for r in range(count):
                logs[r] += np.log(product[r])
        _normalise(logs, rules[i], strengths[i])
    return rules, strengths


@njit(cache=True, nogil=True, error_model="numpy")
def _normalise(logs: np.ndarray, rules: np.ndarray, strengths: np.ndarray) -> None:
    """Give the strongest rules their shares. `logs` holds -log(strength), and is overwritten."""
    least, cut = 0.0, MIN_STRENGTH
    for place in range(min(len(rules) + 1, len(logs))):
        rule = 0
        for r in range(len(logs)):
            if logs[r] < logs[rule]:
                rule = r
        least = least if place else logs[rule]
        strength, logs[rule] = np.exp(least - logs[rule]), np.inf
        if strength <= MIN_STRENGTH:
            break
        if place < len(rules):
            rules[place], strengths[place] = rule, strength
        else:
            cut = strength * (1 - 1e-9)
    # Subtract the strongest rule that is left out, so that a rule fades to 0 before it drops out.
    total = 0.0
    for place in range(len(rules)):
        strengths[place] = max(strengths[place] - cut, 0.0)
        total += strengths[place]
    for place in range(len(rules)):
        strengths[place] /= total


@njit(cache=True, nogil=True, fastmath={"reassoc"})
def _rule_outputs(
    X: np.ndarray,
    rules: np.ndarray,
    strengths: np.ndarray,
    centres: np.ndarray,
    consequents: np.ndarray,
) -> np.ndarray:
    inputs, classes = X.shape[1], consequents.shape[1]
    outputs = np.zeros((len(X), rules.shape[1], classes))
    for i in range(len(X)):
        for place in range(rules.shape[1]):
            if strengths[i, place]:
                record, centre = X[i], centres[rules[i, place]]
                for c in range(classes):
                    slopes, output = consequents[rules[i, place], c], 0.0
                    for j in range(inputs):
                        output += slopes[j] * (record[j] - centre[j])
                    outputs[i, place, c] = strengths[i, place] * (output + slopes[inputs])
    return outputs
