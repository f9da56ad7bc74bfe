"""`ask` and `adapt` on files. Each reads the records once, and keeps only a sample of them."""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from swarmids.detector.adaptation import learning, questions
from swarmids.detector.adaptation.labels import answers_from
from swarmids.detector.adaptation.sheet import check_same, read_sheet, write_questions
from swarmids.detector.labels import rule_of
from swarmids.detector.model import DetectorModel
from swarmids.detector.sampling import EvenSample
from swarmids.sources.models import is_for_tables
from swarmids.sources.records import Source, stream_available_features
from swarmids.support.errors import InputError
from swarmids.tables.encoding import Column, encode
from swarmids.tables.formats.table import UNREADABLE
from swarmids.tables.reading.label_columns import listing
from swarmids.tables.reading.labels import check_normal_occurs

log = logging.getLogger(__name__)


def ask(model: DetectorModel, sources: Sequence[Source], count: int, out: Path) -> dict[str, int]:
    """Write the questions file. Gives the numbers of `questions` and of `rows` read."""
    questions.check_count(count)
    columns, sample, _ = _read(model, sources, np.empty(0, np.int64))
    asked = questions.ask(model, columns, encode(sample.records, columns), count)
    if not len(asked.positions):
        raise InputError("These records are all answered already. Give others.")
    if len(asked.positions) < count:
        log.info("Only %d distinct records have no answer yet.", len(asked.positions))
    stands_for = np.maximum(np.rint(asked.shares * sample.readable), 1).astype(np.int64)
    rows, records = sample.rows[asked.positions], sample.records[asked.positions]
    write_questions(out, rows, asked.flagged, stands_for, records)
    return {"questions": len(rows), "rows": sample.seen}


def adapt(
    model: DetectorModel, sources: Sequence[Source], answers: Path, normal: str | None = None
) -> DetectorModel:
    sheet = read_sheet(answers, [column.name for column in learning.useful_columns(model)])
    columns, sample, records = _read(model, sources, sheet.rows)
    check_same(sheet, records)
    rule = rule_of(model, normal)
    given = answers_from(model, encode(records, columns), sheet.rows, sheet.labels, rule)
    if normal:
        check_normal_occurs(normal, [rule], sheet.name)
    else:
        rule.check(sheet.name, (*model.classes, *model.attack_types))
    attacks = Counter(label for label in sheet.labels if rule.is_normal(label) is False)
    if attacks:
        named = [f"{label[:40]} ({count})" for label, count in attacks.most_common()]
        log.info("Read as attacks: %s.", listing(named, 20))
    adapted = learning.adapt(model, columns, encode(sample.records, columns), given)
    learning.warn_of_contradictions(adapted, "row", 1)
    return adapted


def _read(
    model: DetectorModel, sources: Sequence[Source], rows: np.ndarray
) -> tuple[tuple[Column, ...], EvenSample, pl.DataFrame]:
    """The useful columns that the tables have, a sample of the records, and those at `rows`."""
    if not is_for_tables(model):
        raise InputError(
            "ask and adapt are for tables, and this model is for flow logs. Fit it to a site with "
            "swarmids calibrate."
        )
    useful, wanted = learning.useful_columns(model), np.unique(rows)
    sample, parts = EvenSample(), []
    for batch in stream_available_features(sources, model.columns, useful):
        here = wanted[(wanted >= sample.seen) & (wanted < sample.seen + len(batch))]
        part = batch[here - sample.seen]
        if UNREADABLE in part.columns and part[UNREADABLE].any():
            row = here[part[UNREADABLE].to_numpy()][0] + 1
            raise InputError(f"Row {row} has an answer, but cannot be read in these records.")
        parts.append(part.drop(UNREADABLE, strict=False))
        sample.add(batch)
    if not len(sample.rows):
        raise InputError("There are no records to read. Give the new network's.")
    if len(wanted) and wanted[-1] >= sample.seen:
        raise InputError(
            f"The answers are for other records: one is for row {wanted[-1] + 1}, and these end "
            f"at row {sample.seen}. Give the files that swarmids ask read."
        )
    present = set(sample.records.columns)
    columns = tuple(column for column in useful if column.name in present)
    return columns, sample, pl.concat(parts)[np.searchsorted(wanted, rows)]
