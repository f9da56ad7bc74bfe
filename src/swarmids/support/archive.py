"""A zip of one JSON document and plain arrays, sealed with a checksum of all its bytes.

Models, baselines and the state of `detect` are stored in this form. Reading one runs no code.
"""

import hashlib
import io
import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from swarmids.support.errors import InputError
from swarmids.support.output import atomic_write

MANIFEST = "swarmids.json"
SEAL_LENGTH = 64  # SHA-256 in hex, which is the archive's comment and so ends the file
_MANIFEST_AT = 30  # a zip's first name follows its 30-byte header


class BrokenSeal(ValueError):
    """The file was cut short or altered."""


def write_archive(path: str | Path, manifest: Any, arrays: Mapping[str, np.ndarray]) -> None:
    """Write the file whole or not at all. The arrays' keys are the names of their members."""
    with atomic_write(path) as file:
        sealer = _Sealer(file)
        with zipfile.ZipFile(sealer, "w") as archive:
            # A bare ZipInfo has a fixed date, so equal contents give equal files.
            document = json.dumps(manifest, indent=1, default=_plain)
            archive.writestr(zipfile.ZipInfo(MANIFEST), document)
            for name, array in arrays.items():
                with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
                    np.save(member, array, allow_pickle=False)
            archive.comment = bytes(SEAL_LENGTH)
        file.write(sealer.digest.hexdigest().encode())


class _Sealer(io.RawIOBase):
    """Hashes and passes on all but the last `SEAL_LENGTH` bytes, which the checksum replaces."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._held, self.digest = file, b"", hashlib.sha256()

    def write(self, data: Any) -> int:
        joined = b"".join((self._held, data))
        body, self._held = memoryview(joined)[:-SEAL_LENGTH], joined[-SEAL_LENGTH:]
        self.digest.update(body)
        self._file.write(body)
        return len(data)


def is_archive(path: str | Path) -> bool:
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        file.seek(_MANIFEST_AT)
        return file.read(len(MANIFEST)) == MANIFEST.encode()


class Archive:
    """An opened file. Anyone can seal one, so what it holds must still be checked."""

    def __init__(self, path: str | Path) -> None:
        digest, left = hashlib.sha256(), Path(path).stat().st_size - SEAL_LENGTH
        with Path(path).open("rb") as file:
            while left > 0 and (chunk := file.read(min(left, 1 << 20))):
                digest.update(chunk)
                left -= len(chunk)
            if file.read() != digest.hexdigest().encode():
                raise BrokenSeal("its checksum is wrong")
        self._zip = zipfile.ZipFile(path)
        if any(member.compress_type != zipfile.ZIP_STORED for member in self._zip.infolist()):
            raise ValueError("it holds compressed members")
        self.manifest: Any = json.loads(self._zip.read(MANIFEST))

    def array(self, name: str) -> np.ndarray:
        with self._zip.open(name) as member:
            stored = np.lib.format.read_array(member, allow_pickle=False)
        return np.require(stored, None, ["C", "W"])


@contextmanager
def opened_model(path: str | Path) -> Iterator[Archive]:
    """Any error within the block is taken to be the file's fault."""
    if not is_archive(path):
        fault = "is not a swarmids model" if Path(path).exists() else "does not exist"
        raise InputError(f"{path} {fault}. Name a file that `swarmids train --out` wrote.")
    try:
        yield Archive(path)
    except BrokenSeal as error:
        raise InputError(
            f"{path} was cut short or altered: {error}. Copy it again, or retrain."
        ) from None
    # Anyone can seal a file, and the zip, JSON and array parsers each fail in their own ways.
    except Exception as error:
        raise InputError(f"{path} is not a model that this swarmids can use: {error}") from None


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)
