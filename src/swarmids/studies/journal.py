"""A study folder's journal: a line of JSON on the study, then one for each finished task.

When the study grows, a further line has its new settings.
"""

import json
import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any, BinaryIO

from swarmids.studies.tasks import Outcome
from swarmids.support.errors import InputError
from swarmids.support.own_files import JOURNAL

log = logging.getLogger(__name__)

FORMAT = 1
# Lists that may gain items: each item has runs of its own, and changes no other run.
_GROWING = ("data", "protocols", "optimizers", "classifiers", "false_alarms", "seeds", "refine")

# From a data set's name, the outcomes and the time of the last: whether its files are the same.
SameFiles = Callable[[str, dict[str, Outcome], float], bool]


class Journal:
    def __init__(self, file: BinaryIO, outcomes: dict[str, Outcome], reread: list[str]) -> None:
        """`reread` names the data sets that the version that began the study read differently."""
        self.file, self.outcomes, self.reread = file, outcomes, reread

    def is_done(self, key: str, fit: str = "") -> bool:
        """A run that failed is not: the cause may have been a lost worker, or a lack of memory."""
        if not self.holds(key, fit):
            return False
        outcome = self.outcomes[key]
        return "error" not in outcome and "error" not in outcome.get("fits", {}).get(fit, {})

    def holds(self, key: str, fit: str) -> bool:
        """Whether this run was tried, whatever came of it."""
        outcome = self.outcomes.get(key)
        return outcome is not None and fit in outcome.get("fits", [fit])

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
        entries = list(map(_parsed, lines))
        latest = [found, *filter(_is_growth, entries)][-1]
        _refuse("specification", _altered(latest["settings"], settings), folder)
        outcomes = _outcomes(entries, path, found["swarmids"])
        reread = [name for name, old in latest["data"].items() if digests.get(name) != old]
        written = path.stat().st_mtime
        changed = [name for name in reread if not same_files(name, outcomes, written)]
        by_time = bool(outcomes) and not any("files" in outcome for outcome in outcomes.values())
        _refuse("data", changed, folder, f" If it was only copied, run `touch {path}`." * by_time)
        # Even a truncation that changes nothing would move the time that `same_files` goes by.
        if (length := len(whole) if lines else 0) < len(text):
            file.truncate(length)
        if not lines:
            _append(file, header)
        elif _changed(latest["settings"], settings):
            _append(file, {"settings": settings, "data": digests | latest["data"]})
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


def _is_growth(entry: dict[str, Any]) -> bool:
    return all(isinstance(entry.get(key), dict) for key in ("settings", "data"))


def _outcomes(entries: list[dict[str, Any]], path: Path, begun_by: str) -> dict[str, Outcome]:
    outcomes = {}
    for number, entry in enumerate(entries, 2):
        if "task" in entry and entry.keys() & {"search", "error"}:
            outcomes[entry["task"]] = {"swarmids": begun_by} | entry
        elif not _is_growth(entry):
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


def _altered(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    """The settings that changed in another way than by adding runs."""
    lists = {"dataset": ".data", "optimizer": ".optimizers", "classifier": ".classifiers"}
    # The start of the keys of each table that the old runs used, whether or not it was written.
    used = [key.removesuffix("seeds") for key in old if key.endswith(".seeds")]
    for table, ending in lists.items():
        names = (name for key in old if key.endswith(ending) for name in old[key] or ())
        used += (f"{table}.{name}." for name in names)

    def adds_runs(key: str) -> bool:
        before, now = old.get(key), new.get(key)
        if key not in old:
            return not key.startswith(tuple(used))
        if not key.startswith(("experiment.", "clustering.")) or key not in new:
            return key == "clustering"
        if key.endswith(".splits"):
            return before is not None and (now is None or now > before)
        # An empty list stands for a default, which a list of items would replace.
        grows = key.rpartition(".")[2] in _GROWING and isinstance(before, list) and bool(before)
        return grows and isinstance(now, list) and all(item in now for item in old[key])

    return [key for key in _changed(old, new) if not adds_runs(key)]


def _refuse(what: str, changed: list[str], folder: Path, cure: str = "") -> None:
    if changed:
        raise InputError(
            f"The {what} has changed since the results in {folder} were made: "
            f"{', '.join(changed[:4])}{', ...' * (len(changed) > 4)}. "
            f"Give --out another folder.{cure}"
        )
