"""From the labels that a person gives to a model's classes."""

import logging
from collections.abc import Sequence
from difflib import get_close_matches

import numpy as np

from swarmids.detector.adaptation.correction import UNNAMED, Answers
from swarmids.detector.labels import as_in_training
from swarmids.detector.model import DetectorModel
from swarmids.support.errors import InputError
from swarmids.tables.labels import ATTACK_WORDS, NORMAL_WORDS, LabelRule, label_key
from swarmids.tables.reading.label_columns import listing
from swarmids.tables.records import NORMAL

log = logging.getLogger(__name__)

# An unknown word is taken as an attack's name. These may well mean normal, so they are refused.
_UNCLEAR = {"ok", "okay", "good", "fine", "clean", "safe", "harmless", "y", "n", "fp", "tp", "fn"}
_UNCLEAR |= {"tn", "falsepositive", "falsealarm", "correct", "right", "wrong", "maybe", "skip"}


def answers_from(
    model: DetectorModel, X: np.ndarray, rows: np.ndarray, labels: Sequence[object], rule: LabelRule
) -> Answers:
    """The encoded records at `rows` with their labels, less those that have none, and repeats."""
    texts = ["" if label is None else str(label) for label in labels]
    known = set(map(label_key, (*model.classes, *model.attack_types)))
    for text in set(texts):
        key = label_key(text)
        strange = rule.is_normal(text) is False and key not in known | ATTACK_WORDS
        if strange and (key in _UNCLEAR or _is_misspelt(key)):
            raise InputError(
                f"It is not evident whether the label {text[:40]!r} means normal or attack. "
                "Write normal, attack or the attack's name, or leave it empty."
            )

    position = {name: i for i, name in enumerate(model.classes)}
    classes: dict[int, int] = {}
    lines: dict[int, int] = {}
    blank = []
    for line, (attack, family) in enumerate(as_in_training(model, texts, rule).iter_rows()):
        if attack is None:
            blank.append(texts[line])
            continue
        found = position.get(attack, position.get(family, UNNAMED))
        found = UNNAMED if found == 0 and attack != NORMAL else found
        row = int(rows[line])
        if (classes.setdefault(row, found) == 0) != (found == 0):
            raise InputError(
                f"One record is answered twice, as {texts[lines[row]][:40]!r} and "
                f"{texts[line][:40]!r}. Keep one answer for row {row + 1}, counting from 1."
            )
        lines.setdefault(row, line)
    if not classes:
        raise InputError("No question is answered. Write normal or attack under label.")
    if blank:
        log.info(
            "%d without an answer are passed over: %s.", len(blank), listing(sorted(set(blank)), 5)
        )
    order = sorted(classes)  # so that sorting the questions changes nothing
    return Answers(
        X[[lines[row] for row in order]],
        np.array([classes[row] for row in order], np.int64),
        np.array(order, np.int64),
    )


def _is_misspelt(key: str) -> bool:
    negated = key.startswith(("not", "non", "un", "il", "ab"))
    return not negated and bool(get_close_matches(key, NORMAL_WORDS, cutoff=0.8))
