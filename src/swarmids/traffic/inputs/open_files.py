"""Keeps the latest files open, to read the last rows of one that is moved out of sight."""

import heapq
import os
from contextlib import suppress
from dataclasses import replace

from swarmids.traffic.inputs.listing import InputFile

MOST_OPEN_FILES = 64  # files in sight, and as many out of it
LINGERING = 300.0  # seconds for which a sensor may write on to a log that was moved away


class OpenFiles:
    def __init__(self) -> None:
        self._open: dict[object, tuple[InputFile, int]] = {}  # by inode, with the descriptor

    def around(self, files: list[InputFile]) -> list[InputFile]:
        """The same files, after those that are no longer among them."""
        if os.name != "posix":  # elsewhere an open file cannot be rotated
            return files
        present: dict[object, InputFile] = {file.inode: file for file in files}
        gone = []
        for inode, (file, descriptor) in self._open.items():
            now = replace(file, status=os.fstat(descriptor))
            if inode not in present and (now.age < LINGERING or now.size != file.size):
                gone.append(now)
        gone, before, self._open = _latest(gone), self._open, {}
        for file in gone + _latest([file for file in files if file.status]):
            with suppress(OSError):
                held = before.pop(file.inode, None)
                descriptor = held[1] if held else os.open(file.path, os.O_RDONLY)
                if file.status and os.path.samestat(file.status, os.fstat(descriptor)):
                    self._open[file.inode] = replace(file, descriptor=descriptor), descriptor
                else:
                    os.close(descriptor)
        for _, descriptor in before.values():
            os.close(descriptor)
        return [self._open.get(file.inode, (file,))[0] for file in gone + files]

    def close(self) -> None:
        while self._open:
            os.close(self._open.popitem()[1][1])


def _latest(files: list[InputFile]) -> list[InputFile]:
    return heapq.nsmallest(MOST_OPEN_FILES, files, key=lambda file: file.age)
