"""An append-only file of JSON Lines that survives a kill. Checkpoints and studies resume from one.

Its first line is a header, whose first key says what kind of journal it is.
"""

import json
import os
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any


class NotAJournal(ValueError):
    """The path holds a file of another kind, which must be left alone."""


class Journal:
    """Opening one changes no byte, so a file that the caller then refuses stays as it was.

    The file is held until `close`. So if it is deleted and another run takes its path, this run's
    lines cannot land among that one's.

    Parameters
    ----------
    path : Path
        The file, which need not exist yet.
    kind : str
        The header's first key.
    sync : bool
        Whether each append waits for the disk, so that it also survives a power cut.

    Attributes
    ----------
    entries : list
        The whole lines that it had when opened, the header first. A damaged line is None.
    """

    def __init__(self, path: Path, kind: str, *, sync: bool) -> None:
        signature, self._sync = f'{{"{kind}": '.encode(), sync
        with ExitStack() as on_error:
            self._file = on_error.enter_context(path.open("a+b"))
            self._file.seek(0)
            text = self._file.read(len(signature))
            if not signature.startswith(text):
                raise NotAJournal(path)
            text += self._file.read()
            on_error.pop_all()
        # A kill may have cut the last line short. The next append removes what there is of it.
        whole = text[: text.rfind(b"\n") + 1]
        self._truncate_at = len(whole) if len(whole) < len(text) else None
        self.entries: list[Any] = [_parse(line) for line in whole.splitlines()]

    def restart(self, header: dict[str, Any]) -> None:
        """Drop the lines that it had when opened, and begin again with this header."""
        if self.entries:
            self._truncate_at = 0
        self.entries = [header]
        self.append(header)

    def append(self, *entries: Any) -> None:
        if self._truncate_at is not None:
            self._file.truncate(self._truncate_at)
            self._truncate_at = None
        self._file.write("".join(f"{json.dumps(entry)}\n" for entry in entries).encode())
        self._file.flush()
        if self._sync:
            os.fsync(self._file.fileno())

    def close(self) -> None:
        with suppress(OSError):  # closing retries a write whose failure `append` has raised
            self._file.close()


def _parse(line: bytes) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None
