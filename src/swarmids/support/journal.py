"""An append-only file of JSON Lines that survives a kill. Checkpoints and studies resume from one.

Its first line is a header, whose first key says what kind of journal it is.
"""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any


class NotAJournal(ValueError):
    """The path holds a file of another kind, which must be left alone."""


class Journal:
    """Opening one only reads it, so a file that the caller then refuses stays as it was.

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
        self.path, self._sync = path.absolute(), sync
        signature, text = f'{{"{kind}": '.encode(), b""
        with suppress(FileNotFoundError), path.open("rb") as file:
            text = file.read(len(signature))
            if not signature.startswith(text):
                raise NotAJournal(path)
            text += file.read()
        # A kill may have cut the last line short. The next append removes what there is of it.
        whole = text[: text.rfind(b"\n") + 1]
        self._truncate_at = len(whole) if len(whole) < len(text) else None
        self.entries: list[Any] = [_parse(line) for line in whole.splitlines()]

    def restart(self, header: dict[str, Any]) -> None:
        """Drop every line, and begin again with this header."""
        self.entries, self._truncate_at = [header], 0
        self.append(header)

    def append(self, *entries: Any) -> None:
        lines = "".join(f"{json.dumps(entry)}\n" for entry in entries)
        with self.path.open("ab") as file:
            if self._truncate_at is not None:
                file.truncate(self._truncate_at)
                self._truncate_at = None
            file.write(lines.encode())
            if self._sync:
                file.flush()
                os.fsync(file.fileno())


def _parse(line: bytes) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None
