"""Which columns hold the label, the attack's name and its family."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from swarmids.support.errors import InputError
from swarmids.tables.formats.cells import PLACEHOLDERS
from swarmids.tables.formats.table import UNREADABLE, Table
from swarmids.tables.labels import ATTACK_WORDS, NORMAL_WORDS, label_key
from swarmids.tables.layouts.layout import Layout
from swarmids.tables.layouts.registry import find_columns, name_key

log = logging.getLogger(__name__)

# Names of columns, as keys, the likeliest first.
_LABELS = (
    *("label", "class", "labels", "classlabel", "binarylabel", "attacklabel", "groundtruth"),
    *("isattack", "ismalicious", "isanomaly", "isintrusion", "malicious", "anomaly", "intrusion"),
)
_ATTACKS = ("attack", "attacktype", "attackname", "detailedlabel", "subcategory", "attacksubcat")
_FAMILIES = ("attackcat", "attackcategory", "attackclass", "attackfamily")
_LAST_RESORT = ("target", "outcome", "y")
# These may be features, so their values decide.
_DOUBTFUL = ("category", "family", "type", "threat", "verdict", "result", "status", "tag", "kind")
_SECOND_LABEL = re.compile(
    r"(attack|label|class)(id|code|num|description|multi|binary|\d)|.*label(encoded)?"
)


def is_label_name(column: str) -> bool:
    key = name_key(column)
    return key in (*_LABELS, *_ATTACKS, *_FAMILIES) or bool(_SECOND_LABEL.fullmatch(key))


def may_be_label_name(column: str) -> bool:
    return name_key(column) in (*_LAST_RESORT, *_DOUBTFUL)


class NoLabelColumn(InputError):
    """No column of a table is evidently its label."""


@dataclass(frozen=True)
class LabelColumns:
    """Positions in one table."""

    label: int
    attack: int | None
    family: int | None
    hint: int | None  # a column such as `type`, which names the attacks if it agrees with the label

    @property
    def positions(self) -> list[int]:
        return [position for position in vars(self).values() if position is not None]

    def cells(self, block: pl.DataFrame, file: str) -> pl.DataFrame:
        """These columns under the names of their roles, and the file's name."""
        roles = {
            role: pl.lit(None, pl.String) if position is None else pl.col(str(position))
            for role, position in vars(self).items()
        }
        if UNREADABLE in block.columns:
            roles["label"] = pl.when(~pl.col(UNREADABLE)).then(roles["label"])
        return block.select(**roles, file=pl.lit(file))


def find_label(table: Table, label: str | None) -> int | None:
    """The position of the column that the user named, by name or by number from 1."""
    if label is None:
        return None
    found = find_columns([label], table.columns).get(label)
    if found is None and label.isdecimal() and 1 <= int(label) <= len(table.columns):
        return int(label) - 1
    return found


def label_columns(table: Table, label: int | None, layout: Layout | None) -> LabelColumns:
    """The columns that go with the one at `label`, or else with the evident one."""
    keys = {name_key(name): i for i, name in reversed(list(enumerate(table.columns)))}

    def named(names: Sequence[str]) -> list[int]:
        return [keys[name] for name in names if name in keys and keys[name] != label]

    if label is None:
        evident = named((*_LABELS, *_ATTACKS, *_FAMILIES, *_LAST_RESORT))
        label = evident[0] if evident else _label_by_values(table)
    attacks = [i for i in named(_ATTACKS) if not _values(table, i) & {"0", "1", "true", "false"}]
    own = [name_key(layout.family_column)] if layout and layout.family_column else []
    families = named([*own, *_FAMILIES])
    hints = [
        i
        for i in dict.fromkeys([*_saying_normal(table), *named(_DOUBTFUL)])
        if i not in (label, *attacks, *families)
    ]
    return LabelColumns(label, *(next(iter(found), None) for found in (attacks, families, hints)))


def listing(names: Sequence[str], most: int = 60) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def no_such_column(table: Table, option: str, name: str) -> InputError:
    return InputError(
        f"{table.name} has no column {name!r}. Give {option} one of: {listing(table.columns)}."
    )


def _label_by_values(table: Table) -> int:
    # A column such as `priority` may hold "normal" too, so an unrelated name needs more evidence.
    found = [
        i
        for i in _saying_normal(table)
        if not table.has_header
        or may_be_label_name(table.columns[i])
        or _values(table, i) & {"benign", *ATTACK_WORDS}
    ]
    if len(found) != 1:
        raise NoLabelColumn(
            f"{table.name} has no evident label column. Name it with --label. "
            f"Its columns are: {listing(table.columns)}."
        )
    log.info("%s: the column %r is taken as the label.", table.name, table.columns[found[0]])
    return found[0]


def _saying_normal(table: Table) -> list[int]:
    words = f"(?i)^\\s*({'|'.join(NORMAL_WORDS)})\\.?\\s*$"
    says = table.head.select(pl.all().str.contains(words).any()).row(0)
    return [i for i in range(len(table.columns)) if says[i]]


def _values(table: Table, position: int) -> set[str]:
    return {
        label_key(value) for value in table.head[:, position].unique().drop_nulls()
    } - PLACEHOLDERS
