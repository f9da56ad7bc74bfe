"""From the cells of the label columns to each record's attack and family."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence

import polars as pl

from swarmids.support.errors import InputError
from swarmids.tables.formats.cells import (
    PLACEHOLDERS,
    commonest_first,
    first_spellings,
    respell,
    tidy,
)
from swarmids.tables.labels import (
    ATTACK_WORDS,
    FALSE_WORDS,
    NORMAL_WORDS,
    TRUE_WORDS,
    LabelRule,
    label_key,
    plain_label,
)
from swarmids.tables.layouts.layout import Layout
from swarmids.tables.reading.label_columns import listing
from swarmids.tables.records import NORMAL, Target

log = logging.getLogger(__name__)

MAX_CLASSES = 1000
_ROLES = ("label", "attack", "family", "hint")
_NO_ATTACK = PLACEHOLDERS | NORMAL_WORDS | FALSE_WORDS
_NAMELESS = _NO_ATTACK | ATTACK_WORDS | TRUE_WORDS


def is_nameless(attack: str) -> bool:
    """Whether a label, such as "anomaly" or 1, says no more than that there is an attack."""
    return label_key(attack) in _NAMELESS


def check_named(normal: str | None, classes: Sequence[str], source: str) -> None:
    """Refuse a normal label that is not among the classes: it is most likely mistyped."""
    known = (NORMAL, "none", *map(label_key, classes))
    if normal is not None and classes and label_key(normal) not in known:
        raise InputError(
            f"No record of {source} has the label {normal!r}. "
            f"Give --normal one of: {listing(sorted(classes))}."
        )


def check_normal_occurs(normal: str | None, rules: Iterable[LabelRule], source: str) -> None:
    """For test records and answers, which may all be attacks, and then lack any normal label.

    Where another label is normal, one that the user named and no record has is mistyped.
    """
    seen = {label: mark for rule in rules for label, mark in rule.seen.items() if mark is not None}
    if normal and any(seen.values()) and label_key(normal) not in NORMAL_WORDS | FALSE_WORDS:
        check_named(normal, list(seen), source)


def labelled_only(X: pl.DataFrame, marked: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    labelled = marked["normal"].is_not_null()
    return (X, marked) if labelled.all() else (X.filter(labelled), marked.filter(labelled))


class Labeller:
    """Labels one block after another, with one spelling for each name."""

    def __init__(self, layout: Layout | None, classes: Iterable[str] = ()) -> None:
        families = layout.families if layout else {}
        pairs = [(name, family) for family, names in families.items() for name in (family, *names)]
        spelt = [(one, names.split("|")[0], f) for names, f in pairs for one in names.split("|")]
        self.families = {label_key(one): family for one, _, family in spelt}
        self.spellings = {label_key(one): first for one, first, _ in spelt}
        self.spellings |= first_spellings(classes, label_key)
        self.known = set(self.spellings)  # to the layout or the model
        self.by_family = bool(layout and layout.family_column)
        self.normal: str | None = None  # as the input spells it, once it has been seen
        self.hint_agrees: bool | None = None
        self.skipped: Counter[str] = Counter()
        self.without_family: set[str] = set()

    def marked(self, cells: pl.DataFrame, rule: LabelRule) -> pl.DataFrame:
        """The cells, and a column `normal`, which is null where a record has no label."""
        values = commonest_first(cells["label"])
        if len(values) > MAX_CLASSES:
            raise InputError(
                f"The label column of {cells['file'][0]} has more than {MAX_CLASSES:,} classes, "
                f"such as {listing(values[:3])}. Name the right column with --label."
            )
        spellings = (tidy(plain_label(value)) for value in values if rule.is_normal(value))
        self.normal = self.normal or next(spellings, None)
        mark = rule.marks(cells["label"])
        if mark.has_nulls():
            self.skipped[cells["file"][0]] += mark.null_count()
        return cells.with_columns(normal=mark)

    def labels(self, marked: pl.DataFrame) -> pl.DataFrame:
        """The labels of `Records`, for marked cells."""
        self._weigh_hint(marked)
        roles = list(_ROLES if self.hint_agrees else _ROLES[:-1])
        attacks = marked.filter(~pl.col("normal"))
        kinds = attacks.group_by(roles).len().sort("len", *roles, descending=True).drop("len")
        names = pl.DataFrame(
            [self._names(*row) for row in kinds.iter_rows()],
            {"name": pl.String, "category": pl.String},
            orient="row",
        )
        kinds = kinds.hstack(names).with_columns(normal=pl.lit(False))
        named = marked.join(
            kinds, [*roles, "normal"], "left", nulls_equal=True, maintain_order="left"
        )
        return named.select(
            pl.col("name").fill_null(NORMAL).alias("attack"),
            pl.col("category").fill_null(NORMAL),
            "file",
        )

    def report(self, target: Target) -> None:
        for file, count in self.skipped.items():
            log.warning("%s: %d record(s) have no label and are skipped.", file, count)
        names = [
            name
            for name in sorted(self.without_family)
            if target == "category" or not is_nameless(name)
        ]
        if names:
            log.warning(
                "No family is published for %s. Each stays an attack, under its own name.",
                listing(names, 20),
            )
        self.skipped.clear()
        self.without_family.clear()

    def _weigh_hint(self, marked: pl.DataFrame) -> None:
        """A hint names attacks if it says "none" for the normal records and for no other."""
        if self.hint_agrees is not False and marked["hint"].count():
            pairs = marked.select(pl.col("hint").fill_null(""), "normal").unique()
            says_none = respell(pairs["hint"], label_key).is_in(list(_NO_ATTACK))
            if (says_none != pairs["normal"]).any():
                self.hint_agrees = False
            elif pairs["normal"].any():
                self.hint_agrees = True

    def _names(self, label: str, *others: str | None) -> tuple[str, str]:
        """An attack's own name and its family, from its cells in the order of `_ROLES`."""
        told = [
            self._spelt(cell) if cell and not is_nameless(cell) else None
            for cell in (label, *others)
        ]
        name = next(filter(None, told), self._spelt(label))
        if self.by_family and told[2] and label_key(name) not in self.known:
            name = self._spelt(f"{told[2]} {name}")  # Bot-IoT has a UDP under DoS and under DDoS
        family = self.families.get(label_key(name)) or next(filter(None, told[2:]), name)
        if self.families and label_key(family) not in self.families:
            self.without_family.add(name)
        return name, self._spelt(family)

    def _spelt(self, value: str) -> str:
        return self.spellings.setdefault(label_key(value), tidy(plain_label(value)))
