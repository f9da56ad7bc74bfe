"""Numba's cache would keep a kernel's old code after a change to a callee in another file."""

import hashlib
import re
from pathlib import Path

import pytest

from swarmids import classifiers

FOLDER = Path(classifiers.__file__).parent
IMPORT = re.compile(r"^from swarmids\.classifiers\.(trees\.kernels\.\w+|parts\.tiles) import", re.M)
CALLERS = [
    path
    for path in sorted(FOLDER.rglob("*.py"))
    if IMPORT.search(text := path.read_text()) and re.search("^@(njit|kernel|inlined)", text, re.M)
]


@pytest.mark.parametrize("path", CALLERS, ids=lambda path: path.stem)
def test_a_file_changes_whenever_its_callees_do(path):
    text = path.read_text()
    files = [FOLDER / f"{name.replace('.', '/')}.py" for name in IMPORT.findall(text)]
    callees = "".join(file.read_text() for file in files)
    line = f"# Digest of the files it calls: {hashlib.sha256(callees.encode()).hexdigest()[:8]}"
    assert text.splitlines()[-1] == line, f"End {path.name} with: {line}"
