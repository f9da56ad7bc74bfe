"""Writes this version's stored files, from simulated data: `python -m tests.released.make`.

Run it just before a release. Once that is out, its folder is never made again.
"""

import gzip
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from swarmids.classifiers.registry import CLASSIFIERS

HERE = Path(__file__).parent
FLOWS = HERE / "0.1.0" / "conn.log.gz"  # simulated too, and so large that all releases share it
OF_FLOWS = ("baseline", "flows")
SMALL = {"blend": ["trees=3", "rounds=5"], "forest": ["trees=3"], "boost": ["rounds=5"]}
STUDY = """title = "A small study of simulated records"
data = "table.csv"
optimizers = ["pso"]
classifiers = ["tree"]
evaluations = 20
seeds = 2
"""


def simulated_table(rows=150):
    rng = np.random.default_rng(0)
    label = rng.choice(["normal", "flood", "scan"], rows, p=[0.6, 0.2, 0.2])
    return pl.DataFrame(
        {
            "duration": rng.exponential(2, rows).round(2),
            "proto": rng.choice(["tcp", "udp", "icmp"], rows),
            "packets": rng.poisson(np.where(label == "flood", 20, 12)),
            "ports": rng.poisson(np.where(label == "scan", 8, 3)),
            "label": label,
        }
    )


def make(folder):
    """Only relative paths are used, since some files record them."""

    def swarmids(*arguments):
        command = [sys.executable, "-m", "swarmids", *map(str, arguments)]
        return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True).stdout

    def train(name, data, *options, settings=()):
        pairs = [part for setting in settings for part in ("--classifier-setting", setting)]
        swarmids("train", data, *options, *pairs, "--out", f"{name}.swarmids")

    table = simulated_table()
    table.write_csv(folder / "table.csv")
    for name in CLASSIFIERS:
        options = "--classifier", name, "--target", "attack", "--false-alarms", 0.2
        train(name, "table.csv", *options, "--evaluations", 10, settings=SMALL.get(name, ()))

    swarmids("ask", "tree.swarmids", "table.csv", "--count", 6, "--out", "questions.csv")
    questions = pl.read_csv(folder / "questions.csv", infer_schema=False)
    answers = questions.with_columns(label=table["label"][questions["row"].cast(int) - 1])
    answers.write_csv(folder / "questions.csv", include_bom=True)
    learning = "--answers", "questions.csv", "--out", "adapted.swarmids"
    swarmids("adapt", "tree.swarmids", "table.csv", *learning)

    flows = Path(shutil.copy(FLOWS, folder))
    train(
        "flows",
        flows.name,
        "--evaluations",
        20,
        "--max-features",
        5,
        "--false-alarms",
        0.02,
        settings=["trees=3"],
    )
    train("baseline", flows.name, "--baseline")
    for model in folder.glob("*.swarmids"):
        records = flows.name if model.stem in OF_FLOWS else "table.csv"
        verdicts = swarmids("detect", model.name, records, "--format", "csv")
        model.with_suffix(".verdicts.csv.gz").write_bytes(gzip.compress(verdicts, mtime=0))
    flows.unlink()

    (folder / "study.toml").write_text(STUDY)
    swarmids("study", "study.toml", "--out", "study", "--jobs", 1)
    (folder / "study").rename(whole := folder / "whole")
    (folder / "study").mkdir()
    for name in ("journal.jsonl", "results.csv", ".swarmids.files"):  # the rest follows from these
        (whole / name).rename(folder / "study" / name)
    shutil.rmtree(whole)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        make(Path(scratch))
        target = HERE / version("swarmids")
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(scratch, target)
