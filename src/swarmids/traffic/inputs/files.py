"""Flow logs and captures on disk."""

import codecs
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from swarmids.support.errors import InputError
from swarmids.tables.formats.files import STDIN, Content, contents, list_files, name_of
from swarmids.tables.formats.text import line_blocks
from swarmids.tables.named.catalog import SETS
from swarmids.traffic.account import Account
from swarmids.traffic.sensors import flow
from swarmids.traffic.sensors.capture import is_capture, read_capture
from swarmids.traffic.sensors.logs import MOST_LINES_ABOVE, NotAFlowLog, parse_log, recognise

log = logging.getLogger(__name__)


def is_flow_log(path: str | Path) -> bool:
    """Whether the file's content is a sensor's log or a capture."""
    return _kind(Path(path)) != "other"


def flow_files(sources: Sequence[str | Path]) -> list[Path]:
    """The files and pipes named, and the flow logs among the files in the folders named."""
    paths = []
    for source in (Path(source).expanduser() for source in sources):
        if source.is_dir():
            files = list_files(source)
            logs = [path for path in files if _kind(path) == "flows"]
            if not logs:
                raise InputError(
                    f"The folder {source} holds no flow logs. Name another, or a file."
                )
            if len(logs) < len(files):
                log.info(f"{source}: {len(files) - len(logs):,} other files are not flow logs.")
            paths += logs
        elif source == STDIN or source.exists():
            paths.append(source)
        elif str(source).lower() in SETS:
            raise NotAFlowLog(f"The data set {source} is a table. Give a flow log or a capture.")
        else:
            raise InputError(f"There is no file or folder {str(source)!r}. Check the path.")
    return list({path.resolve(): path for path in paths}.values())


def read_flows(path: str | Path, label: str | None = None) -> Iterator[pl.DataFrame]:
    """Batches of the file's flows, in the file's order."""
    for content in contents(Path(path), name_of(Path(path))):
        if is_capture(content.start):
            account = Account(content.name)
            for events in read_capture(content.chunks, account):
                if events.connections.height:
                    yield events.connections.select(flow.SCHEMA.names())
            if account.problem:
                log.warning(f"{content.name}: {account.problem}")
        else:
            yield from parse_log(content.name, _text(content), label)


def _text(content: Content) -> Iterator[bytes]:
    """Sensors write UTF-8, in which a damaged byte costs one row. Other forms were saved anew."""
    resaved = content.start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or (
        b"\n" not in content.start and b"\r" in content.start
    )
    return line_blocks(content) if resaved else content.chunks


def _kind(path: Path) -> str:
    if not path.is_file():
        return "other"
    for content in contents(path, str(path)):
        if is_capture(content.start):
            return "flows"
        lines = next(_text(content), b"")[: 1 << 20].split(b"\n", MOST_LINES_ABOVE)
        try:
            return "flows" if any(map(recognise, lines[:MOST_LINES_ABOVE])) else "other"
        except InputError:  # reading it will say which fields
            return "a sensor's, without some fields"
    return "other"
