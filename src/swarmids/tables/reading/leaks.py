"""Columns that would let a model learn the data set and not the attacks."""

import re
from collections.abc import Collection
from itertools import product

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
from swarmids.tables.reading.clocks import ENOUGH_RECORDS, clock_or_counter, in_step
from swarmids.tables.reading.features import source_of
from swarmids.tables.reading.indicators import class_indicators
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
# These names may also head a yes-or-no column: `sip` is a source IP, or the protocol SIP.
_MAY_BE_FLAG = rf"[sd]?ip|{_END}|(has|is|tcp).*timestamp"
_SOURCE_PORT = rf"({_SENDER}|quell)port|(port[ao]?|puerto)(de)?(source|orig)"
# Words in a column's name that tell what it is, where its values alone could be either.
_MEASURES = {"port", "proto", "protocol", "service", "flags", "ttl", "duration", "dur"}
_MEASURES |= {"bytes", "packets", "pkts", "length", "len", "size", "rate"}
_HOST_WORDS = {"ip", "addr", "address", "mac"}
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
_MOST = 0.9
_CELLS_MATCHED = 2000
_CLOCKS_COMPARED = 20


def leak_by_name(column: str) -> str | None:
    """The reason to leave a column out, where its name alone gives one."""
    if is_label_name(column):
        return SECOND_LABEL
    return None if re.fullmatch(_MAY_BE_FLAG, name_key(column)) else _named_leak(column)


def leaks_by_content(
    X: pl.DataFrame, attack: pl.Series, records: int, trusted: Collection[str]
) -> dict[str, str]:
    """Each leak among the columns, with its reason. X may be a sample, in order, of `records`."""
    columns = [column for column in X if source_of(column.name) not in trusted]
    found = {c.name: why for c in columns if (why := _leak_by_content(c, attack, records))}
    clocks = [c for c in columns if found.get(c.name) in (TIMESTAMP, ROW_NUMBER)]
    unmeasured = [column for column in columns if _words(column.name)[-1] not in _MEASURES]
    for clock, column in product(clocks[:_CLOCKS_COMPARED], unmeasured):
        numbers = clock.dtype == column.dtype == pl.Float64
        if numbers and column.name not in found and in_step(column, clock):
            found[column.name] = found[clock.name]
    flags = [c for c in unmeasured if re.split(r"[\W_]", c.name.lower())[0] not in _MEASURES]
    return found | dict.fromkeys(class_indicators(flags, attack), SECOND_LABEL)


def _words(column: str) -> list[str]:
    return [word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+", source_of(column))] or [""]


def _leak_by_content(column: pl.Series, attack: pl.Series, records: int) -> str | None:
    if column.null_count() == len(column):
        return EMPTY
    values = column.drop_nulls() if column.has_nulls() else column
    words = _words(column.name)
    reason = _named_leak(source_of(column.name)) or (TIMESTAMP if words[-1] == "date" else None)
    if (
        reason
        and not values.cast(pl.Float64, strict=False).is_in([0.0, 1.0]).fill_null(False).all()
    ):
        return reason
    if column.dtype == pl.String:
        reason = _text_leak(values)
    else:
        is_attack = (attack != NORMAL).filter(column.is_not_null()).to_numpy()
        reason = _number_leak(values.to_numpy(), words, is_attack, records)
    if reason or len(column) < ENOUGH_RECORDS or words[-1] in _MEASURES:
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
    near_unique = len(values) >= ENOUGH_RECORDS and values.n_unique() > _MOST * len(values)
    return IDENTIFIER if near_unique else None


def _number_leak(
    values: np.ndarray, words: list[str], is_attack: np.ndarray, records: int
) -> str | None:
    span = float(values.max()) - float(values.min())
    if re.search(_SOURCE_PORT, "".join(words)) and 1024 < np.median(values) <= values.max() < 2**16:
        return SOURCE_PORT
    if words[-1] in _MEASURES or not 0 < span < np.inf:
        return None
    if _HOST_WORDS.intersection(words) and np.median(values) >= 2**24:
        return ADDRESS
    return clock_or_counter(values, words, is_attack, records)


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
