"""A study folder's journal: a line of JSON on the study, then one for each finished task."""

import json
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any, BinaryIO

from swarmids.studies.tasks import Outcome, has_failed
from swarmids.support.errors import InputError
from swarmids.support.own_files import JOURNAL

log = logging.getLogger(__name__)

FORMAT = 1


class Journal:
    def __init__(self, file: BinaryIO, outcomes: dict[str, Outcome]) -> None:
        self.file, self.outcomes = file, outcomes

    def is_done(self, key: str) -> bool:
        """A task that failed is not: the cause may have been a lost worker, or a lack of memory."""
        return key in self.outcomes and not has_failed(self.outcomes[key])

    def add(self, key: str, outcome: Outcome) -> None:
        # Kept as it will be read back, so that a resumed study cannot differ from an unbroken one.
        self.outcomes[key] = json.loads(_append(self.file, {"task": key} | outcome))


@contextmanager
def opened(folder: Path, settings: dict[str, Any], digests: dict[str, str]) -> Iterator[Journal]:
    """The folder's journal, which must be that of a study of these settings on this data."""
    path = folder / JOURNAL
    header = {"swarmids_study": FORMAT, "swarmids": version("swarmids")}
    header |= {"settings": settings, "data": digests}
    with path.open("a+b") as file:
        file.seek(0)
        text = file.read()
        whole = text[: text.rfind(b"\n") + 1]  # a kill may have torn the last line
        if not b'{"swarmids_study": '.startswith(text[:19]):
            raise InputError(f"{path} is not a study's journal. Give --out another folder.")
        first, *lines = whole.splitlines() or [b"{}"]
        outcomes = _outcomes(lines, path)
        if lines:
            _check_same(_parsed(first), header, folder)
        file.truncate(len(whole) if lines else 0)
        if not lines:
            _append(file, header)
        yield Journal(file, outcomes)


def _append(file: BinaryIO, entry: dict[str, Any]) -> str:
    line = json.dumps(entry)
    file.write(f"{line}\n".encode())
    file.flush()
    os.fsync(file.fileno())
    return line


def _parsed(line: bytes) -> dict[str, Any]:
    try:
        entry = json.loads(line)
    except ValueError:
        return {}
    return entry if isinstance(entry, dict) else {}


def _outcomes(lines: list[bytes], path: Path) -> dict[str, Outcome]:
    outcomes = {}
    for number, entry in enumerate(map(_parsed, lines), 2):
        if "task" in entry and entry.keys() & {"search", "error"}:
            outcomes[entry["task"]] = entry
        else:
            log.warning("Line %d of %s is damaged, and is not used.", number, path)
    return outcomes


def _check_same(found: dict[str, Any], header: dict[str, Any], folder: Path) -> None:
    cure = "Give --out another folder."
    if found.get("swarmids_study") != FORMAT or found.keys() != header.keys():
        raise InputError(f"The journal in {folder} is damaged or of another format. {cure}")
    if found["swarmids"] != header["swarmids"]:
        raise InputError(f"{folder} holds results of swarmids {found['swarmids']}. {cure}")
    for part, what in (("settings", "specification"), ("data", "data")):
        old, new = found[part], header[part]
        if changed := [key for key in old | new if old.get(key) != new.get(key)]:
            raise InputError(
                f"The {what} has changed since the results in {folder} were made: "
                f"{', '.join(changed[:4])}{', ...' * (len(changed) > 4)}. {cure}"
            )
