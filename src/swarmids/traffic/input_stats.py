"""What was read of one input, and what was passed over and why."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from swarmids.support.errors import InputError


class NotAFlowLog(InputError):
    """The input is something else, such as a table."""


@contextmanager
def needing(features: Sequence[str]) -> Iterator[None]:
    """Adds a model's features, if any, to the refusal of an input that holds no flows."""
    try:
        yield
    except NotAFlowLog as error:
        lack = f" It lacks what the model needs: {', '.join(features)}." * bool(features)
        raise NotAFlowLog(f"{error}{lack}") from None


@dataclass
class InputStats:
    """Sensors count into it as they read. A record is a row of a log, or a captured packet."""

    name: str
    sensor: str | None = None  # such as "zeek" or "capture"; None until the form is recognised
    used: int = 0  # records that went into events
    unused: Counter[str] = field(default_factory=Counter)  # known but of no use, such as "ARP"
    skipped: Counter[str] = field(default_factory=Counter)  # not understood, by cause
    first_skipped: str = ""  # the place and the beginning of the first such record
    problem: str = ""  # why the input could not be read to its end, or at all, as a sentence

    @property
    def understood(self) -> int:
        return self.used + self.unused.total()
