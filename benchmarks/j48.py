"""Weka's J48 as a peer and an oracle. One Java process runs any number of cases."""

import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from swarmids.classifiers.contract import Instances
from swarmids.tables.encoding import Column, levels_of

JAR = Path("/usr/share/java/weka.jar")
EXAMPLES = Path("/usr/share/doc/weka/examples")
INSTALLED = JAR.exists() and EXAMPLES.exists() and shutil.which("java") is not None


class Case(NamedTuple):
    train: Instances
    test: np.ndarray
    options: str = ""


class Answer(NamedTuple):
    seconds: float  # to build the tree, without starting Java or reading the file
    predicted: np.ndarray
    tree: str  # with columns x0, x1, ..., and with codes for categories and classes


def j48(cases):
    with tempfile.TemporaryDirectory() as folder:
        arguments = []
        for number, (train, test, options) in enumerate(cases):
            paths = [Path(folder, f"{number}-{part}.arff") for part in ("train", "test")]
            _write_arff(paths[0], train, train.X, train.y)
            _write_arff(paths[1], train, test, np.zeros(len(test)))
            arguments += [*paths, options]
        command = ["java", "-Xss64m", "-cp", JAR, Path(__file__).with_name("RunJ48.java")]
        output = subprocess.check_output([*command, *arguments], text=True)
    parts = [text.split("\n", 2) for text in output.split("\f")[:-1]]
    return [Answer(float(time), np.array(line.split(), int), tree) for time, line, tree in parts]


def coded_columns(data):
    """The columns as J48 is told them."""
    names = [tuple(map(str, range(level))) or None for level in data.levels]
    return [Column(f"x{i}", categories) for i, categories in enumerate(names)]


def example(name):
    """One of Weka's example files, as a frame with text for categories, and its labels."""
    header, rows = [], []
    for line in map(str.strip, (EXAMPLES / f"{name}.arff").read_text().splitlines()):
        if line.lower().startswith("@attribute"):
            header.append(line)
        elif line and line[0] not in "%@":
            rows.append([cell.strip(" '\"\t") for cell in line.split(",")])
    table = pl.DataFrame(
        pl.Series(f"x{i}", [None if cell == "?" else cell for cell in cells], pl.String).cast(
            pl.String if "{" in declared else pl.Float64
        )
        for i, (declared, cells) in enumerate(zip(header, zip(*rows, strict=True), strict=True))
    )
    return table[:, :-1], table[:, -1]


def _write_arff(path, like, X, y):
    columns = [*coded_columns(like), Column("class", tuple(map(str, range(like.n_classes))))]
    table = pl.DataFrame(np.column_stack([X, y]), [c.name for c in columns], orient="row")
    text = [c.name for c, level in zip(columns, levels_of(columns), strict=True) if level]
    table = table.fill_nan(None).with_columns(pl.col(text).cast(pl.Int64))
    kinds = ["{" + ",".join(c.categories) + "}" if c.categories else "numeric" for c in columns]
    header = [f"@attribute {c.name} {kind}\n" for c, kind in zip(columns, kinds, strict=True)]
    rows = table.write_csv(include_header=False, null_value="?")
    path.write_text("".join(["@relation case\n", *header, "@data\n", rows]))
