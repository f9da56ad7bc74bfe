"""The fuzzy rules as text."""

from collections.abc import Sequence

import numpy as np

from swarmids.classifiers.anfis.model import AnfisModel
from swarmids.support.output import printable
from swarmids.support.settings import check_range
from swarmids.tables.encoding import Column

LEGEND = (
    "In brackets: the bell's centre and half-width on the scaled feature. "
    "d(x): the scaled feature less that centre."
)


def describe(
    model: AnfisModel, columns: Sequence[Column], classes: Sequence[object], terms: int | None = 4
) -> str:
    """Each rule with its `terms` most telling conditions and slopes, for the class it favours.

    With `terms=None`, every condition, slope and class.
    """
    if terms is not None:
        check_range("terms", terms, 1, whole=True)
    telling = np.abs(model.centres - model.centres.mean(axis=0)) / model.widths
    learnt = np.flatnonzero(model.learnt)
    lines = [LEGEND]
    for rule, outputs in enumerate(model.consequents):
        conditions = [_condition(model, rule, j, column) for j, column in enumerate(columns)]
        lines += [
            f"Rule {rule + 1}",
            f"  IF {_foremost(conditions, telling[rule], terms, ' AND ')}",
        ]
        for label in learnt if terms is None else learnt[[outputs[learnt, -1].argmax()]]:
            slopes, value = outputs[label, :-1], outputs[label, -1] + 1 / len(classes)
            parts = [f"{s:+.3g} d({c.name})" for s, c in zip(slopes, columns, strict=True)]
            sloped = _foremost(parts, np.abs(slopes), terms, " ")
            lines.append(f"  THEN {classes[label]} = {value:.3g} {sloped}")
    return "\n".join(map(printable, lines))


def _condition(model: AnfisModel, rule: int, j: int, column: Column) -> str:
    value = model.typical_values[rule, j]
    near = f"like {column.categories[int(value)]}" if column.categories else f"about {value:g}"
    return f"{column.name} is {near} [{model.centres[rule, j]:.2f}, {model.widths[rule, j]:.2f}]"


def _foremost(parts: list[str], importance: np.ndarray, count: int | None, between: str) -> str:
    order = np.argsort(-importance, kind="stable")[:count]
    rest = f" ({len(parts) - len(order)} more)" if len(order) < len(parts) else ""
    return between.join(parts[i] for i in order) + rest
