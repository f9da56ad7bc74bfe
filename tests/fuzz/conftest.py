import logging
import resource
import sys

import pytest

from swarmids import InputError
from swarmids.cli.app import app

MEGABYTE = 1 << (20 if sys.platform == "darwin" else 10)  # in the units of `ru_maxrss`


@pytest.fixture(scope="session")
def accepts():
    """Run the command in this process. It must give a result or an InputError, in little memory."""

    def run(*arguments):
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        try:
            assert not app(list(map(str, arguments)), standalone_mode=False)
        except InputError:
            return False
        finally:
            logging.getLogger("swarmids").setLevel(logging.NOTSET)  # as other tests expect it
            assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before < 1500 * MEGABYTE
        return True

    return run
