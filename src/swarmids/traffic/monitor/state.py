"""The folder in which `detect` keeps what it needs to go on after a restart."""

import io
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from filelock import FileLock, Timeout

from swarmids.support.archive import Archive, write_archive
from swarmids.support.errors import InputError
from swarmids.support.output import DRAFTS, expand_user
from swarmids.support.own_files import STATE_FILE

KIND, FORMAT = "state", 1
FILE, LOCK = STATE_FILE, "state.lock"

Route = list[str | int]  # the keys and positions that lead to a value


class State:
    """Within `with`, no other process can use the folder. The system ends a dead one's lock."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = expand_user(folder)
        self.path = self.folder / FILE
        self._lock = FileLock(self.folder / LOCK, blocking=False)

    def __enter__(self) -> Self:
        if self.folder.exists() and not self.folder.is_dir():
            raise InputError(f"{self.folder} is a file. Name a folder to keep the state in.")
        try:
            # It tells who talked to whom, as the logs do.
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._lock.acquire()
            for draft in self.folder.glob(DRAFTS):  # of a run that was killed as it saved
                draft.unlink()
        except Timeout:
            raise InputError(
                f"Another swarmids is using the state in {self.folder}. "
                "Let it end, or give this one a folder of its own."
            ) from None
        except OSError as error:
            self._lock.release()
            raise InputError(
                f"The state cannot be kept in {self.folder}: {error.strerror}. "
                "Name a folder that you can write to."
            ) from None
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def load(self) -> dict[str, Any] | None:
        """What was last saved, or None if nothing has been."""
        try:
            archive = Archive(self.path)
            kind, version = archive.manifest.get("kind"), archive.manifest.get("format")
            if (kind, version) == (KIND, FORMAT):
                return _parts(archive)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise InputError(
                f"{self.path} cannot be read: {error.strerror}. Check that it is open to you."
            ) from None
        # The zip, JSON and array parsers each fail in their own ways.
        except (Exception, pl.exceptions.PanicException) as error:
            raise self.refusal(f"is damaged: {error}") from None
        if kind != KIND:
            raise InputError(f"{self.path} is not a state of swarmids. Name another folder.")
        raise InputError(
            f"{self.path} has format {version}, and this swarmids reads format {FORMAT}. "
            "Upgrade swarmids, or name another folder."
        )

    def refusal(self, fault: str) -> InputError:
        return InputError(
            f"{self.path} {fault}. Put back a copy, or delete it to begin anew: the logs are then "
            "read from their beginning, and their alerts written again."
        )

    def save(self, parts: dict[str, Any]) -> None:
        """Store nested JSON values, arrays and frames, whole or not at all. Keys are strings."""
        arrays: dict[str, np.ndarray] = {}
        routes: dict[str, Route] = {}

        def plain(value: Any, route: Route) -> Any:
            if isinstance(value, dict) and all(isinstance(key, str) for key in value):
                return {key: plain(item, [*route, key]) for key, item in value.items()}
            if isinstance(value, list | tuple):
                return [plain(item, [*route, i]) for i, item in enumerate(value)]
            if isinstance(value, pl.DataFrame):
                name = f"{len(arrays)}.arrow.npy"
                value = np.frombuffer(value.write_ipc(None, compression="lz4").getbuffer(), "u1")
            elif isinstance(value, np.ndarray):
                name = f"{len(arrays)}.npy"
            elif isinstance(value, str | int | float | np.generic | None):
                return value
            else:
                raise TypeError(f"A state cannot hold the {type(value).__name__} at {route}.")
            arrays[name], routes[name] = value, route
            return None

        manifest = {"kind": KIND, "format": FORMAT, "parts": plain(parts, []), "routes": routes}
        try:
            write_archive(self.path, manifest, arrays)
        except OSError as error:
            raise InputError(
                f"The state cannot be saved in {self.folder}: {error.strerror}. "
                "The one before is whole, and the next run goes on from it."
            ) from None


def _parts(archive: Archive) -> dict[str, Any]:
    parts = archive.manifest["parts"]
    for name, (*route, last) in archive.manifest["routes"].items():
        holder = parts
        for step in route:
            holder = holder[step]
        array = archive.array(name)
        holder[last] = pl.read_ipc(io.BytesIO(array.data)) if ".arrow" in name else array
    return parts
