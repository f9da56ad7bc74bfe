"""The files below a folder. Readers and the check against overwriting inputs share this list."""

import re
from collections.abc import Iterator
from pathlib import Path

HIDDEN = re.compile(r"\.(?!\.?$)|~\$|__MACOSX$")  # what systems and editors leave behind


def files_below(folder: Path, visited: set[Path] | None = None) -> Iterator[Path]:
    """Unlike `rglob`, this follows links, and does not hide a folder that cannot be opened."""
    visited = visited or set()
    visited.add(folder.resolve())
    for path in sorted(folder.iterdir()):
        if path.is_file():
            yield path
        elif path.is_dir() and not HIDDEN.match(path.name) and path.resolve() not in visited:
            yield from files_below(path, visited)
