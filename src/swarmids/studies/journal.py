"""A study folder's journal: a line of JSON on the study, then one for each finished task."""

import json
import logging
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any, BinaryIO

from swarmids.studies.tasks import Outcome, has_failed
from swarmids.support.errors import InputError
from swarmids.support.own_files import JOURNAL

log = logging.getLogger(__name__)

FORMAT = 1

# From a data set's name, the outcomes and the time of the last: whether its files are the same.
SameFiles = Callable[[str, dict[str, Outcome], float], bool]


class Journal:
    def __init__(self, file: BinaryIO, outcomes: dict[str, Outcome], reread: list[str]) -> None:
        """`reread` names the data sets that the version that began the study read differently."""
        self.file, self.outcomes, self.reread = file, outcomes, reread

    def is_done(self, key: str, fits: Iterable[str] = ()) -> bool:
        """A task that failed is not: the cause may have been a lost worker, or a lack of memory."""
        if key not in self.outcomes or has_failed(self.outcomes[key]):
            return False
        return self.outcomes[key].get("fits", {}).keys() >= set(fits)

    def add(self, key: str, outcome: Outcome) -> None:
        # Kept as it will be read back, so that a resumed study cannot differ from an unbroken one.
        self.outcomes[key] = json.loads(_append(self.file, {"task": key} | outcome))


@contextmanager
def opened(
    folder: Path,
    settings: dict[str, Any],
    digests: dict[str, str],
    same_files: SameFiles = lambda name, outcomes, written: False,
) -> Iterator[Journal]:
    """The folder's journal, which must be that of a study of these settings on this data."""
    path = folder / JOURNAL
    header: dict[str, Any] = {"swarmids_study": FORMAT, "swarmids": version("swarmids")}
    header |= {"settings": settings, "data": digests}
    with path.open("a+b") as file:
        file.seek(0)
        text = file.read()
        whole = text[: text.rfind(b"\n") + 1]  # a kill may have torn the last line
        if not b'{"swarmids_study": '.startswith(text[:19]):
            raise InputError(f"{path} is not a study's journal. Give --out another folder.")
        first, *lines = whole.splitlines() or [b"{}"]
        found = _parsed(first) if lines else header
        _check_format(found, header, folder)
        _refuse("specification", _changed(found["settings"], settings), folder)
        outcomes = _outcomes(lines, path, found["swarmids"])
        reread, written = _changed(found["data"], digests), path.stat().st_mtime
        changed = [name for name in reread if not same_files(name, outcomes, written)]
        by_time = bool(outcomes) and not any("files" in outcome for outcome in outcomes.values())
        _refuse("data", changed, folder, f" If it was only copied, run `touch {path}`." * by_time)
        # Even a truncation that changes nothing would move the time that `same_files` goes by.
        if (length := len(whole) if lines else 0) < len(text):
            file.truncate(length)
        if not lines:
            _append(file, header)
        yield Journal(file, outcomes, reread)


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


def _outcomes(lines: list[bytes], path: Path, begun_by: str) -> dict[str, Outcome]:
    outcomes = {}
    for number, entry in enumerate(map(_parsed, lines), 2):
        if "task" in entry and entry.keys() & {"search", "error"}:
            outcomes[entry["task"]] = {"swarmids": begun_by} | entry
        else:
            log.warning("Line %d of %s is damaged, and is not used.", number, path)
    return outcomes


def _check_format(found: dict[str, Any], header: dict[str, Any], folder: Path) -> None:
    if found.get("swarmids_study") != FORMAT or any(
        type(found.get(key)) is not type(value) for key, value in header.items()
    ):
        raise InputError(
            f"The journal in {folder} is damaged or of another format. Give --out another folder."
        )


def _changed(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    return [key for key in old | new if old.get(key) != new.get(key)]


def _refuse(what: str, changed: list[str], folder: Path, cure: str = "") -> None:
    if changed:
        raise InputError(
            f"The {what} has changed since the results in {folder} were made: "
            f"{', '.join(changed[:4])}{', ...' * (len(changed) > 4)}. "
            f"Give --out another folder.{cure}"
        )
