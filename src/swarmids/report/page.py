"""What a report is made of. All text is plain: each format escapes it in its own way."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


@dataclass(frozen=True)
class ReportTable:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    left: int = 1  # how many leading columns are text; the rest are numbers
    note: str = ""
    shades: Sequence[Sequence[float]] | None = None  # for each number, a tint from -1 (bad) to 1
    wide: bool = True  # whether it takes a whole row of the page
    folded: bool = False  # whether the page shows it only on a click


@dataclass(frozen=True)
class Chart:
    title: str
    note: str
    svg: str
    wide: bool = False


@dataclass(frozen=True)
class Notes:
    title: str
    lines: Sequence[str]
    wide: bool = True


Block = ReportTable | Chart | Notes


class Section(NamedTuple):
    title: str
    blocks: Sequence[Block]


class Tile(NamedTuple):
    """A headline figure."""

    label: str
    value: str
    note: str = ""


@dataclass(frozen=True)
class Page:
    title: str
    lead: str
    warnings: Sequence[str] = ()  # what a reader must know before trusting a figure
    tags: Sequence[str] = ()
    tiles: Sequence[Tile] = ()
    sections: Sequence[Section] = field(default_factory=list)
