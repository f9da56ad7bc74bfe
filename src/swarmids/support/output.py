"""Output that is written whole or not at all, replaces no input, and keeps users' text as text."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from swarmids.support.errors import InputError
from swarmids.support.folders import files_below
from swarmids.support.own_files import holds_answers, is_own_file

DRAFTS = ".swarmids-*.part"  # outputs that are still being written
Identity = tuple[int, int] | str


@contextmanager
def atomic_write(path: str | Path) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only if the block ends without an error."""
    target = expand_user(path)
    if is_stream(target):
        with target.open("wb") as stream:
            yield stream
        return
    draft = _new_draft(target)
    try:
        with draft.open("wb") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target.resolve())
    finally:
        draft.unlink(missing_ok=True)


def check_writable(path: str | Path, inputs: Iterable[str | Path] = ()) -> None:
    """Refuse, before slow work, an output that cannot be written or that would replace an input.

    `inputs` are as the user gave them: files, folders, and - for standard input.
    """
    check_outputs([path], inputs)


def check_outputs(paths: Iterable[str | Path | None], inputs: Iterable[str | Path] = ()) -> None:
    """As `check_writable`, for all the outputs of one run, no two of which may be one file."""
    targets = [expand_user(path) for path in paths if path is not None]
    check_no_overwrite(targets, inputs)
    for target in targets:
        if not is_stream(target):
            _new_draft(target).unlink()


def check_no_overwrite(targets: Iterable[Path], inputs: Iterable[str | Path]) -> None:
    """Refuse outputs that are the same file as an input, or as each other."""
    written: dict[Identity, Path] = {}
    for target in targets:
        if is_stream(target) or target.is_dir():
            continue
        if (same := _identity(target)) in written:
            raise InputError(
                f"Two outputs, {written[same]} and {target}, are the same file. Rename one of them."
            )
        if target.exists() and target.resolve().suffix == ".py":  # `module:name` may import it
            raise InputError(f"{target} is Python code, and would be lost. Name another output.")
        written[same] = target
    any_exists = any(target.exists() for target in written.values())
    for name in inputs:
        source = expand_user(name)
        if str(name) == "-":
            lost, role = written.get(_standard_input()), "standard input"
        elif not source.is_dir():
            lost, role = written.get(_identity(source)), "an input"
        else:
            files = files_below(source) if any_exists else ()
            hit = (file for file in files if _identity(file) in written and _may_be_data(file))
            lost = next((written[_identity(file)] for file in hit), None)
            role = f"an input, in the folder {name}"
        if lost is not None:
            raise InputError(f"{lost} is also {role}, and would be lost. Name another output.")


def expand_user(path: str | Path) -> Path:
    """The path with ~ spelt out, which a shell does not do in --out=~/file."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path's own raises for an unknown user)


def _identity(path: Path) -> Identity:
    """The same for every name of a file: its number on its device or, until it exists, its path."""
    try:
        status = path.stat()
    except OSError:
        return os.path.normcase(os.path.realpath(path))
    return status.st_dev, status.st_ino


def _standard_input() -> Identity:
    try:
        status = os.fstat(0)
    except OSError:  # it is closed
        return "-"
    return status.st_dev, status.st_ino


def _may_be_data(file: Path) -> bool:
    return file.stat().st_size > 0 and (not is_own_file(file) or holds_answers(file))


def is_stream(target: Path) -> bool:
    """Whether it is a pipe or a device, which cannot be replaced."""
    return target.exists() and not (target.is_file() or target.is_dir())


def _new_draft(target: Path) -> Path:
    if target.is_dir():
        raise InputError(f"{target} is a folder. Name a file to write.")
    draft = target.resolve().with_name(DRAFTS.replace("*", secrets.token_hex(6)))
    try:
        draft.touch(exist_ok=False)
    except OSError as error:
        reason = error.strerror
        raise InputError(f"{target} cannot be written: {reason}. Choose another path.") from None
    return draft


def printable(text: object) -> str:
    """The text with control characters spelt out, so that a terminal cannot act on them."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))


def spreadsheet_text(text: str) -> str:
    """The text as a CSV cell that a spreadsheet will not run as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
