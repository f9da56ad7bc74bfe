"""A label that was spread over columns of 0 and 1, one for each class (one-hot encoding)."""

import re
from collections.abc import Iterable

import numpy as np
import polars as pl

from swarmids.tables.labels import NORMAL_WORDS, label_key, names_an_attack
from swarmids.tables.reading.clocks import ENOUGH_RECORDS
from swarmids.tables.reading.label_columns import is_label_name
from swarmids.tables.records import NORMAL

_FIRST_VALUES = 2000


def class_indicators(columns: Iterable[pl.Series], attack: pl.Series) -> list[str]:
    """The columns that mark one class each.

    A real flag may also be set in attacks alone, so it takes a telling name, or columns that
    between them mark each attack exactly once.
    """
    flags = {column.name: on for column in columns if (on := _as_flag(column)) is not None}
    is_attack = (attack != NORMAL).to_numpy()
    # Flags that are set only in attacks or only in normal records, allowing 1% of wrong labels.
    pure = {name: on for name, on in flags.items() if abs(is_attack[on].mean() - 0.5) > 0.49}
    found = {name for name in pure if any(map(is_label_name, _prefixes(name)))}
    if len(attack) >= ENOUGH_RECORDS and 0 < is_attack.sum() < len(attack):
        classes = set(map(label_key, attack.unique())) | NORMAL_WORDS
        found |= {name for name in pure if _names_a_class(name, classes)}
        found |= _partition(pure, is_attack)
        groups = {prefix for name in found for prefix in _prefixes(name)[-1:]} - {"is", "has"}
        found |= {name for name in pure if groups.intersection(_prefixes(name))}
    return [name for name in flags if name in found]


def _as_flag(column: pl.Series) -> np.ndarray | None:
    """Where a column of two values has the higher: 1, "yes", or what scaling made of 1.

    The lower may be an empty cell.
    """
    if column.head(_FIRST_VALUES).n_unique() > 2 or column.n_unique() != 2:
        return None
    return column.eq_missing(column.max()).to_numpy()


def _prefixes(name: str) -> list[str]:
    """What may stand before a class's name: `attack` and `attack_cat` in `attack_cat_DoS`."""
    return [name[: joint.start()] for joint in re.finditer(r"(?<=[^\W_])[\W_]+(?=[^\W_])", name)]


def _names_a_class(name: str, classes: set[str]) -> bool:
    endings = {label_key(name[len(prefix) + 1 :]) for prefix in _prefixes(name)} | {label_key(name)}
    return any(key in classes and not key.isdecimal() for key in endings) or names_an_attack(name)


def _partition(flags: dict[str, np.ndarray], records: np.ndarray) -> set[str]:
    """Flags that mark each of these records once and no other, if there are such."""
    chosen, left = set(), records.copy()
    for name in sorted(flags, key=lambda name: -flags[name].sum()):
        if left[flags[name]].all():
            chosen.add(name)
            left &= ~flags[name]
    return set() if left.any() or len(chosen) < 2 else chosen
