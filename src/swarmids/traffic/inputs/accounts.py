"""The accounts of a run's inputs: what is said of them aloud, and whether they will do."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

from swarmids.support.errors import InputError
from swarmids.tables.formats.files import name_of
from swarmids.traffic.account import Account, NotAFlowLog
from swarmids.traffic.inputs.listing import File
from swarmids.traffic.inputs.unpacking import CUT_SHORT

log = logging.getLogger(__name__)

SMALL_PART = 0.25  # of the records. If fewer were understood, the run's silence means nothing.
BEING_WRITTEN = 60.0  # seconds since its last change, for which a cut archive is no fault
_NOT_A_LOG = "is not a flow log"


def not_a_log(name: str) -> str:
    return f"{name} {_NOT_A_LOG} or a capture. Give a sensor's log, from its header line on."


class Accounts:
    def __init__(self, paths: Sequence[Path], follow: bool, growing: bool) -> None:
        self._paths, self._follow, self._growing = paths, follow, growing
        self._where = ", ".join(map(name_of, paths))
        self._accounts: dict[str, Account] = {}
        self._skips_told: dict[str, int] = {}
        self._told: set[str] = set()
        self._named: set[str] = set()
        self._any_known = False  # whether a log was found that an earlier run had read
        self._records = 0

    def of(self, name: str) -> Account:
        return self._accounts.get(name) or self._accounts.setdefault(name, Account(name))

    def all(self) -> list[Account]:
        return list(self._accounts.values())

    def known(self, sensor: str | None) -> None:
        self._any_known |= sensor is not None

    def have_grown(self) -> bool:
        before, self._records = self._records, sum(account.used for account in self.all())
        return self._records != before

    def surveyed(self, found: Sequence[tuple[File, Account]]) -> None:
        self._named.update(file.name for file, _ in found if file.named)
        others = [
            account
            for file, account in found
            if _NOT_A_LOG in account.problem
            and not file.named
            and account.problem not in self._told
        ]
        if others:
            self._told.update(account.problem for account in others)
            log.info(f"Passed over, as no flow log or capture: {_some(others)}.")
        self.tell_problems(file for file, _ in found)
        for path in self._paths if self._follow else ():
            if name_of(path) == str(path) and not path.exists():
                self.once(f"Waiting for {path}, which is not there yet.")

    def tell_problems(self, files: Iterable[File]) -> None:
        for file in files:
            if not (
                self._growing
                and file.age < BEING_WRITTEN
                and CUT_SHORT in self.of(file.name).problem
            ):
                self._tell_problem(self.of(file.name))

    def tell_skipped(self, account: Account, factor: int = 2) -> None:
        """Says the count whenever it has doubled, since a stream may never end."""
        skipped, told = account.skipped.total(), self._skips_told.get(account.name, 0)
        if account.sensor and skipped > told and skipped >= factor * told:
            self._skips_told[account.name] = skipped
            causes = ", ".join(cause for cause, _ in account.skipped.most_common(3))
            record = "packet" if account.sensor == "capture" else "row"
            log.warning(
                f"{account.name}: skipped {skipped:,} bad {record}{'s' * (skipped > 1)} so far "
                f"({causes}), the first at {account.first_skipped}."
            )

    def tell_all(self) -> None:
        for account in self.all():
            self.tell_skipped(account, factor=1)
            self._tell_problem(account)
        empty = [a for a in self.all() if not (a.understood or a.skipped or a.problem)]
        if self._growing and (self._any_known or len(empty) < len(self._accounts)):
            return  # a live log often has nothing new
        if self._growing and not empty:
            log.warning(f"There is no log in {self._where} so far.")
        if empty:
            alone = len(empty) == len(self._accounts) or any(a.name in self._named for a in empty)
            level = logging.WARNING if alone else logging.INFO
            log.log(level, f"{_some(empty)} {'is' if len(empty) == 1 else 'are'} empty: no flows.")

    def check(self) -> None:
        accounts = self.all()
        understood = sum(account.understood for account in accounts)
        skipped = sum(account.skipped.total() for account in accounts)
        if skipped and understood < SMALL_PART * (understood + skipped):
            worst = max(accounts, key=lambda account: account.skipped.total())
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
        failed = [account for account in accounts if account.problem]
        if self._growing:  # an archive that is still being written
            failed = [account for account in failed if CUT_SHORT not in account.problem]
        for account in failed:
            if account.name in self._named or _NOT_A_LOG not in account.problem:
                kind = NotAFlowLog if _NOT_A_LOG in account.problem else InputError
                raise kind(_problem(account))
        if any(account.sensor for account in accounts):
            return
        if failed or not (accounts or self._growing):
            raise NotAFlowLog(
                f"The folder {self._where} holds no flow logs. Name another, or a file."
            )

    def _tell_problem(self, account: Account) -> None:
        if account.problem:
            self.once(_problem(account))

    def once(self, message: str) -> None:
        if message not in self._told:
            self._told.add(message)
            log.warning(message)


def _problem(account: Account) -> str:
    named = account.name in account.problem
    return account.problem if named else f"{account.name}: {account.problem}"


def _some(accounts: Sequence[Account]) -> str:
    names = ", ".join(account.name for account in accounts[:3])
    return names if len(accounts) <= 3 else f"{names} and {len(accounts) - 3:,} more"
