"""A search's checkpoint: a journal with a line for each subset scored.

A search depends only on its seed and on the scores that it is told, so running it again with these
at hand resumes it exactly.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from swarmids.support.errors import InputError
from swarmids.support.journal import Journal, NotAJournal

log = logging.getLogger(__name__)

Scores = dict[bytes, list[float]]  # by packed mask
SaveScores = Callable[[Scores], None]
KIND, FORMAT = "swarmids_checkpoint", 1


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    fingerprint: str  # of the data and the settings
    code: str = ""  # a digest of what computes the scores

    @contextmanager
    def resumed(self) -> Iterator[tuple[Scores, SaveScores]]:
        """The scores saved so far, and a function that saves more."""
        with self._file_errors():
            # Batches take milliseconds and can be scored again, so none waits for the disk.
            journal = Journal(self.path, KIND, sync=False)

        def save(scores: Scores) -> None:
            with self._file_errors():
                journal.append(*([key.hex(), *row] for key, row in scores.items()))

        with closing(journal):
            if not journal.entries or not self._is_current(journal.entries[0]):
                with self._file_errors():
                    journal.restart({KIND: FORMAT, "code": self.code, "search": self.fingerprint})
            yield self._scores(journal.entries[1:]), save

    def _is_current(self, header: dict[str, Any] | None) -> bool:
        """Whether this version wrote it. If it did so for another search, that is an error."""
        if header is None:
            raise self._damaged()
        if (header[KIND], header.get("code")) != (FORMAT, self.code):
            log.warning(
                "The checkpoint %s is from another version of swarmids or its libraries, "
                "whose scores may differ. The search starts afresh.",
                self.path,
            )
            return False
        if header.get("search") != self.fingerprint:
            raise InputError(
                f"The checkpoint {self.path} comes from other data, other settings, other code of "
                "yours or another seed. Delete it, or choose another path."
            )
        return True

    def _scores(self, rows: list[Any]) -> Scores:
        try:
            if len({len(row) for row in rows}) > 1:
                raise ValueError("lines of unequal length")
            return {bytes.fromhex(key): [float(value) for value in row] for key, *row in rows}
        except (ValueError, TypeError):
            raise self._damaged() from None

    def _damaged(self) -> InputError:
        return InputError(f"The checkpoint {self.path} is damaged. Delete it.")

    @contextmanager
    def _file_errors(self) -> Iterator[None]:
        try:
            yield
        except NotAJournal:
            raise InputError(f"{self.path} is not a checkpoint. Choose another path.") from None
        except OSError as error:
            raise InputError(
                f"The checkpoint {self.path} cannot be written: {error.strerror}. "
                "Choose another path."
            ) from None


def saved_scores(
    checkpoint: Checkpoint | None,
) -> AbstractContextManager[tuple[Scores, SaveScores]]:
    """As `Checkpoint.resumed`. Without a checkpoint there are none, and saving does nothing."""
    return checkpoint.resumed() if checkpoint else nullcontext(({}, lambda scores: None))
