"""A checkpoint: an append-only file of scored subsets, a line of JSON each.

A search depends only on its seed and on the scores it hears, so running it again with these at
hand resumes it exactly.
"""

import json
import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from swarmids.support.errors import InputError

log = logging.getLogger(__name__)

Scores = dict[bytes, list[float]]  # by packed mask
Journal = tuple[Scores, Callable[[Scores], None]]  # those saved so far, and how to save more
MARK = b'{"swarmids_checkpoint": 1, '


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    fingerprint: str  # of the data and the settings
    code: str = ""  # a digest of what computes the scores

    @contextmanager
    def journal(self) -> Iterator[Journal]:
        opening = MARK + f'"code": "{self.code}", '.encode()
        header = opening + f'"search": "{self.fingerprint}"}}\n'.encode()
        with self._reported():
            file = self.path.open("a+b", buffering=0)
        with file:
            with self._reported():
                file.seek(0)
                found = file.read(len(header))
                if found.startswith(MARK) and not opening.startswith(found[: len(opening)]):
                    log.warning(
                        "The checkpoint %s is from another version of swarmids or its libraries, "
                        "whose scores may differ. The search starts afresh.",
                        self.path,
                    )
                    file.truncate(0)
                    found = b""
                if not header.startswith(found):
                    raise self._foreign(found)
                body = file.read()
                whole = body[: body.rfind(b"\n") + 1]  # a kill may have torn the last line
                saved = self._parse(whole)
                file.truncate(len(found) + len(whole))
                file.write(header[len(found) :])

            def save(scores: Scores) -> None:
                lines = (json.dumps([key.hex(), *row]) + "\n" for key, row in scores.items())
                with self._reported():
                    file.write("".join(lines).encode())

            yield saved, save

    def _parse(self, lines: bytes) -> Scores:
        try:
            rows = [json.loads(line) for line in lines.splitlines()]
            if len({len(row) for row in rows}) > 1:
                raise ValueError("lines of unequal length")
            return {bytes.fromhex(key): [float(value) for value in row] for key, *row in rows}
        except (ValueError, TypeError):
            raise InputError(f"The checkpoint {self.path} is damaged. Delete it.") from None

    def _foreign(self, found: bytes) -> InputError:
        if not found.startswith(MARK):
            return InputError(f"{self.path} is not a checkpoint. Choose another path.")
        return InputError(
            f"The checkpoint {self.path} comes from other data, other settings, other code of "
            "yours or another seed. Delete it, or choose another path."
        )

    @contextmanager
    def _reported(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"The checkpoint {self.path} cannot be written: {error.strerror}. "
                "Choose another path."
            ) from None


def opened(checkpoint: Checkpoint | None) -> AbstractContextManager[Journal]:
    return checkpoint.journal() if checkpoint else nullcontext(({}, lambda scores: None))
