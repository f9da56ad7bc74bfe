"""Rank every optimizer on each of four data sets, as searched and on fresh splits.

    python -m benchmarks.search_ranks OUT

It runs the shipped study `ranking` into OUT, on more sets and seeds. A search fits the split that
it scores on, so each subset is scored again on other samples and splits of the training records.
"""

import os
import sys
import tomllib
from importlib.resources import files
from pathlib import Path

import numpy as np
import polars as pl

from swarmids import load_dataset, run_study
from swarmids.detector.training_set import encode_records
from swarmids.selection.fitness import WrapperEvaluator, fitness, weigh_folds
from swarmids.selection.validation import draw_splits
from swarmids.studies.datasets import RARE_RECORDS
from swarmids.studies.protocols import Partition
from swarmids.tables.reading.sample import sampled_rows

SPLITS, ROWS, ERROR_WEIGHT = 3, 20_000, 0.99
FILES = "unsw-nb15/UNSW_NB15_testing-set.csv", "cic-ids2017/cic_ids2017_multiclass.csv.gz"


def ranking(folder):
    study = tomllib.loads(files("swarmids.studies").joinpath("shipped/ranking.toml").read_text())
    paths = [str(Path(os.environ["SWARMIDS_DATA"], name).resolve()) for name in FILES]
    del study["protocols"]  # the two files have no official split
    study |= {"data": ["nsl-kdd", "kdd99", *paths], "seeds": 10}
    return run_study(study, folder, n_jobs=-1)


def fresh_fitness(records, selected, seed):
    encoded = encode_records(records)
    masks = np.array([np.isin(records.X.columns, names) for names in selected.to_list()])
    errors = []
    for fresh in 1000 * np.arange(1, SPLITS + 1) + seed:
        rows, weights = sampled_rows(records, ROWS, RARE_RECORDS, int(fresh), encoded.weights)
        data = encoded.data.rows(rows)
        splits = draw_splits(data, int(fresh))
        folds = weigh_folds(data, splits, masks.shape[1], ERROR_WEIGHT, weights)
        with WrapperEvaluator("tree", 1).session(data, folds) as measure:
            errors.append([losses[0] for losses in measure(list(map(np.flatnonzero, masks)))])
    return fitness(np.mean(errors, axis=0), masks.mean(axis=1), ERROR_WEIGHT)


def main(folder):
    results = ranking(folder).drop_nulls("fitness")
    for (name,), runs in results.group_by("data", maintain_order=True):
        dataset, blocks = load_dataset(name), []
        for (protocol, seed), block in runs.group_by("protocol", "seed"):
            records, _ = Partition(protocol, 0, seed, 0.2, 5).of(dataset)
            blocks.append(block.with_columns(fresh=fresh_fitness(records, block["selected"], seed)))
        measures = pl.col("fitness", "fresh")
        ranked = pl.concat(blocks).with_columns(measures.rank().over("seed").name.suffix("_rank"))
        means = ranked.group_by("optimizer").agg(measures.mean(), pl.col("^.*_rank$").mean())
        print(f"{Path(name).name}: mean fitness (mean rank), as searched and on fresh splits")
        for row in means.sort("fitness_rank").rows():
            print("  {0:16} {1:.5f} ({3:.2f})   {2:.5f} ({4:.2f})".format(*row), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
