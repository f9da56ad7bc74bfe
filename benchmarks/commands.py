"""Every command, on simulated input: its first run, which compiles, and a later one.

    python -m benchmarks.commands [small] [large]

The baseline is a script that imports pandas and scikit-learn's forest and reads the table. Beside
`select` and `train` it also fits the forest, which is less than they do.
"""

import os
import sys
import tempfile
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

import polars as pl

from benchmarks.measure import compare, process, run_sections, swarmids
from benchmarks.scale import generated

READ = "import pandas, sklearn.ensemble as e; X = pandas.read_csv('table.csv'); y = X.pop('label')"
FIT = READ + "; e.RandomForestClassifier(n_jobs=-1).fit(X, y)"
STUDY = 'data = "table.csv"\noptimizers = "gwo"\nevaluations = 100\n'
ON_TABLES = (
    "inspect table.csv",
    "select table.csv",
    "train table.csv --out model",
    "evaluate model table.csv",
    "detect model table.csv --out verdicts.csv",
    "calibrate model table.csv --out calibrated",
    "ask model table.csv --out {run}-questions.csv",
    "adapt model table.csv --answers answers.csv --out adapted",
    "study study.toml --out {run}-study",
)
OTHERS = ("--help", "demo --out demo", "detect demo/office")


def time_commands(rows, columns, commands, cold):
    X, y = generated(rows, columns, 2)
    table = pl.DataFrame(X).with_columns(label=y)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        table.write_csv("table.csv", float_precision=5)
        table.with_row_index("row", 1)[:100]["row", "label"].write_csv("answers.csv")
        Path("study.toml").write_text(STUDY)
        reading, fitting = (process(sys.executable, "-c", script)[0] for script in (READ, FIT))
        for command in commands:
            cache = {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=folder)} if cold else {}
            with patch.dict(os.environ, cache):
                first, later = (swarmids(*command.format(run=run).split())[0] for run in "12")
            task = command.split(" --out")[0] + f" (first run {first:.1f} s)" * cold
            fits = command.startswith(("select", "train"))
            compare(task, later, *(("fitting", fitting) if fits else ("reading", reading)))


def small():
    time_commands(1_000, 10, ON_TABLES + OTHERS, cold=True)


def large():
    time_commands(100_000, 20, ON_TABLES, cold=False)


if __name__ == "__main__":
    run_sections(small, large)
