"""Training on five million records and detection on two million, through the command.

    python -m benchmarks.tables [detect] [detect-large] [train] [--scale 0.01]

The records are simulated: KDDTrain+ drawn again and again, with noise on its counts and rates.
`detect` runs the default model, a forest and boosted trees. Its peer is a script in which pandas
reads the same columns and scikit-learn runs the same two models, on all cores. The script is also
timed with its forest alone, which is less work than ours. `detect` takes 1,000 and half a million
records, and the median of three runs; `detect-large` takes two million, once.
"""

import argparse
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import compare, process, swarmids

BLOCK = 250_000
COUNTS = ["duration", "src_bytes", "dst_bytes", "count", "srv_count", "dst_host_srv_count"]

# Children do the heavy work: a process's peak memory starts at that of its parent.
WRITE = "import sys; from benchmarks.tables import write_records; write_records(*sys.argv[1:])"
FIT_PEER = "import sys; from benchmarks.tables import fit_peer; fit_peer(*sys.argv[1:])"
TO_PARQUET = "import sys, polars as pl; pl.scan_csv(sys.argv[1]).sink_parquet(sys.argv[2])"
RUN_PEER = """
import sys, joblib, numpy as np, pandas as pd
saved, records, out = sys.argv[1:]
models, categories = joblib.load(saved)
names = list(models[0].feature_names_in_)
if records.endswith(".parquet"):
    X = pd.read_parquet(records, columns=names)
else:
    X = pd.read_csv(records, usecols=names)[names]
for name, known in categories.items():
    X[name] = known.get_indexer(X[name])
score = np.mean([model.predict_proba(X)[:, 1] for model in models], axis=0)
verdict = np.where(score > 0.5, "attack", "normal")
verdicts = {"row": np.arange(1, len(X) + 1), "verdict": verdict, "class": verdict, "score": score}
pd.DataFrame(verdicts).to_csv(out, index=False)
"""


def write_records(path, count):
    import numpy as np
    import polars as pl

    from swarmids import load_dataset

    records = load_dataset("nsl-kdd", "attack").train
    rates = [name for name in records.X.columns if name.endswith("_rate")]
    whole = pl.selectors.float() - pl.selectors.by_name(rates)
    table = records.X.with_columns(whole.cast(pl.Int64), label=records.y)
    rng = np.random.default_rng(int(count))
    with Path(path).open("wb") as file:
        for start in range(0, int(count), BLOCK):
            size = min(BLOCK, int(count) - start)
            block = table[rng.integers(len(table), size=size)]
            block = block.with_columns(
                *((block[c] * rng.lognormal(0, 0.1, size)).round().cast(pl.Int64) for c in COUNTS),
                *((block[c] + rng.normal(0, 0.01, size)).clip(0, 1) for c in rates),
            )
            block.write_csv(file, include_header=not start, float_precision=2)


def fit_peer(model, blend_path, forest_path):
    """scikit-learn's models with our settings, on the same records and the features we chose."""
    import joblib
    import pandas as pd
    from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier

    from swarmids import load_dataset
    from swarmids.classifiers.boost.growing import LEARNING_RATE, LEAVES, ROUNDS
    from swarmids.detector import model_file

    records = load_dataset("nsl-kdd").train
    loaded = model_file.load(model)
    columns, ours = loaded.columns, loaded.fitted
    X = pd.DataFrame({column.name: records.X[column.name].to_numpy() for column in columns})
    categories = {c.name: pd.Index(c.categories) for c in columns if c.categories}
    for name, known in categories.items():
        X[name] = known.get_indexer(X[name])
    y = (records.y == "attack").to_numpy()
    forest = RandomForestClassifier(len(ours.forest.roots), n_jobs=-1, random_state=0).fit(X, y)
    # Our boosted trees stop short of `LEAVES` once a split gains little, so theirs get no more.
    leaves = min((len(ours.boosted.nodes) // ROUNDS + 1) // 2, LEAVES)
    boosted = HistGradientBoostingClassifier(
        max_iter=ROUNDS, learning_rate=LEARNING_RATE, max_leaf_nodes=leaves, max_features=0.5,
        l2_regularization=1.0, early_stopping=False, random_state=0,
    ).fit(X, y)  # fmt: skip
    joblib.dump(([forest, boosted], categories), blend_path)
    joblib.dump(([forest], categories), forest_path)


def python(code, *arguments):
    return process(sys.executable, "-c", code, *arguments)


def train(folder, scale):
    records, model = folder / "records.csv", folder / "model.swarmids"
    python(WRITE, records, 2000)
    swarmids("train", records, "--out", model)  # compiles the kernels
    times = []
    for count in (int(500_000 * scale), int(5_000_000 * scale)):
        python(WRITE, records, count)
        seconds, memory, _ = swarmids("train", records, "--out", model)
        times.append(seconds)
        print(f"train on {count:,} records: {seconds:.1f} s, {memory:.0f} MB", flush=True)
    print(f"ten times the records take {times[1] / times[0]:.1f}x the time")


def median_run(run, runs):
    """The seconds and the megabytes of the run that took the median time."""
    return sorted(run()[:2] for _ in range(runs))[runs // 2]


def detect(folder, scale, counts=(1000, 500_000), runs=3):
    csv, parquet, out = folder / "records.csv", folder / "records.parquet", folder / "verdicts.csv"
    model, blend, forest = folder / "model.swarmids", folder / "blend", folder / "forest"
    peers = {"pandas + scikit-learn": blend, "its forest alone": forest}
    swarmids("train", "nsl-kdd", "--out", model)
    python(FIT_PEER, model, blend, forest)
    for count in (max(int(count * scale), 1000) for count in counts):
        python(WRITE, csv, count)
        python(TO_PARQUET, csv, parquet)
        for records in (csv, parquet):
            ours = median_run(partial(swarmids, "detect", model, records, "--out", out), runs)
            task = f"{count:,} records in {records.suffix[1:]}"
            for name in list(peers)[: 2 if records == csv else 1]:
                theirs = median_run(partial(python, RUN_PEER, peers[name], records, out), runs)
                compare(f"detect, {task}", ours[0], name, theirs[0])
                compare("  memory", ours[1], "theirs", theirs[1], "MB")


def main():
    sections = {
        "detect": detect,
        "detect-large": partial(detect, counts=[2_000_000], runs=1),
        "train": train,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=" or ".join(sections))
    parser.add_argument("--scale", type=float, default=1.0, help="share of the records to use")
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        for name in arguments.sections or sections:
            sections[name](Path(folder), arguments.scale)


if __name__ == "__main__":
    main()
