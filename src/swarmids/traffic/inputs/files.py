"""What the paths that a user gives are: there or not, pipes or files, traffic or tables."""

import re
from collections.abc import Sequence
from contextlib import suppress
from io import BufferedReader, BytesIO
from pathlib import Path

from swarmids.support.errors import InputError
from swarmids.support.output import expand_user
from swarmids.tables.formats.files import STDIN, contents, has_members
from swarmids.tables.formats.parquet import MAGIC as PARQUET
from swarmids.tables.named.catalog import SETS
from swarmids.traffic.input_stats import InputStats, NotAFlowLog
from swarmids.traffic.inputs.listing import listed
from swarmids.traffic.inputs.splitting import first_lines
from swarmids.traffic.inputs.unpacking import HEAD, Unpacked
from swarmids.traffic.sensors.capture import is_capture

# A log's first lines hold an IP address, unless they are a header or a sensor's own statistics.
_SIGN_OF_A_LOG = re.compile(
    rb'\.\d{1,3}\.\d{1,3}\.\d|::|(:[\da-fA-F]{1,4}){7}|#fields|"event_type"'
)


def checked_paths(
    sources: Sequence[str | Path], waiting: bool = False, rotated: bool = False
) -> list[Path]:
    """Each path once. A file may be missing if one is `waiting` for it, or if it was `rotated`."""
    paths = list(dict.fromkeys(expand_user(source) for source in sources))
    for path in paths:
        if path == STDIN or path.exists():
            continue
        if str(path).lower() in SETS:
            raise NotAFlowLog(f"The data set {path} is a table. Give a flow log or a capture.")
        if not (waiting or (rotated and listed([path], rotated))):
            raise InputError(f"There is no file or folder {str(path)!r}. Check the path.")
    return paths


def is_pipe(path: Path) -> bool:
    return path == STDIN or (path.exists() and not (path.is_file() or path.is_dir()))


def is_traffic(path: str | Path) -> bool:
    """Whether the file, or any in the folder, holds a sensor's log or a capture."""
    for file in listed([expand_user(path)]):
        with suppress(OSError, InputError), file.open() as stream:
            source = Unpacked(stream, file.name, file.size)
            if not has_members(source.head):
                if _is_traffic(source):
                    return True
            elif any(begins_as_traffic(each.start) for each in contents(file.path, file.name)):
                return True
    return False


def begins_as_traffic(start: bytes) -> bool:
    return _is_traffic(Unpacked(BufferedReader(BytesIO(start)), "", len(start)))


def _is_traffic(source: Unpacked) -> bool:
    if is_capture(source.head):
        return True
    if source.head.startswith(PARQUET):  # its bytes may look like an address by chance
        return False
    lines = first_lines(source, HEAD)
    if b"\n" in lines.strip() and not _SIGN_OF_A_LOG.search(lines):
        return False  # which spares most tables the loading of the parser's kernels
    from swarmids.traffic.sensors.logs import LogParser

    parser = LogParser(stats := InputStats(source.name))
    parser.parse(lines)
    parser.finish()
    return stats.sensor is not None
