"""Feature columns as numbers or categories."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from math import isnan
from operator import or_

import polars as pl

from swarmids.support.errors import InputError
from swarmids.tables.formats import cells
from swarmids.tables.formats.table import UNREADABLE, Table
from swarmids.tables.layouts.registry import find_columns

log = logging.getLogger(__name__)

# A column of both, such as ports of which some go by name, gives a feature for each.
NUMBERS, WORDS = " (numbers)", " (words)"
_A_NUMBER = "(a number)"
_MAX_STRAY_SHARE = 0.2
_CASE_MATTERS = {"history"}  # Zeek's capitals mark the originator's packets


@dataclass
class CellCounts:
    """The numbers and the stray words in a column."""

    numbers: int = 0
    strays: int = 0
    example: str = ""

    @property
    def numeric(self) -> bool:
        allowed = max(_MAX_STRAY_SHARE * (self.numbers + self.strays), min(2, self.numbers - 1))
        return self.strays <= allowed


def source_of(feature: str) -> str:
    """The name of the column that a feature is read from."""
    return feature.removesuffix(NUMBERS).removesuffix(WORDS)


def find_features(features: Iterable[str], columns: Sequence[str]) -> dict[str, int]:
    """The position of each feature's column, where it is among these."""
    present = set(columns)
    sources = {name: name if name in present else source_of(name) for name in features}
    found = find_columns(dict.fromkeys(sources.values()), columns)
    return {name: found[source] for name, source in sources.items() if source in found}


def words_of(column: pl.Series, decimal: str | None) -> pl.Series:
    """The `WORDS` feature of a column of text, in which all numbers are one category."""
    return column.set(cells.numbers(column, decimal)[0].is_not_null(), _A_NUMBER)


def numeric_columns(text: pl.DataFrame, decimal: str | None) -> list[bool]:
    """Which columns hold numbers. One cast of them all settles the clean ones."""
    unread = text.cast(pl.Float64, strict=False).null_count().row(0)
    return [
        nulls == column.null_count() or count_cells(column, decimal).numeric
        for column, nulls in zip(text, unread, strict=True)
    ]


def count_cells(text: pl.Series, decimal: str | None) -> CellCounts:
    values, strays = cells.numbers(text, decimal)
    count = int(strays.sum())
    return CellCounts(values.count(), count, repr(text.filter(strays)[0][:40]) if count else "")


class FeatureReader:
    """Reads the same features from one table after another, and counts what was no number."""

    def __init__(self, numeric: Mapping[str, bool]) -> None:
        self.numeric = numeric
        self.counts = {name: CellCounts() for name in numeric if numeric[name]}

    def blocks(
        self, table: Table, positions: Mapping[str, int], as_text: Iterable[int] = ()
    ) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
        """Each block's features, with categories as they are spelt, and its `as_text` columns.

        Where a block has records that cannot be read, `UNREADABLE` is among the latter.
        """
        text = dict.fromkeys(as_text, False)
        wanted = {positions[name]: True for name in self.counts} | text
        wanted |= {positions[name]: False for name in self.numeric if name not in self.counts}
        row = 1
        for block in table.blocks(wanted):
            parsed = {column.name: column for column in block}
            features = {name: parsed[str(positions[name])] for name in self.numeric}
            strays = []
            for name, column in features.items():
                if name in self.counts:
                    counted = self.counts[name]
                    if column.dtype == pl.String:
                        features[name], stray = _numbers(table, name, column, counted, row)
                        strays.append(stray)
                    counted.numbers += block.height - features[name].null_count()
                elif name.endswith(WORDS) and name not in table.columns:
                    features[name] = words_of(column, table.decimal)
            row += block.height
            X = pl.DataFrame(features)
            marks = [parsed[UNREADABLE]] if UNREADABLE in parsed else []
            if any(stray.any() for stray in strays):
                # A record is unreadable if it has words for numbers and no readable value at all.
                blank = X.select(pl.all_horizontal(pl.all().is_null())).to_series()
                marks.append(blank & reduce(or_, strays))
            unreadable = [reduce(or_, marks).alias(UNREADABLE)] if marks else []
            yield X, pl.DataFrame([*(parsed[str(i)] for i in text), *unreadable])

    def report(self, columns: Iterable[str]) -> None:
        for name in columns:
            if (counted := self.counts.get(name)) and counted.strays:
                log.warning(
                    "%d cell(s) of the numeric column %r are no numbers and are taken as "
                    "missing. The first is %s.",
                    *(counted.strays, name, counted.example),
                )


def _numbers(
    table: Table, name: str, text: pl.Series, counted: CellCounts, row: int
) -> tuple[pl.Series, pl.Series]:
    def first(marked: pl.Series) -> str:
        at = marked.arg_true()[0]
        return f"{text[at][:40]!r} in record {row + at} of {table.name}"

    if table.decimal is None and (unclear := cells.ambiguous(text)).any():
        raise InputError(
            f"The column {name!r} has {first(unclear)}, whose mark may set off decimals or "
            "thousands. Save the table with commas between its cells, and decimal points."
        )
    values, strays = cells.numbers(text, table.decimal)
    if name.endswith(NUMBERS):  # its words go to the `WORDS` feature
        strays &= False
    if strays.any():
        counted.strays += int(strays.sum())
        counted.example = counted.example or first(strays)
    return values, strays


def _category_key(column: str) -> Callable[[str], str]:
    if cells.fold(column) in _CASE_MATTERS:
        return cells.tidy
    return lambda value: cells.fold(value).removesuffix(".")


def usual_spellings(column: pl.Series) -> list[str]:
    """The commonest spelling of each category."""
    values = [cells.tidy(v) for v in cells.commonest_first(column) if not _is_missing(v)]
    return list(cells.first_spellings(values, _category_key(column.name)).values())


def speller(column: str, known: Sequence[str]) -> Callable[[str], str | None]:
    """Gives a category the spelling that it has among `known`."""
    key, exact = _category_key(column), set(known)
    spellings = cache(lambda: cells.first_spellings(known, key))  # seldom needed

    def spelling(value: str) -> str | None:
        if value in exact:  # a model from Python may tell "S" from "s"
            return value
        return None if _is_missing(value) else spellings().get(key(value), cells.tidy(value))

    return spelling


def _is_missing(value: str) -> bool:
    return cells.fold(value) in cells.MISSING


def finished(X: pl.DataFrame, spellers: Mapping[str, Callable[[str], str | None]]) -> pl.DataFrame:
    """The features with one spelling for each category, and null for NaN."""

    def finish(column: pl.Series) -> pl.Series:
        if column.dtype == pl.String:
            return cells.respell(column, spellers[column.name])
        if isnan(column.sum()):  # under another name, since Polars reads some as patterns
            return column.alias("cell").fill_nan(None).alias(column.name)
        return column

    return pl.DataFrame([finish(column) for column in X])
