"""Warns of what could not be read of each input, and refuses a run that understood too little."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

from swarmids.support.errors import InputError
from swarmids.tables.formats.files import name_of
from swarmids.traffic.input_stats import InputStats, NotAFlowLog
from swarmids.traffic.inputs.listing import InputFile
from swarmids.traffic.inputs.unpacking import CUT_SHORT

log = logging.getLogger(__name__)

SMALL_PART = 0.25  # of the records. With fewer understood, "no incidents" would mislead.
BEING_WRITTEN = 60.0  # seconds since its last change, for which a cut archive is no fault
_NOT_A_LOG = "is not a flow log"


def not_a_log(name: str) -> str:
    return f"{name} {_NOT_A_LOG} or a capture. Give a sensor's log, from its header line on."


class Diagnostics:
    def __init__(self, paths: Sequence[Path], follow: bool, growing: bool) -> None:
        self._paths, self._follow, self._growing = paths, follow, growing
        self._where = ", ".join(map(name_of, paths))
        self._inputs: dict[str, InputStats] = {}
        self._skips_reported: dict[str, int] = {}
        self._reported: set[str] = set()
        self._named: set[str] = set()
        self._any_known = False  # whether a log was found that an earlier run had read
        self._records = 0

    def of(self, name: str) -> InputStats:
        return self._inputs.get(name) or self._inputs.setdefault(name, InputStats(name))

    def all(self) -> list[InputStats]:
        return list(self._inputs.values())

    def known(self, sensor: str | None) -> None:
        self._any_known |= sensor is not None

    def have_grown(self) -> bool:
        before, self._records = self._records, sum(stats.used for stats in self.all())
        return self._records != before

    def previewed(self, found: Sequence[tuple[InputFile, InputStats]]) -> None:
        self._named.update(file.name for file, _ in found if file.named)
        others = [
            stats
            for file, stats in found
            if _NOT_A_LOG in stats.problem
            and not file.named
            and stats.problem not in self._reported
        ]
        if others:
            self._reported.update(stats.problem for stats in others)
            log.info(f"Passed over, as no flow log or capture: {_some(others)}.")
        self.report_problems(file for file, _ in found)
        for path in self._paths if self._follow else ():
            if name_of(path) == str(path) and not path.exists():
                self.warn_once(f"Waiting for {path}, which is not there yet.")

    def report_problems(self, files: Iterable[InputFile]) -> None:
        for file in files:
            if not (
                self._growing
                and file.age < BEING_WRITTEN
                and CUT_SHORT in self.of(file.name).problem
            ):
                self._report_problem(self.of(file.name))

    def report_skipped(self, stats: InputStats, factor: int = 2) -> None:
        """Says the count whenever it has doubled, since a stream may never end."""
        skipped, told = stats.skipped.total(), self._skips_reported.get(stats.name, 0)
        if stats.sensor and skipped > told and skipped >= factor * told:
            self._skips_reported[stats.name] = skipped
            causes = ", ".join(cause for cause, _ in stats.skipped.most_common(3))
            record = "packet" if stats.sensor == "capture" else "row"
            log.warning(
                f"{stats.name}: skipped {skipped:,} bad {record}{'s' * (skipped > 1)} so far "
                f"({causes}), the first at {stats.first_skipped}."
            )

    def report_all(self) -> None:
        for stats in self.all():
            self.report_skipped(stats, factor=1)
            self._report_problem(stats)
        empty = [a for a in self.all() if not (a.understood or a.skipped or a.problem)]
        if self._growing and (self._any_known or len(empty) < len(self._inputs)):
            return  # a live log often has nothing new
        if self._growing and not empty:
            log.warning(f"There is no log in {self._where} so far.")
        if empty:
            alone = len(empty) == len(self._inputs) or any(a.name in self._named for a in empty)
            level = logging.WARNING if alone else logging.INFO
            log.log(level, f"{_some(empty)} {'is' if len(empty) == 1 else 'are'} empty: no flows.")

    def check(self) -> None:
        inputs = self.all()
        understood = sum(stats.understood for stats in inputs)
        skipped = sum(stats.skipped.total() for stats in inputs)
        if skipped and understood < SMALL_PART * (understood + skipped):
            worst = max(inputs, key=lambda stats: stats.skipped.total())
            if worst.sensor is None:
                raise NotAFlowLog(_problem(worst))
            part = f"Only {understood:,} of {understood + skipped:,} records" if understood else ""
            raise InputError(
                f"{part or 'No record'} can be read, so the input says nothing of attacks. "
                f"In {worst.name} the usual cause is: {worst.skipped.most_common(1)[0][0]}, first "
                f"at {worst.first_skipped}. {worst.problem or 'Give the log as it was written.'}"
            )
        if understood or self._any_known:
            return
        failed = [stats for stats in inputs if stats.problem]
        if self._growing:  # an archive that is still being written
            failed = [stats for stats in failed if CUT_SHORT not in stats.problem]
        for stats in failed:
            if stats.name in self._named or _NOT_A_LOG not in stats.problem:
                kind = NotAFlowLog if _NOT_A_LOG in stats.problem else InputError
                raise kind(_problem(stats))
        if any(stats.sensor for stats in inputs):
            return
        if failed or not (inputs or self._growing):
            raise NotAFlowLog(
                f"The folder {self._where} holds no flow logs. Name another, or a file."
            )

    def _report_problem(self, stats: InputStats) -> None:
        if stats.problem:
            self.warn_once(_problem(stats))

    def warn_once(self, message: str) -> None:
        if message not in self._reported:
            self._reported.add(message)
            log.warning(message)


def _problem(stats: InputStats) -> str:
    named = stats.name in stats.problem
    return stats.problem if named else f"{stats.name}: {stats.problem}"


def _some(inputs: Sequence[InputStats]) -> str:
    names = ", ".join(stats.name for stats in inputs[:3])
    return names if len(inputs) <= 3 else f"{names} and {len(inputs) - 3:,} more"
