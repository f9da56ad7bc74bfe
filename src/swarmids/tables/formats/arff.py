"""Weka's ARFF: declarations of the columns, and then comma-separated records."""

import re
from collections.abc import Iterator
from dataclasses import replace

from swarmids.support.errors import InputError
from swarmids.tables.formats.delimited import delimited_table
from swarmids.tables.formats.dialect import SPACES, Dialect
from swarmids.tables.formats.table import Table

_START = re.compile(rb"(?:\s|%[^\n]*+)*+@relation", re.IGNORECASE)
_DATA = re.compile(rb"^[ \t]*@data\b.*\n(?:\s|%.*+)*+", re.IGNORECASE | re.MULTILINE)
_ATTRIBUTE = re.compile(
    r"""^[ \t]*@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{]+))\s*(\{?)""", re.IGNORECASE | re.MULTILINE
)
# In records: a value in single quotes, one in double quotes, a comment, or the record's weight.
_MARKED = re.compile(
    rb"""('(?:[^'\\\n]|\\.)*+')|"((?:[^"\\\n]|\\.)*+)"|%.*|[,\t] *\{[-+.\deE ]+\}"""
)


def is_arff(start: bytes) -> bool:
    return bool(_START.match(start))


def read_arff(name: str, first: bytes, rest: Iterator[bytes]) -> Table:
    data = _DATA.search(first)
    attributes = _ATTRIBUTE.findall(first[: data.start()].decode(errors="replace")) if data else []
    if not data or not attributes:
        raise InputError(f"{name} lacks ARFF's @attribute or @data lines. Export it again.")
    records = _plain(first[data.end() :])
    if records.startswith(b"{"):
        raise InputError(f"{name} is sparse ARFF. Convert it with Weka's SparseToNonSparse filter.")
    line = records[: records.find(b"\n")]
    dialect = Dialect(
        separator=next((mark for mark in ",\t" if mark.encode() in line), SPACES),
        quote="'",
        width=len(attributes),
        header=["".join(spellings) for *spellings, _ in attributes],
        first_line=first.count(b"\n", 0, data.end()),
    )
    nominal = frozenset(i for i, (*_, brace) in enumerate(attributes) if brace)
    table = delimited_table(name, dialect, first[: data.end()] + records, map(_plain, rest))
    return replace(table, nominal=nominal)


def _plain(records: bytes) -> bytes:
    """Records without comments and weights, and with one kind of quotes."""

    def plain(found: re.Match[bytes]) -> bytes:
        if found[2] is None:
            return found[1] or b""
        return b"'%b'" % re.sub(rb"(\\.)|'", lambda mark: mark[1] or rb"\'", found[2])

    return _MARKED.sub(plain, records) if any(mark in records for mark in b'%{"') else records
