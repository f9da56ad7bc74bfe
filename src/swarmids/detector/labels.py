"""Labels that come after training, read as the training records' were."""

from collections.abc import Sequence

import polars as pl

from swarmids.detector.model import DetectorModel
from swarmids.tables.labels import LabelRule, label_key
from swarmids.tables.layouts.registry import layout_naming
from swarmids.tables.records import NORMAL


def rule_of(model: DetectorModel, normal: str | None = None) -> LabelRule:
    """The rule that read the training labels, or the same with another `normal`."""
    return LabelRule(normal or model.options.normal, model.options.label or "")


def as_in_training(model: DetectorModel, labels: Sequence[object], rule: LabelRule) -> pl.DataFrame:
    """The `attack` and `category` of labels as a file spells them; null where there is none."""
    layout = layout_naming(model.classes)
    published = layout.families if layout else {}
    families = {label_key(name): family for family, names in published.items() for name in names}
    families |= {label_key(k): family for k, family in model.card.get("families", {}).items()}
    spellings = {label_key(name): name for name in (*model.attack_types, *model.classes)}

    def names(label: str) -> tuple[str | None, str | None]:
        if (normal := rule.is_normal(label)) is not False:
            return (NORMAL, NORMAL) if normal else (None, None)
        attack = spellings.get(key := label_key(label), label)
        return attack, families.get(key, attack)

    texts = pl.Series(["" if label is None else str(label) for label in labels], dtype=pl.String)
    distinct = texts.unique()
    schema = {"attack": pl.String, "category": pl.String}
    read = pl.DataFrame([names(label) for label in distinct], schema, orient="row")
    return read[texts.cast(pl.Enum(distinct)).to_physical()]
