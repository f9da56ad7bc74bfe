"""A damaged table is read, or refused with a message. SWARMIDS_FUZZ_ROUNDS asks for more."""

import os
import random
from contextlib import suppress

import pytest

from swarmids import InputError, load_dataset
from swarmids.sources.records import stream_features
from swarmids.tables.encoding import learn_columns
from swarmids.tables.inspection import inspect_dataset
from tests.tables.samples import FEATURES, saved
from tests.tables.test_forms import FORMS

ROUNDS = int(os.environ.get("SWARMIDS_FUZZ_ROUNDS", 25))
COLUMNS = learn_columns(FEATURES)
PIECES = [
    *(bytes([byte]) for byte in b"\"',;|\t\n\r \0\\#%{}[]:.-\xff\xc3"),
    *(b"null", b"NaN", b"-inf", b"1e999", b"9" * 40, b"0x", b"label", b"normal", b"\\ud800"),
    *(b'{"a":1}', b"[1,[]]", b"@data\n", b"@attribute x", b"\xef\xbb\xbf", b"Total,", b"^.*$"),
]


def damaged(content, rng):
    for _ in range(rng.choice([1, 1, 2, 5, 20])):
        # The start of a file decides the most.
        at = int(len(content) * rng.random() ** rng.choice([1, 4]))
        head, tail, piece = content[:at], content[at:], rng.choice(PIECES)
        content = rng.choice(
            [
                head + piece + tail,
                head + piece + tail[len(piece) :],
                head + rng.randbytes(1) + tail[1:],
                head + tail[rng.randrange(40) :],
                head + tail[:200] + tail,
                content.replace(tail[:1] or b"x", piece) if rng.random() < 0.3 else content,
                rng.choice([head, tail]) if rng.random() < 0.3 else content,
            ]
        )
    return content


@pytest.mark.parametrize(
    "form",
    [
        *("clean", "all quoted", "decimal commas and thousands points", "aligned with spaces"),
        *("titles", "utf-16", "arff", "json lines", "workbook", "zip of two", "gzip", "parquet"),
    ],
)
def test_a_damaged_table_is_read_or_refused(tmp_path, form):
    content = FORMS[form].encode() if isinstance(FORMS[form], str) else FORMS[form]
    for seed in range(ROUNDS):
        path = saved(tmp_path, damaged(content, random.Random(seed)))
        with suppress(InputError):
            summary = inspect_dataset(load_dataset(path))
            assert sum(summary["classes"].values()) == summary["rows"] > 0
        with suppress(InputError):
            assert all(block.width == 4 for block in stream_features([path], COLUMNS))
