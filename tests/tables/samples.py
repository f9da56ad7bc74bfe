"""Small made-up tables, and what the tests of the readers do with them."""

import csv
import io

import numpy as np
import polars as pl

from swarmids.sources.records import stream_features
from swarmids.tables.encoding import learn_columns

HEADER = ["duration", "Größe", "proto", "secure", "label"]


def made_up_rows(count=60, seed=0):
    rng = np.random.default_rng(seed)
    return [
        [
            float(rng.random() * 30),
            int(rng.integers(-5000, 900_000)),
            str(rng.choice(["tcp", "udp", "café"])),
            bool(rng.integers(2)),
            str(rng.choice(["normal", "normal", "scan", "flood"])),
        ]
        for _ in range(count)
    ]


ROWS = made_up_rows()
FRAME = pl.DataFrame(ROWS, HEADER, orient="row")
FEATURES = FRAME.drop("label").cast({"Größe": pl.Float64, "secure": pl.Float64})


def as_csv(rows=ROWS, header=HEADER, **dialect):
    text = io.StringIO()
    writer = csv.writer(text, **{"lineterminator": "\n", **dialect})
    writer.writerows([header, *rows] if header else rows)
    return text.getvalue()


def saved(folder, content, name="table"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def detected(path, like=FEATURES):
    """What `detect` reads from a file, for a model trained on `like`."""
    return pl.concat(stream_features([path], learn_columns(like)))
