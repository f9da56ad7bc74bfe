import csv
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from swarmids.studies.running import run_study
from swarmids.studies.study_file import read_study

STUDY = """
data = "traffic"
protocols = ["holdout", "k-fold"]
folds = 3
optimizers = ["pso", "ga"]
classifiers = ["tree", "forest"]
false_alarms = ["off", 0.05]
evaluations = 30
seeds = 2

[dataset.traffic]
source = "traffic.csv"

[classifier.forest]
settings.trees = 5
"""


def make_traffic(rows=600, seed=0):
    """Each attack type shows in one column. Noise makes the results depend on every draw."""
    rng = np.random.default_rng(seed)
    label = rng.choice(["normal", "flood", "scan", "guess"], rows, p=[0.55, 0.2, 0.15, 0.1])
    columns = {f"x{i}": rng.normal(size=rows).round(3) for i in range(7)}
    for i, name in enumerate(["flood", "scan", "guess"]):
        columns[f"x{i}"] += 3 * (label == name)
    return pl.DataFrame(columns | {"service": rng.choice(["web", "mail"], rows), "label": label})


@pytest.fixture(scope="session")
def traffic():
    return make_traffic


@pytest.fixture
def study_file(tmp_path):
    """Write a study file, with `traffic.csv` beside it, and read it."""
    make_traffic().write_csv(tmp_path / "traffic.csv")

    def write(text, **options):
        (tmp_path / "study.toml").write_text(text, encoding="utf-8")
        return read_study(str(tmp_path / "study.toml"), **options)

    return write


@pytest.fixture(scope="session")
def untimed():
    """The rows of a folder's results, without the times."""

    def read(folder):
        with (folder / "results.csv").open(encoding="utf-8", newline="") as file:
            rows = list(csv.DictReader(file))
        return [{k: v for k, v in row.items() if not k.endswith("_seconds")} for row in rows]

    return read


@pytest.fixture(scope="session")
def unbroken(tmp_path_factory):
    """A folder with `study.toml`, and in `out` its results from one local worker."""
    folder = tmp_path_factory.mktemp("unbroken")
    make_traffic().write_csv(folder / "traffic.csv")
    (folder / "study.toml").write_text(STUDY)
    run_study(read_study(str(folder / "study.toml")), folder / "out", {}, 1)
    return folder


@pytest.fixture(scope="session")
def gated(unbroken):
    """The same study, with the optimizer of `gate.py` in the place of `ga`."""
    shutil.copy(Path(__file__).with_name("gate.py"), unbroken)
    (unbroken / "gated.toml").write_text(f'{STUDY}\n[optimizer.ga]\nname = "gate:Held"\n')
    return unbroken / "gated.toml"


@pytest.fixture(scope="session")
def held(gated):
    """That study as a process, once a worker that has `gate` as its $GATE is stuck in a task."""

    @contextmanager
    def start(gate, out, *options):
        command = [sys.executable, "-m", "swarmids", "study", gated, "--out", out, *options]
        environment, deadline = os.environ | {"GATE": str(gate)}, time.monotonic() + 600
        with subprocess.Popen(
            command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        ) as process:
            try:
                while not gate.exists():
                    assert process.poll() is None, process.stderr.read()
                    assert time.monotonic() < deadline
                    time.sleep(0.02)
                yield process
            finally:
                process.kill()

    return start
