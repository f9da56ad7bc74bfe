"""Numba's cache would keep a kernel's old code after a change to a callee in another file."""

import hashlib
import re
from pathlib import Path

import pytest

from swarmids.classifiers.trees import kernels

FOLDER = Path(kernels.__file__).parent
IMPORT = re.compile(rf"^from {kernels.__name__}\.(\w+) import", re.MULTILINE)
CALLERS = [path for path in sorted(FOLDER.glob("*.py")) if IMPORT.search(path.read_text())]


@pytest.mark.parametrize("path", CALLERS, ids=lambda path: path.stem)
def test_a_file_changes_whenever_its_callees_do(path):
    text = path.read_text()
    callees = "".join((FOLDER / f"{name}.py").read_text() for name in IMPORT.findall(text))
    line = f"# Digest of the files it calls: {hashlib.sha256(callees.encode()).hexdigest()[:8]}"
    assert text.splitlines()[-1] == line, f"End {path.name} with: {line}"
