import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

DATA = Path(
    os.environ.get("SWARMIDS_DATA", Path(__file__).parents[2] / "shared" / "data")
).resolve()
os.environ["SWARMIDS_DATA"] = str(DATA)


@pytest.fixture(scope="session")
def real():
    """The path of a real data file, such as `real("nsl-kdd/KDDTest+.txt")`."""
    # The published figures rest on these files, so CI must not pass without them.
    absent = pytest.fail if os.environ.get("SWARMIDS_REQUIRE_DATA") else pytest.skip

    def path(name):
        if not (DATA / name).exists():
            absent(f"{name} is not under $SWARMIDS_DATA, which is {DATA}")
        return DATA / name

    return path


@pytest.fixture(scope="session")
def swarmids():
    """Run the command as a subprocess and check its exit status."""

    def run(*arguments, status=0, **options):
        command = [sys.executable, "-m", "swarmids", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run
