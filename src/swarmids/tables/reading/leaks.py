"""Columns that would let a model learn the data set and not the attacks."""

import re

import numpy as np
import polars as pl

from swarmids.tables.formats.cells import PLACEHOLDERS
from swarmids.tables.labels import NORMAL_WORDS, label_key
from swarmids.tables.layouts.layout import (
    ADDRESS,
    IDENTIFIER,
    ROW_NUMBER,
    SECOND_LABEL,
    SOURCE_PORT,
    TIMESTAMP,
)
from swarmids.tables.layouts.registry import name_key
from swarmids.tables.reading.label_columns import is_label_name, may_be_label_name
from swarmids.tables.records import NORMAL

EMPTY = "empty in every record"
FILE_NAME = "the name of the file that a record came from, which tells its scenario"

_SENDER = "src|source|orig|client|sender"
_END = f"{_SENDER}|dst|dest|destination|resp|server|remote|local|attacker|victim|target"
_HOST = "(ip|ipv4|ipv6|mac)(addr|address)?|addr|address"
_NAMES = {
    ROW_NUMBER: r"id|idx|index|indexlevel\d|unnamed\d+|no|nr|sno|srno|pkseqid|serial(no|number)?"
    r"|row|(row|record|line|frame)(id|no|nr|num|number|index)",
    IDENTIFIER: r"u?uid|guid|(flow|session|conn|connection|event|packet|community|alert|log)u?id",
    ADDRESS: rf"({_END}|s|d)?({_HOST})|({_END})(host|hostname)?|(ip|ipv4|ipv6|eth)({_END})"
    r"(addr|host)?|id(orig|resp)h",
    SOURCE_PORT: rf"(l4|tcp|udp)?({_SENDER}|s)(transport)?(port|pt)(no|num|number)?|(id)?origp"
    rf"|port({_SENDER})",
    TIMESTAMP: r".*timestamp|ts|when|date|datetime|epoch|unixtime|[sl]time|(date)?(first|last)seen"
    r"|(flow)?(start|end)(time|date)|flow(start|end)(milli)?(seconds)?|(created|updated)at"
    r"|(event|capture|frame)time(epoch|relative)?",
}
# These names may also stand above a flag, such as the one for the protocol SIP.
_MAY_BE_FLAG = rf"[sd]?ip|{_END}|(has|is|tcp).*timestamp"
_SOURCE_PORT = rf"({_SENDER}|quell)port|(port[ao]?|puerto)(de)?(source|orig)"
# Words in a name that decide what its values would leave open.
_MEASURES = {"port", "proto", "protocol", "service", "flags", "ttl", "duration", "dur"}
_MEASURES |= {"bytes", "packets", "pkts", "length", "len", "size", "rate"}
_HOST_WORDS = {"ip", "addr", "address", "mac"}
_TIME_WORDS = {"t", "time", "clock", "seen", "start", "elapsed", "offset"}
_COUNTER_WORDS = {"seq", "sequence", "no", "nr", "num", "number", "index", "idx", "id"}
_LABEL_WORDS = {"label", "labels", "class", "attack", "target", "y", "cat", "category"}
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_VALUES = {
    ADDRESS: r"^\d{1,3}(\.\d{1,3}){3}([:/]\d+)?$|^([0-9a-f]{2}[:-]){5}[0-9a-f]{2}$"
    r"|^[0-9a-f:]*::[0-9a-f:.]*$|^([0-9a-f]{1,4}:){7}[0-9a-f]{1,4}$",
    IDENTIFIER: r"^\d{1,3}(\.\d{1,3}){3}\D.*\d{1,3}(\.\d{1,3}){3}|^[0-9a-f]{8}(-[0-9a-f]{4}){3}-",
    TIMESTAMP: r"^\d{4}[-/.]\d\d?[-/.]\d\d?|^\d\d?[-/]\d\d?[-/]\d\d|^\d\d?\.\d\d?\.\d{4}"
    rf"|\b\d\d?:\d\d:\d\d|^\d\d?:\d\d\b|\b\d\d?[ -]{_MONTH}[ -]\d\d|\b{_MONTH} \d\d?,? \d\d",
    FILE_NAME: r"\.(csv|pcap|pcapng|parquet|binetflow)(\.gz)?$",
}
_EPOCH_SECONDS = (946_684_800, 2_208_988_800)  # the years 2000 to 2040
_SPREADSHEET_DAYS = (36_526, 51_136)  # the same years
_DATE_DIGITS = (20_000_101, 20_400_101)
_MOST = 0.9
_ENOUGH_RECORDS = 20  # in fewer, any feature may look like a counter or a label by chance
_CELLS_MATCHED = 2000


def leak_by_name(column: str) -> str | None:
    """The reason to leave a column out, where its name alone gives one."""
    if is_label_name(column):
        return SECOND_LABEL
    return None if re.fullmatch(_MAY_BE_FLAG, name_key(column)) else _named_leak(column)


def leak_by_content(column: pl.Series, attack: pl.Series, records: int) -> str | None:
    """The reason that a column's values give. They may be a sample, in order, of `records`."""
    if column.null_count() == len(column):
        return EMPTY
    values = column.drop_nulls() if column.has_nulls() else column
    words = [word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+", column.name)] or [""]
    reason = _named_leak(column.name) or (TIMESTAMP if words[-1] == "date" else None)
    if (
        reason
        and not values.cast(pl.Float64, strict=False).is_in([0.0, 1.0]).fill_null(False).all()
    ):
        return reason
    if column.dtype == pl.String:
        reason = _text_leak(values)
    else:
        reason = _number_leak(values.to_numpy(), words, records)
    if reason or len(column) < _ENOUGH_RECORDS or words[-1] in _MEASURES:
        return reason
    if words[-1] == "id" and values.n_unique() > len(values) / 2:
        return IDENTIFIER
    suspect = may_be_label_name(column.name) or bool(_LABEL_WORDS.intersection(words))
    return SECOND_LABEL if _restates_label(column, attack, suspect) else None


def _named_leak(column: str) -> str | None:
    key = name_key(column)
    return next((reason for reason, names in _NAMES.items() if re.fullmatch(names, key)), None)


def _text_leak(values: pl.Series) -> str | None:
    text = values.gather_every(max(1, len(values) // _CELLS_MATCHED)).str.to_lowercase()
    text = text.filter(~text.is_in(list(PLACEHOLDERS)))
    for reason, pattern in _VALUES.items():
        if text.str.contains(pattern).sum() > len(text) / 2:
            return reason
    near_unique = len(values) >= _ENOUGH_RECORDS and values.n_unique() > _MOST * len(values)
    return IDENTIFIER if near_unique else None


def _number_leak(values: np.ndarray, words: list[str], records: int) -> str | None:
    span = float(values.max()) - float(values.min())
    if re.search(_SOURCE_PORT, "".join(words)) and 1024 < np.median(values) <= values.max() < 2**16:
        return SOURCE_PORT
    if words[-1] in _MEASURES or not 0 < span < np.inf:
        return None
    if _HOST_WORDS.intersection(words) and np.median(values) >= 2**24:
        return ADDRESS
    if _are_times(values, words):
        return TIMESTAMP
    if len(values) < _ENOUGH_RECORDS:
        return None
    # A time may be a duration, and a number a count, unless it rises through the file.
    if _TIME_WORDS.intersection(words) and _rises(values):
        return TIMESTAMP
    rising_number = words[-1] in _COUNTER_WORDS and _rises(values)
    return ROW_NUMBER if rising_number or _is_counter(values, span, records) else None


def _are_times(values: np.ndarray, words: list[str]) -> bool:
    """Points in time are large and lie close together, as no count of bytes does."""
    times = values[values > 0]  # 0 or -1 stands for an event that never came
    if len(times) < min(len(values), _ENOUGH_RECORDS) or times.max() >= 1.2 * times.min():
        return False
    low, high = times.min(), times.max()
    spans = [np.multiply(_EPOCH_SECONDS, unit) for unit in (1, 1e3, 1e6, 1e9)]
    spans += [np.multiply(_DATE_DIGITS, unit) for unit in (1, 1e6)]
    if words[-1] == "time":
        spans.append(np.array(_SPREADSHEET_DAYS))
    return any(first <= low < high <= last for first, last in spans)


def _rises(values: np.ndarray) -> bool:
    """It may fall back where another file begins."""
    steps = np.diff(values)
    rises, falls = int(np.sum(steps > 0)), int(np.sum(steps < 0))
    return rises > _ENOUGH_RECORDS * max(0.5, falls)


def _is_counter(values: np.ndarray, span: float, records: int) -> bool:
    """Whole numbers that count up or down by one, or that did before a shuffle."""
    start = values[:_CELLS_MATCHED]
    if (start % 1).any() or len(np.unique(start)) < _ENOUGH_RECORDS:
        return False
    if len(values) - 1 <= span < 1.1 * records and len(np.unique(values)) == len(values):
        return True
    longest = 1 if records == len(values) else 5 * records / len(values)  # a sample skips some
    steps = np.diff(values)
    return any(((way > 0) & (way <= longest)).mean() > _MOST for way in (steps, -steps))


def _restates_label(column: pl.Series, attack: pl.Series, suspect: bool) -> bool:
    """A column that codes the classes, or that names the attacks beside a plain label."""
    start = column.head(_CELLS_MATCHED)
    if start.n_unique() > len(start) / 2:
        return False
    pairs = pl.DataFrame({"value": column, "attack": attack}).unique()
    values = pairs["value"].unique()
    # Codes are small whole numbers. 40 and 1500 are measurements, however well they tell.
    codes = [float(code) for code in range(-1, len(values) + 10)]
    measured = column.dtype != pl.String and not values.is_in(codes).all()
    if len(values) < 2 or (measured and not suspect):
        return False
    one_each = pairs.height == pairs["attack"].n_unique()
    normal = pairs.filter(pl.col("attack") == NORMAL)["value"]
    if len(normal) != 1:
        return one_each and pairs.height == len(values)
    if pairs["value"].eq_missing(normal[0]).sum() > 1:
        return False
    says_normal = label_key(str(normal[0] or "")) in NORMAL_WORDS | PLACEHOLDERS
    return one_each or suspect or (column.dtype == pl.String and says_normal)
