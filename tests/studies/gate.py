"""An optimizer for tests that stop a study half-way, however fast the machine is."""

import os
import threading
from itertools import count
from pathlib import Path

from swarmids.search.optimizers.ga import Genetic

_searches = count(1)


class Held(Genetic):
    """The same as `ga`. But if $GATE names a file, its third search makes that and never ends."""

    def begin(self):
        if "GATE" in os.environ and next(_searches) >= 3:
            Path(os.environ["GATE"]).touch()
            threading.Event().wait()
        super().begin()
