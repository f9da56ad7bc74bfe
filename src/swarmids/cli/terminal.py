"""Results on standard output; messages and progress on standard error. Users' text stays text."""

import json
import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from typing import Any

from swarmids.support.compiling import announced
from swarmids.support.output import printable
from swarmids.support.progress import Advance, shown_on


def say(message: str) -> None:
    with suppress(OSError):  # a message that cannot be written must not stop the alerts
        sys.stderr.write("".join(f"{printable(line)}\n" for line in message.split("\n")))


def show(line: str = "") -> None:
    sys.stdout.write(f"{printable(line)}\n")


def show_json(result: dict[str, Any]) -> None:
    pieces = json.JSONEncoder(indent=2).iterencode(result)  # a list of all would be large
    while text := "".join(islice(pieces, 10_000)):
        sys.stdout.write(text)
    sys.stdout.write("\n")


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]], left: int = 1) -> None:
    """A table after a blank line. Its first `left` columns are text, and the rest numbers."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for position, title in enumerate(header):
        justify: Any = "left" if position < left else "right"
        table.add_column(Text(printable(title)), justify=justify, overflow="fold")
    for row in rows:
        table.add_row(*(Text(f"{c:,}" if isinstance(c, int) else printable(c)) for c in row))
    show()
    # In a file or a pipe, a row stays on one line.
    Console(width=None if sys.stdout.isatty() else 10_000).print(table)


def percent(rate: float | None) -> str:
    return "-" if rate is None else f"{rate:.2%}"


@contextmanager
def messages() -> Iterator[None]:
    """Show what the layers below log, and on a terminal their progress."""
    log, handler = logging.getLogger("swarmids"), _Messages()
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        with shown_on(_progress_bar if sys.stderr.isatty() else None), announced():
            yield
    finally:
        log.removeHandler(handler)


class _Messages(logging.Handler):
    """Says each thing once, though two models or many blocks of a file may give cause."""

    def __init__(self) -> None:
        super().__init__()
        self.last: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if message not in self.last:
            self.last = [*self.last[-99:], message]
            say(f"Warning: {message}" if record.levelno >= logging.WARNING else message)


@contextmanager
def _progress_bar(description: str, total: int | None) -> Iterator[Advance]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        yield partial(bar.advance, bar.add_task(escape(printable(description)), total=total))
