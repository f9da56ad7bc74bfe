"""A C4.5 tree as text, laid out as C4.5 and J48 print theirs."""

from collections.abc import Sequence

import numpy as np

from swarmids.classifiers.c45.growing import LEAF, TIE
from swarmids.classifiers.c45.model import C45Model
from swarmids.support.output import printable
from swarmids.tables.encoding import Column


def describe(model: C45Model, columns: Sequence[Column], classes: Sequence[object]) -> str:
    """A line for each branch. A leaf gives its class, and (records/errors) in training."""
    first_children = model.first_children

    def below(parent: int, depth: int) -> list[tuple[int, int, int]]:
        first = first_children[parent]
        return [(parent, first + i, depth) for i in reversed(range(model.children[parent]))]

    lines, waiting = [], below(0, 0)
    while waiting:
        parent, node, depth = waiting.pop()
        test = _test(columns[model.features[parent]], model.cuts[parent], model.branches[node])
        verdict = f": {_leaf(model.counts[node], classes)}" if model.features[node] == LEAF else ""
        lines.append("|   " * depth + printable(test + verdict))
        waiting += below(node, depth + 1)
    return "\n".join(lines) or printable(f"always: {_leaf(model.counts[0], classes)}")


def _test(column: Column, cut: float, branch: int) -> str:
    if column.categories:
        return f"{column.name} = {column.categories[branch]}"
    return f"{column.name} {'>' if branch else '<='} {cut:.15g}"


def _leaf(counts: np.ndarray, classes: Sequence[object]) -> str:
    likeliest = int(np.argmax(counts >= counts.max() - TIE))
    size, wrong = float(counts.sum()), float(counts.sum() - counts[likeliest])
    errors = f"/{round(wrong, 2)}" if wrong > TIE else ""
    return f"{classes[likeliest]} ({round(size, 2)}{errors})"
