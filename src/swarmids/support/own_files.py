"""Tells the files that swarmids wrote from users' data.

In a folder of inputs they are not read and may be replaced, so a command can be run twice.
"""

import os
import re
from pathlib import Path

JOURNAL, LOCK = "journal.jsonl", ".swarmids.lock"
STATE_FILE = "state.swarmids"  # in the folder of `detect --state`
LISTING = ".swarmids.files"  # the names of the tables and charts of a study's last report
STUDY_FILES = (
    *("results.csv", "clustering.csv", "summary.md", "report.html", "record.json"),
    *(JOURNAL, LISTING, LOCK),
)
STUDY_FOLDERS = ("tables", "charts")

# The header of `ask`'s file, with any separator, quotes or byte order mark a spreadsheet gives it.
_QUESTIONS = rb'(\xef\xbb\xbf)?"?row\W{1,3}label\W{1,3}verdict\W{1,3}stands_for\b'
_SIGNATURES = re.compile(
    rb"PK\x03\x04.{26}swarmids\.json"  # a model
    rb'|\{"swarmids_(checkpoint|study)": '
    rb"|# HELP swarmids_"  # metrics
    rb"|row,verdict,class,score(,id)?\n|" + _QUESTIONS,
    re.DOTALL,
)
_ALERT = re.compile(rb'\{.*"(signature|name|module|provider)": ?"swarmids[ "]')
_PAGE_END = re.compile(rb">Written by swarmids [^<]*</footer>\s*</body>\s*</html>\s*\Z")
_MAX_LINE = 1 << 20


def is_own_file(path: Path) -> bool:
    """Whether it is a model, a checkpoint, a report, verdicts, alerts, questions or of a study."""
    try:
        return _is_of_a_study(path) or _has_own_content(path)
    except OSError:
        return False


def holds_answers(path: Path) -> bool:
    """Whether it is a file of questions that someone has written in, which cannot be made again."""
    with path.open("rb") as file:
        if not re.match(_QUESTIONS, file.readline(_MAX_LINE)):
            return False
        return not all(re.match(rb"\d+,,", line) for line in file)


def _has_own_content(path: Path) -> bool:
    with path.open("rb") as file:
        first = file.readline(_MAX_LINE)
        if _ALERT.match(first):  # but alerts may have been joined with a sensor's log
            return all(map(_ALERT.match, iter(lambda: file.readline(_MAX_LINE), b"")))
        file.seek(0)
        if _SIGNATURES.match(file.read(64)):
            return True
        file.seek(max(0, file.seek(0, os.SEEK_END) - 200))
        return _PAGE_END.search(file.read()) is not None


def _is_of_a_study(path: Path) -> bool:
    if path.is_symlink():
        return False
    if path.name in STUDY_FILES:
        journal = path.with_name(JOURNAL)
        return journal.is_file() and _has_own_content(journal)
    listing = path.parent.parent / LISTING
    return (
        path.parent.name in STUDY_FOLDERS
        and listing.is_file()
        and os.fsencode(f"{path.parent.name}/{path.name}") in listing.read_bytes().split()
    )
