"""Seeded damage to bytes, JSON and arrays. To go on for longer:

SWARMIDS_FUZZ_SCALE=20 SWARMIDS_FUZZ_SEED=1 pytest -k "fuzz or damaged"
"""

import os
import random
import re

import numpy as np

_SCALE = float(os.environ.get("SWARMIDS_FUZZ_SCALE", 1))
_SEED = os.environ.get("SWARMIDS_FUZZ_SEED", "0")
_VALUE = re.compile(rb"[\w.+-]+")
_SYNTAX = [
    *(bytes([byte]) for byte in b"\"',;|\t\n\r \0\x01\x3f\\#%{}[]:.=-\xc0\xc3\xff"),
    *(b'{"a":1}', b"[1,[]]", b"@data\n", b"@attribute x", b"\xef\xbb\xbf", b"Total,", b"^.*$"),
    *(b"\xff" * 4, bytes(4), b"\\ud800", b"[" * 2000),
]
_VALUES = [
    *(b"", b"-", b"null", b"true", b"NaN", b"-inf", b"1e999", b"1e308", b"-1e308", b"1e-320"),
    *(b"0", b"-1", b"0.5", b"65536", b"0x", b"0xffff", b"9" * 40, b"1e18", b"253402300800"),
    *(str(2**bits - less).encode() for bits in (31, 32, 63, 64) for less in (0, 1)),
    *(b"0001-01-01", b"9999-12-31", b"::", b"0.0.0.0", b"fe80::1%1", b"255.255.255.255"),
    *(b"label", b"normal", b"row", b"icmp", b"a." * 200, "é\u202e".encode(), b"[/bold]", b"{0}"),
]
_JSON = [None, -1, 0, 10**12, 10**30, 0.5, 1e308, float("nan"), "", "x", [], [1], {}, True]


def rounds(count, case=""):
    """A generator of random numbers for each round. Its name is printed, for a failure to show."""
    for number in range(max(1, round(count * _SCALE))):
        print(name := f"seed {_SEED}, {case} round {number}")  # noqa: T201
        yield random.Random(name)


def damaged(content, rng):
    for _ in range(rng.choice([1, 1, 2, 5, 20])):
        # The start of a file decides the most.
        at = int(len(content) * rng.random() ** rng.choice([1, 4]))
        head, tail, piece = content[:at], content[at:], rng.choice(_SYNTAX + _VALUES)
        content = rng.choice(
            [
                head + piece + tail,
                head + piece + tail[len(piece) :],
                head + rng.randbytes(1) + tail[1:],
                head + tail[rng.randrange(40) :],
                head + tail[:200] + tail,
                head + _VALUE.sub(lambda _, new=piece: new, tail, count=1),
                content.replace(tail[:1] or b"x", piece[:9]) if rng.random() < 0.3 else content,
                rng.choice([head, tail]) if rng.random() < 0.3 else content,
            ]
        )
    return content


def with_odd_values(content, rng, share):
    """The syntax mostly stays, so the damage gets past a parser to what uses the values."""
    return _VALUE.sub(lambda old: rng.choice(_VALUES) if rng.random() < share else old[0], content)


def with_odd_bytes(content, rng):
    """For binary formats, in which the bytes after the damage must keep their places."""
    changed = bytearray(content)
    for _ in range(rng.choice([0, 1, 1, 2, 4, 16])):
        changed[rng.randrange(len(changed))] = rng.choice([0, 1, 63, 192, 255, rng.randrange(256)])
    return bytes(changed[: rng.randrange(len(changed))] if rng.random() < 0.3 else changed)


def damaged_array(array, rng):
    if array.size and array.dtype.names is None and rng.random() < 0.7:
        changed, value = array.copy(), rng.choice([-2, -1, 0, 1, 3, array.size, 2**31 - 1])
        if array.dtype.kind == "f" and rng.random() < 0.3:
            value = rng.choice([np.nan, np.inf, -np.inf])
        changed.flat[rng.randrange(array.size)] = np.array(value).astype(array.dtype)
        return changed
    shorter, narrower = np.atleast_1d(array)[:-1], np.zeros(array.shape, np.float16)
    return rng.choice([shorter, array.ravel(), array.T, narrower, array[None]])


def damaged_json(value, rng):
    """One value, at any depth, is replaced in place."""
    if isinstance(value, dict | list) and value and rng.random() < 0.9:
        key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[key] = damaged_json(value[key], rng)
        return value
    chosen = rng.choice(_JSON)
    return chosen.copy() if isinstance(chosen, dict | list) else chosen
