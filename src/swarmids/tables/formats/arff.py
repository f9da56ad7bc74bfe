"""Weka's ARFF: declarations of the columns, and then comma-separated records."""

import re
from collections.abc import Iterator
from dataclasses import replace

from swarmids.support.errors import InputError
from swarmids.tables.formats.delimited import delimited_table
from swarmids.tables.formats.dialect import Dialect
from swarmids.tables.formats.table import Table

_START = re.compile(rb"(?:\s|%[^\n]*+)*+@relation", re.IGNORECASE)
_DATA = re.compile(rb"^[ \t]*@data\b.*\n(?:\s|%.*+)*+", re.IGNORECASE | re.MULTILINE)
_ATTRIBUTE = re.compile(
    r"""^[ \t]*@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{]+))\s*(\{?)""", re.IGNORECASE | re.MULTILINE
)


def is_arff(start: bytes) -> bool:
    return bool(_START.match(start))


def read_arff(name: str, first: bytes, rest: Iterator[bytes]) -> Table:
    data = _DATA.search(first)
    attributes = _ATTRIBUTE.findall(first[: data.start()].decode(errors="replace")) if data else []
    if not data or not attributes:
        raise InputError(f"{name} lacks ARFF's @attribute or @data lines. Export it again.")
    records = first[data.end() :]
    if records.startswith(b"{"):
        raise InputError(f"{name} is sparse ARFF. Convert it with Weka's SparseToNonSparse filter.")
    dialect = Dialect(
        separator="," if b"," in records[: records.find(b"\n")] else "\t",
        quote='"' if records.count(b'"') > records.count(b"'") else "'",
        width=len(attributes),
        header=["".join(spellings) for *spellings, _ in attributes],
        first_line=first.count(b"\n", 0, data.end()),
    )
    nominal = frozenset(i for i, (*_, brace) in enumerate(attributes) if brace)
    return replace(delimited_table(name, dialect, first, rest), nominal=nominal)
