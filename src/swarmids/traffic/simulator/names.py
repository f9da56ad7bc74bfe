"""Invented names. Every domain is under `example`, which is reserved and never resolves."""

import numpy as np
import polars as pl

_WORDS = pl.Series(
    """acorn alpha amber anchor apple arrow atlas autumn badge baker basket beach berry birch blue
    board book brave brick bridge bright brook cabin candle canyon castle cedar chart cherry city
    clear cliff clock cloud clover coast copper coral craft creek crown daily dawn delta desk dream
    eagle earth echo ember falcon farm feather field finch flame forest forge fox fresh garden gate
    glass globe gold grain green grove harbor hazel hill honey horizon house iron island ivory jade
    kettle kitchen lake lantern leaf lemon light lily market maple meadow media metro mill mint moon
    news north oak ocean olive orbit otter paper park pearl pepper pilot pine pixel planet plaza
    point prairie press quartz rain raven ridge river road robin rocket sage shop silver sky smart
    snow spark sport spring star stone store studio summit sun swift table tech tiger timber tower
    trade trail travel tulip urban valley velvet wave west willow wind winter wolf work""".split()  # noqa: SIM905
)
LETTERS, HEX = "abcdefghijklmnopqrstuvwxyz", "0123456789abcdef"
BASE32 = LETTERS + "234567"


def domains(rng: np.random.Generator, count: int) -> pl.Series:
    """Registered domains of two words, such as `maplebridge.example`."""
    first, second = np.divmod(rng.choice(len(_WORDS) ** 2, count, replace=False), len(_WORDS))
    return _WORDS.gather(first) + _WORDS.gather(second) + ".example"


def labels(rng: np.random.Generator, count: int, length: int, alphabet: str = LETTERS) -> pl.Series:
    """Random text, as in hashes, session ids and encoded data."""
    codes = rng.choice(np.frombuffer(alphabet.encode(), np.uint8), (count, length))
    return pl.Series(codes.view(f"S{length}").ravel()).cast(pl.String)
