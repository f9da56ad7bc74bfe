"""Downloads that arrive whole and with the pinned checksum, or not at all."""

import logging
from contextlib import ExitStack
from pathlib import Path

import pooch

from swarmids.support.errors import InputError
from swarmids.support.progress import Advance, track
from swarmids.tables.named.catalog import DataFile

log = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 20


def download(file: DataFile, target: Path) -> None:
    log.info("Downloading %s from %s", file.name, file.url)
    pooch.get_logger().setLevel(logging.WARNING)
    try:
        with _Progress(f"Downloading {file.name}") as progress:
            fetch = pooch.HTTPDownloader(progressbar=progress, timeout=_TIMEOUT_SECONDS)
            pooch.retrieve(file.url, file.sha256, target.name, target.parent, downloader=fetch)
    except (OSError, ValueError) as error:  # the errors of requests are OSErrors too
        raise InputError(
            f"{file.name} ({file.records:,} records) is missing and could not be downloaded: "
            f"{_cause(error)}. Fetch it from {file.url} and save it as {target}, "
            "or set SWARMIDS_DATA to a folder that has it."
        ) from None


def _cause(error: OSError | ValueError) -> str:
    if not isinstance(error, OSError):
        return "what arrived has another checksum"
    if (response := getattr(error, "response", None)) is not None:
        return f"the server answered {response.status_code}"
    if isinstance(error, PermissionError) or error.filename:
        return "its folder cannot be written"
    return error.strerror or "the connection failed"


class _Progress(ExitStack):
    """The part of tqdm's interface that Pooch calls. It sets `total` before the first update."""

    def __init__(self, description: str) -> None:
        super().__init__()
        self.description = description
        self.total = 0
        self.advance: Advance | None = None

    def update(self, amount: int) -> None:
        if self.advance is None:
            self.advance = self.enter_context(track(self.description, self.total or None))
        self.advance(amount)

    def reset(self) -> None:
        """Pooch resets a finished bar to fill it once more."""
        self.advance = lambda amount: None
