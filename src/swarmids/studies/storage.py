"""A study's finished tasks, stored in its folder's journal.

The header holds the study's settings and its data's digests. Each later line holds one task's
outcome or, when the study has grown, its new settings.
"""

import json
import logging
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from swarmids.studies.growth import changed_keys, incompatible_keys
from swarmids.studies.tasks import Outcome
from swarmids.support.errors import InputError
from swarmids.support.journal import Journal, NotAJournal
from swarmids.support.own_files import JOURNAL

log = logging.getLogger(__name__)

KIND, FORMAT = "swarmids_study", 1

# Given a data set's name, the stored outcomes and the time of the journal's last change, it says
# whether the set's files are those that the outcomes came from.
SameFiles = Callable[[str, dict[str, Outcome], float], bool]


@dataclass
class Storage:
    journal: Journal
    outcomes: dict[str, Outcome]  # by the task's key
    reread: list[str]  # the data sets whose files now read differently from when the study began

    def is_done(self, key: str, fit: str = "") -> bool:
        """A run that failed is not: the cause may have been a lost worker, or a lack of memory."""
        if not self.was_tried(key, fit):
            return False
        outcome = self.outcomes[key]
        return "error" not in outcome and "error" not in outcome.get("fits", {}).get(fit, {})

    def was_tried(self, key: str, fit: str) -> bool:
        outcome = self.outcomes.get(key)
        return outcome is not None and fit in outcome.get("fits", [fit])

    def add(self, key: str, outcome: Outcome) -> None:
        entry = {"task": key} | outcome
        self.journal.append(entry)
        # Kept as it will be read back, so that a resumed study cannot differ from an unbroken one.
        self.outcomes[key] = json.loads(json.dumps(entry))


@contextmanager
def open_storage(
    folder: Path,
    settings: dict[str, Any],
    digests: dict[str, str],
    same_files: SameFiles = lambda name, outcomes, written: False,
) -> Iterator[Storage]:
    """What the folder holds, which must be of a study of these settings on this data."""
    path = folder / JOURNAL
    try:
        journal = Journal(path, KIND, sync=True)
    except NotAJournal:
        raise InputError(f"{path} is not a study's journal. Give --out another folder.") from None
    with closing(journal):
        yield _resume(journal, folder, settings, digests, same_files)


def _resume(
    journal: Journal,
    folder: Path,
    settings: dict[str, Any],
    digests: dict[str, str],
    same_files: SameFiles,
) -> Storage:
    path = folder / JOURNAL
    header = {KIND: FORMAT, "swarmids": version("swarmids"), "settings": settings, "data": digests}
    if len(journal.entries) < 2:  # nothing has finished, so any study may take the folder
        journal.restart(header)
        return Storage(journal, {}, [])
    first, *entries = (entry if isinstance(entry, dict) else {} for entry in journal.entries)
    _check_format(first, header, folder)
    latest = [first, *filter(_is_growth, entries)][-1]
    _refuse("specification", incompatible_keys(latest["settings"], settings), folder)

    outcomes = _outcomes(entries, path, first["swarmids"])
    reread = [name for name, old in latest["data"].items() if digests.get(name) != old]
    changed = [name for name in reread if not same_files(name, outcomes, path.stat().st_mtime)]
    # 0.1.0 kept no file digests, so their modification times stand in. Copying changes those.
    by_time = bool(outcomes) and not any("files" in outcome for outcome in outcomes.values())
    _refuse("data", changed, folder, f" If it was only copied, run `touch {path}`." * by_time)

    if changed_keys(latest["settings"], settings):
        journal.append({"settings": settings, "data": digests | latest["data"]})
    return Storage(journal, outcomes, reread)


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
    if found.get(KIND) != FORMAT or any(
        type(found.get(key)) is not type(value) for key, value in header.items()
    ):
        raise InputError(
            f"The journal in {folder} is damaged or of another format. Give --out another folder."
        )


def _refuse(what: str, changed: list[str], folder: Path, advice: str = "") -> None:
    if changed:
        raise InputError(
            f"The {what} has changed since the results in {folder} were made: "
            f"{', '.join(changed[:4])}{', ...' * (len(changed) > 4)}. "
            f"Give --out another folder.{advice}"
        )
