"""Cells of text as the numbers and times that a sensor's fields hold.

A date that states no zone is in the run's time zone, by default UTC. A spreadsheet's serial dates
would be taken for seconds since 1970.
"""

import re
from collections.abc import Mapping
from datetime import datetime, timedelta, tzinfo
from itertools import chain
from typing import NamedTuple

import numpy as np
import polars as pl

from swarmids.tables.formats.cells import decimal_mark, numbers
from swarmids.traffic.sensors.sensor import NUMBER, TEXT, TIME

UNSET = ["-", "(empty)"]
_DATE = re.compile(r"\d{4}([-/.])\d\d?\1\d\d?([T .])\d\d?:\d\d:\d\d(\.\d+)?( ?[Z+-]| UTC)?")
_OFFSET = re.compile(r"([+-])([01]\d):?([0-5]\d)")
_FIXED_FRACTIONS = {0: "", 4: ".%3f", 7: ".%6f", 10: ".%9f"}  # by their length, with the point
_DURATIONS = ("dur", "duration")  # the only numbers that are not whole
_GROUPED = r"^[1-9]\d{0,2}(?:(?:\.\d{3})+|(?:,\d{3})+|(?:[\s']\d{3})+)$"
_MOST_SPELLINGS = 16  # of dates in one block
_QUARTER = 900  # seconds; every zone's offset changes on a quarter of an hour


def typed(
    cells: pl.DataFrame, fields: Mapping[str, pl.DataType], timezone: tzinfo | None
) -> pl.DataFrame:
    """Every field in its type, and `valid`: false for a bad number or a malformed row."""
    columns = cells.to_dict()
    valid = columns.get("valid", pl.Series(np.ones(cells.height, bool)))
    absent: dict[pl.DataType, pl.Series] = {}
    for spellings, dtype in fields.items():
        name = spellings.partition("|")[0]
        column = columns.get(name)
        if column is None:
            dtype = NUMBER if dtype == TIME else dtype
            if dtype not in absent:
                absent[dtype] = pl.Series(dtype=dtype).extend_constant(None, cells.height)
            columns[name] = absent[dtype]
        elif dtype == TIME:
            columns[name] = epoch_seconds(column, timezone)
        elif dtype == NUMBER and column.dtype == TEXT:
            columns[name] = _fractions(column) if name in _DURATIONS else _counts(column)
            if columns[name].null_count() > column.null_count():
                unset = column.is_in([*UNSET, ""]).fill_null(True)
                valid &= columns[name].is_not_null() | unset
    return pl.DataFrame(columns | {"valid": valid})


def _counts(text: pl.Series) -> pl.Series:
    """Whole numbers, so that a mark before three digits can only group thousands."""
    values = text.cast(pl.Int64, strict=False).cast(NUMBER)
    if values.null_count() == text.null_count():
        return values
    if not text.str.contains(r"^\d+[.,]000$|^-?$").all():  # else every cell has three decimals
        ungrouped = text.str.replace_all(r"\D", "")
        text = ungrouped.zip_with(text.str.contains(_GROUPED).fill_null(False), text)
    return _fractions(text)


def _fractions(text: pl.Series) -> pl.Series:
    values = text.cast(NUMBER, strict=False)
    if values.null_count() == text.null_count():
        return values
    odd = text.filter(values.is_null())
    if not odd.str.contains(r"^\d[\d.,\s']*\d$").any():
        return values
    return numbers(text, decimal_mark(text.to_frame()) or ",")[0]


def epoch_seconds(times: pl.Series, timezone: tzinfo | None) -> pl.Series:
    """From seconds (or their thousandths, and so on) since 1970, or dates with the year first."""
    seconds = times.cast(NUMBER, strict=False)
    for _ in range(3):
        if not (late := seconds >= 1e11).any():
            break
        seconds = (seconds / 1000).zip_with(late.fill_null(False), seconds)
    tried: set[str] = set()
    while seconds.null_count() > times.null_count() and len(tried) < _MOST_SPELLINGS:
        dates = times.filter(seconds.is_null()).drop_nulls()
        # The first date's own spelling mostly serves for all.
        spellings = chain([] if tried else [_spelling(dates[0], fixed=True)], map(_spelling, dates))
        spelling = next((each for each in spellings if each and each.pattern not in tried), None)
        if spelling is None:
            break
        tried.add(spelling.pattern)
        dates = times.str.to_datetime(spelling.pattern, time_unit="us", strict=False, cache=False)
        found = (dates.to_physical() - (spelling.offset or 0) * 10**6) / 1e6
        if timezone is not None and spelling.offset is None:
            found = _from_local(found, timezone)
        seconds = seconds.fill_null(found)
    return seconds


class _Spelling(NamedTuple):
    pattern: str
    offset: int | None  # seconds ahead of UTC that the pattern does not read; None without a zone


def _spelling(text: str, fixed: bool = False) -> _Spelling | None:
    """Polars reads dates several times faster if their width and zone are `fixed`."""
    if not (match := _DATE.match(text)):
        return None
    dash, middle, fraction, zone = match.groups("")
    offset = 0 if zone else None
    if zone.endswith(("+", "-")):
        if fixed and (ahead := _OFFSET.fullmatch(text, match.end() - 1)):
            zone = zone[:-1] + ahead[0]
            offset = int(ahead[1] + "60") * (60 * int(ahead[2]) + int(ahead[3]))
        else:
            zone = zone[:-1] + "%#z"
    fraction = _FIXED_FRACTIONS.get(len(fraction), "%.f") if fixed else "%.f"
    return _Spelling(f"%Y{dash}%m{dash}%d{middle}%H:%M:%S{fraction}{zone}", offset)


def _from_local(seconds: pl.Series, timezone: tzinfo) -> pl.Series:
    """An hour that comes twice, when summer time ends, is taken for the first."""
    quarters = (seconds // _QUARTER).clip(-1000, 1e8).cast(pl.Int64)
    offsets = {}
    for quarter in quarters.unique().drop_nulls():
        offset = timezone.utcoffset(datetime(1970, 1, 1) + timedelta(seconds=quarter * _QUARTER))
        offsets[quarter] = offset.total_seconds() if offset else 0.0
    return seconds - quarters.replace_strict(offsets, default=None, return_dtype=NUMBER)
