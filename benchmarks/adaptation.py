"""Drift, and what a hundred answers mend, beside a hundred random questions.

python -m benchmarks.adaptation [shifts] [nsl] [kdd99] [cic] [scale]

`shifts` are made within training files: tune on those. The next three score test files. All ask
from half of the new records and score the other half, so no figure is one for an official split.
"""

import logging
import os
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks.measure import run_sections, swarmids
from swarmids import Detector, load_dataset
from swarmids.detector import model_file
from swarmids.sources.training import train_and_score
from swarmids.tables.records import NORMAL

DATA = Path(os.environ.get("SWARMIDS_DATA", "."))
CIC_2017 = DATA / "cic-ids2017/cic_ids2017_multiclass.csv.gz"
SEEDS = range(int(os.environ.get("SWARMIDS_SEEDS", 5)))
ROUNDS, QUESTIONS, WRONG = 4, 25, 5
FEWEST_IN_FAMILY = 50


def is_attack(records):
    return (records.labels["attack"] != NORMAL).to_numpy()


def asked(detector, X, attack, wrong=()):
    """The detector after all rounds, and the rows of the `wrong` ones among its answers."""
    spoilt = []
    for start in range(0, ROUNDS * QUESTIONS, QUESTIONS):
        rows = detector.ask(X, QUESTIONS)
        flipped = np.isin(start + np.arange(len(rows)), wrong)
        detector = detector.adapt(X, rows, attack[rows] ^ flipped)
        spoilt += rows[flipped].tolist()
    return detector, spoilt


def trial(detector, home, new, seed):
    """Each figure, in percent or as a count, for one way of halving the new records."""
    rng = np.random.default_rng(seed)
    pool, scored = map(new.rows, np.array_split(rng.permutation(len(new)), 2))
    X, attack = pool.X, is_attack(pool)
    drawn = rng.choice(len(X), ROUNDS * QUESTIONS, replace=False)
    misled, spoilt = asked(detector, X, attack, rng.choice(len(drawn), WRONG, replace=False))
    models = {
        "no answers": detector,
        "random": detector.adapt(X, drawn, attack[drawn]),
        "ask": asked(detector, X, attack)[0],
        "five wrong": misled,
    }
    found, truth = {}, is_attack(scored)
    for title, model in models.items():
        flagged = model.predict(scored.X) != NORMAL
        found[f"{title}, accuracy"] = 100 * np.mean(flagged == truth)
        found[f"{title}, false alarms"] = 100 * np.mean(flagged[~truth])

    account = misled.model_.card["adaptation"]
    named = np.array(account["contradictions"] + account["earlier_contradictions"]) - 1
    found["wrong answers pointed out"] = np.isin(named, spoilt).sum()
    found["right answers pointed out"] = np.isin(named, spoilt, invert=True).sum()

    detected = home.rows(np.flatnonzero(is_attack(home) & (detector.predict(home.X) != NORMAL)))
    kept = detected.labels.with_columns(kept=models["ask"].predict(detected.X) != NORMAL)
    families = kept.group_by("attack").agg(pl.col("kept").mean(), pl.len())
    lacking = kept.filter(~pl.col("attack").is_in(pool.labels["attack"].unique().implode()))
    found["home attacks kept"] = 100 * kept["kept"].mean()
    found["of the worst type"] = (
        100 * families.filter(pl.col("len") >= FEWEST_IN_FAMILY)["kept"].min()
    )
    if len(lacking):
        found["of types that the new records lack"] = 100 * lacking["kept"].mean()
    return found


def report(title, train, home, new):
    detectors = [train(seed) for seed in SEEDS]
    trials = [trial(detector, home, new, seed) for seed, detector in enumerate(detectors)]
    drifts = [detector.drift(new.X) for detector in detectors]
    print(f"{title}; median (range) of {len(trials)} seeds")
    print(f"  drift in {sum(each['shifted'] for each in drifts)}: {drifts[0]['features']}")
    for column in pl.DataFrame(trials).cast(pl.Float64):
        figure = f"{column.median():.1f} ({column.min():.1f}-{column.max():.1f})"
        print(f"  {column.name}: {figure}", flush=True)


def shifts():
    """Home lacks some attack types or services, and the new records lack some of home's."""
    nsl, cic = load_dataset("nsl-kdd-20").train, load_dataset(CIC_2017).train
    unsw = load_dataset(DATA / "unsw-nb15/UNSW_NB15_testing-set.csv").train

    def types(records, *names):
        return records.labels["attack"].is_in(names).to_numpy()

    def shifted(title, records, away, lacking):
        half = np.random.default_rng(0).random(len(records)) < 0.6
        home = records.rows(np.flatnonzero(half & ~away))
        new = records.rows(np.flatnonzero((away | ~half) & ~lacking))
        report(title, lambda seed: Detector(random_state=seed).fit(home.X, home.y), home, new)

    probes = types(nsl, "ipsweep", "nmap", "portsweep", "warezclient")
    services = nsl.X["service"].is_in(["ftp_data", "ftp", "telnet", "other", "eco_i"]).to_numpy()
    shifted("NSL-KDD, new attacks", nsl, probes, types(nsl, "teardrop", "back"))
    shifted("NSL-KDD, new services", nsl, services, types(nsl, "smurf", "portsweep"))
    shifted("UNSW-NB15", unsw, types(unsw, "Exploits", "Reconnaissance"), types(unsw, "DoS"))
    shifted("CIC-IDS2017", cic, types(cic, "DoS Hulk", "FTP-Patator"), types(cic, "PortScan"))


def transfer(title, source, test=()):
    def train(seed):
        run = train_and_score(load_dataset(source), seed=seed, jobs=2)
        with TemporaryDirectory() as folder:
            model_file.save(run.model, Path(folder, "model"))
            return Detector.load(Path(folder, "model"))

    data = load_dataset(source, test=test)
    report(title, train, data.train, data.test)


def nsl():
    transfer("KDDTrain+ to KDDTest+", "nsl-kdd")


def kdd99():
    transfer("KDD99's 10% file to its test file", "kdd99")


def cic():
    transfer("CIC-IDS2017's sample to 2018's", CIC_2017, DATA / "cic-ids2018/sample1000.csv")


def scale():
    """The commands of one round, on a million records and on four."""
    records = load_dataset("nsl-kdd-20").train
    with TemporaryDirectory() as folder:
        model, data, sheet, out = (Path(folder, name) for name in ("m", "d.csv", "q.csv", "out"))
        Detector().fit(records.X, records.y).save(model)
        for count in (1_000_000, 4_000_000):
            rows = np.random.default_rng(0).integers(len(records), size=count)
            records.X[rows].write_csv(data)
            sheet.unlink(missing_ok=True)
            steps = {"ask": swarmids("ask", model, data, "--out", sheet)}
            questions = pl.read_csv(sheet)
            questions.with_columns(label=records.y[rows[questions["row"] - 1]]).write_csv(sheet)
            steps["adapt"] = swarmids("adapt", model, data, "--answers", sheet, "--out", out)
            steps["detect, before"] = swarmids("detect", model, data)
            steps["detect, adapted"] = swarmids("detect", out, data)
            for step, (took, peak, _) in steps.items():
                print(f"{count:,} records, {step}: {took:.1f} s, {peak:.0f} MB", flush=True)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    run_sections(shifts, nsl, kdd99, cic, scale)
