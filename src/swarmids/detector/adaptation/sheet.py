"""The questions file, which a person fills in with a spreadsheet."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from swarmids.detector.adaptation.learning import MOST_ANSWERS
from swarmids.detector.explanation import as_cells
from swarmids.detector.labels import rule_of
from swarmids.detector.model import DetectorModel
from swarmids.support.errors import InputError
from swarmids.support.output import atomic_write, spreadsheet_text
from swarmids.tables.formats import cells
from swarmids.tables.formats.files import name_of
from swarmids.tables.formats.forms import open_tables
from swarmids.tables.formats.table import column_names
from swarmids.tables.layouts.registry import find_columns
from swarmids.tables.records import ATTACK, NORMAL

log = logging.getLogger(__name__)

FIELDS = ("row", "label", "verdict", "stands_for")
# A whole number, as a spreadsheet may format it: 1234, 1,234, 1.234, 1 234 or 1234.00.
_ROW = r"^(\d{1,3}(?:[,.'\s]\d{3}){1,4}|\d{1,15})(?:[.,]0{1,2})?$"


class Sheet(NamedTuple):
    """The lines that have something under `label`."""

    name: str
    rows: np.ndarray  # counted from 0
    labels: list[str]
    values: dict[str, pl.Series]  # the cells of each feature that the file shows, as text


def write_questions(
    path: Path, rows: np.ndarray, flagged: np.ndarray, stands_for: np.ndarray, records: pl.DataFrame
) -> None:
    labels = pl.Series([None] * len(rows), dtype=pl.String)
    columns = [
        rows + 1,
        labels,
        np.where(flagged, ATTACK, NORMAL),
        stands_for,
        *map(as_cells, records),
    ]
    table = pl.DataFrame(dict(zip(_header(records.columns), columns, strict=True)))
    with atomic_write(path) as file:
        table.write_csv(file, include_bom=True)  # without the mark, Excel garbles other alphabets


def read_sheet(path: Path, features: Sequence[str]) -> Sheet:
    name, header = name_of(path), _header(features)
    lines = _answered(path, header)
    if lines is None:
        raise InputError(
            f"{name} lacks the columns row and label. Fill in the file that swarmids ask wrote, "
            "and keep its header."
        )
    if len(lines) > MOST_ANSWERS:
        raise InputError(
            f"{name} has over {MOST_ANSWERS:,} answers, which is the limit. "
            "So many are enough to train a new model on."
        )
    shown = zip(features, header[len(FIELDS) :], strict=True)
    values = {feature: lines[title] for feature, title in shown if title in lines.columns}
    if not (rows := _rows(lines)).all():
        row, label = lines.select("row", "label").row(int(rows.argmin()))
        raise InputError(
            f"{name} has the label {label[:40]!r} beside {(row or '')[:40]!r}, which is no row "
            "number. Rows count from 1, as swarmids ask wrote them."
        )
    return Sheet(name, rows - 1, lines["label"].to_list(), values)


def check_same(sheet: Sheet, records: pl.DataFrame) -> None:
    """Refuse a sheet whose lines show other values than these records, one for each, have."""
    if not any(shown.count() for shown in sheet.values.values()):
        log.warning("%s shows no values, so its rows cannot be checked.", sheet.name)
    for held in (column for column in records if column.name in sheet.values):
        feature, shown = held.name, sheet.values[held.name]
        differs = (_other_text if held.dtype == pl.String else _other_numbers)(shown, held)
        if differs.any():
            line = int(differs.argmax())
            raise InputError(
                f"The answers in {sheet.name} are for other records: its row "
                f"{sheet.rows[line] + 1} has {feature} {shown[line][:40]!r}, and the data has "
                f"{(as_cells(held)[line] or '')[:40]!r}. Give the files that swarmids ask read, in "
                "the same order, and sort only whole lines."
            )


def has_new_answers(path: Path, model: DetectorModel) -> bool:
    """Whether the file is a sheet with a label for a row that the model has no answer for."""
    try:
        lines = _answered(path, FIELDS)
    except InputError:  # it is no table
        return False
    if lines is None:
        return False
    rows = _rows(lines.filter(rule_of(model).marks(lines["label"]).is_not_null())) - 1
    return not np.isin(rows, model.correction.answers.rows if model.correction else []).all()


def _header(features: Sequence[str]) -> list[str]:
    return column_names([*FIELDS, *map(spreadsheet_text, features)])


def _answered(path: Path, header: Sequence[str]) -> pl.DataFrame | None:
    """The labelled lines of the first table with `row` and `label`: a workbook may hold notes."""
    for table in open_tables(path, name_of(path)):
        found = find_columns(header, table.columns)
        if "row" in found and "label" in found:
            kept = pl.DataFrame(schema=dict.fromkeys(found, pl.String))
            for block in table.blocks(dict.fromkeys(found.values(), False)):
                lines = pl.DataFrame({t: block[str(i)].str.strip_chars() for t, i in found.items()})
                kept = kept.vstack(lines.filter(lines["label"].fill_null("") != ""))
                if len(kept) > MOST_ANSWERS:
                    break
            return kept
    return None


def _rows(lines: pl.DataFrame) -> np.ndarray:
    """Counted from 1, and 0 where a cell is no such number."""
    digits = lines["row"].str.extract(_ROW).str.replace_all(r"\D", "")
    return digits.cast(pl.Int64, strict=False).fill_null(0).to_numpy()


def _other_numbers(shown: pl.Series, held: pl.Series) -> np.ndarray:
    """A spreadsheet saves numbers as it shows them: rounded, and with its own decimal mark."""
    exact, shown = held.to_numpy(), shown.alias("cell")  # Polars reads some names as patterns
    with np.errstate(all="ignore"):
        forms = np.array([exact, *(exact.round(places) for places in range(2, 12))])
        read = np.array([cells.numbers(shown, mark)[0].to_numpy() for mark in ".,"])
        slack = np.where(shown.str.contains("[eE]").fill_null(False), 5e-3, 1e-6)  # as in 1.23E+11
        near = (read[:, None] == forms) | (abs(read[:, None] / forms - 1) <= slack)
    return ~near.any(axis=(0, 1)) & ~np.isnan(read).all(axis=0)


def _other_text(shown: pl.Series, held: pl.Series) -> np.ndarray:
    """A spreadsheet may turn what starts with a digit into a date, and other text into #NAME?."""

    def key(cell: str | None) -> str:
        return cells.fold(cell or "").lstrip("'").removesuffix(".")

    def differ(cell: str, value: str) -> bool:
        lost = cell in cells.MISSING or cell.startswith("#") or value[:1].isdigit()
        return cell != value and not lost

    return np.array([differ(key(a), key(b)) for a, b in zip(shown, held, strict=True)], bool)
