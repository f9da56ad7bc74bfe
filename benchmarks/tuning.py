"""Fits the weights of the quiet analyzers' signs with `minimize`, and leaves each network out.

python -m benchmarks.tuning [--write] [--left-out] [--cache FILE]

The logs are the shared cases, each also without its names; some days of desktops that only have
connection logs; and a simulated office with planted attacks, other than the one that is scored.
"""

import argparse
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit, logit

from benchmarks import rewriting
from benchmarks.cases import BENIGN, CLASSES, INCIDENT, LEAD, load_cases, read, totals, verdict
from benchmarks.office import plant_all
from swarmids import minimize
from swarmids.traffic.analyzers.analyzer import LEAD_SCORE
from swarmids.traffic.analyzers.registry import ANALYZERS, analyzers
from swarmids.traffic.analyzers.weighted import TEMPERATURE, WEIGHTS_FILE, WeightedAnalyzer
from swarmids.traffic.monitor.pipeline import Pipeline
from swarmids.traffic.outputs.eve import as_eve
from swarmids.traffic.simulator import Site, merge, simulate_office

SIGNS = list(
    dict.fromkeys(
        name for each in ANALYZERS if issubclass(each, WeightedAnalyzer) for name in each.signs
    )
)
# Reason says which way each sign points. The data says only how far.
CONSTANTS = ("beacon", "long_connection", "exfiltration")
AGAINST = ("popular", "shared", "many_names", "inside", "slow", "began_amid")
BOUNDS = [(-12, 2) if s in CONSTANTS else (-5, 0) if s in AGAINST else (0, 4) for s in SIGNS]
MISSED_INCIDENT, MISSED_LEAD, FALSE_INCIDENT, FALSE_LEAD = 1.0, 1.0, 1.5, 0.02  # what each costs
# So few attacks would fit any weights. They are drawn towards being all alike.
EQUAL_WEIGHT, RIDGE = 1.5, 0.15
SHARPNESS = 2.5  # of the smooth step that stands for a threshold
DESKTOPS = (
    *(f"zeek/ctu-normal-{number}.conn.log.labeled" for number in (40, 42, 43)),
    "argus/normal-2013-10-21.binetflow",
)
OFFICE_HOSTS, OFFICE_SEED = 150, 1
ROWS_PER_FINDING = 24

_c = pl.col


@dataclass
class Log:
    name: str
    events: object  # a function that gives them
    cases: list  # with none, every finding about a host inside is false
    network: str
    weight: float = 1.0


def logs():
    folders = {}
    for case in load_cases():
        folders.setdefault(case["folder"], []).append(case)
    for folder, cases in folders.items():
        attacks, network = [c for c in cases if c["kind"] != BENIGN], cases[0]["network"]
        yield Log(folder.name, lambda f=folder: read(f), attacks, network)
        nameless = lambda f=folder: _without_names(read(f))  # noqa: E731
        yield Log(f"{folder.name}-nameless", nameless, attacks, network, 0.3)
    for name in DESKTOPS:
        path = Path(os.environ["SWARMIDS_DATA"], "flows", name)
        yield Log(path.name, lambda p=path: read(p), [], "ctu")
    site = Site(OFFICE_HOSTS, 0, OFFICE_SEED)
    planted = list(plant_all(site).values())
    office = lambda: simulate_office(OFFICE_HOSTS, 0, OFFICE_SEED)  # noqa: E731
    yield Log("office", office, [], "simulated")
    yield Log("office-attacked", lambda: merge(office(), site.events()), planted, "simulated", 0.4)


def _without_names(events):
    named = any(table.height for table in (events.dns, events.tls, events.http))
    return rewriting.strip_names(events) if named else None


def signs_of(log):
    """The signs at some moments of each attack and, in a benign log, of each possible finding."""
    if (events := log.events()) is None:
        return pl.DataFrame()
    pipeline = Pipeline([each for each in analyzers() if isinstance(each, WeightedAnalyzer)])
    described, _ = pipeline.add(events)
    parts = []
    for scorer in pipeline.scorers:
        analyzer, measured = scorer.analyzer, scorer.measured
        if measured.is_empty():
            continue
        ends = analyzer.events(described)[measured["at"]].select(
            "src", "dst", "dst_port", "src_home", "dst_home"
        )
        rows = analyzer.sign_values(measured).hstack(ends)
        rows = rows.with_columns(own=measured.select(analyzer.group).hash_rows().cast(pl.String))
        rows = rows.filter(_c("ceiling") > 0)
        if not log.cases:  # the desktops are attacked from outside
            inside = rows.filter(_c("src_home") | ~_c("dst_home"))
            parts.append(inside.with_columns(finding=analyzer.kind + _c("own"), attack=False))
        for number, case in enumerate(log.cases):
            if analyzer.kind in CLASSES[case["kind"]]:
                own = rows.filter(
                    _c(column).is_in(case[key])
                    for column, key in (("src", "hosts"), ("dst", "peers"), ("dst_port", "ports"))
                    if case.get(key)
                )
                parts.append(own.with_columns(finding=pl.lit(str(number)), attack=True))
    if not sum(map(len, parts)):
        return pl.DataFrame()
    rows = pl.concat(parts, how="diagonal")
    signs = [_c(s).fill_null(0).round(2) if s in rows else pl.lit(0.0).alias(s) for s in SIGNS]
    rows = rows.select(*signs, "floor", "ceiling", "finding", "attack").unique(maintain_order=True)
    step = (pl.len() / ROWS_PER_FINDING).ceil()
    return rows.filter(
        ((pl.len() - 1 - pl.int_range(pl.len())) % step == 0).over("finding")
    ).with_columns(
        finding=f"{log.name} " + _c("finding"), network=pl.lit(log.network), weight=log.weight
    )


def all_signs():
    return pl.concat(part for part in map(signs_of, logs()) if len(part))


def fit(rows, seed=0):
    """The weights that make the fewest and cheapest mistakes on these rows."""
    rows = rows.sort("finding", maintain_order=True)
    first = np.flatnonzero(rows["finding"].is_first_distinct())
    X = rows.select(SIGNS).to_numpy().astype(np.float32)
    floor, ceiling = (logit(rows[n].to_numpy(), dtype=np.float32) for n in ("floor", "ceiling"))
    attack, weight = (rows[name].to_numpy()[first] for name in ("attack", "weight"))
    # What a ceiling holds to a lead is safely one, and what a floor makes an incident is one.
    floor, ceiling = floor + (floor >= 0), ceiling - (ceiling < 0) * 1.2
    equal = np.array([-EQUAL_WEIGHT if name in AGAINST else EQUAL_WEIGHT for name in SIGNS])
    shrunk = np.array([name not in CONSTANTS for name in SIGNS])

    def cost(weights):
        odds = np.minimum(np.maximum(weights.astype(np.float32) @ X.T, floor), ceiling)
        best = np.maximum.reduceat(odds, first, axis=1)
        incident, lead = (
            expit(SHARPNESS * (best - edge)) for edge in (0, TEMPERATURE * logit(LEAD_SCORE))
        )
        missed = MISSED_INCIDENT * (1 - incident) + MISSED_LEAD * (1 - lead)
        false = FALSE_INCIDENT * incident + FALSE_LEAD * lead
        return np.where(attack, missed, false) @ weight + RIDGE * (weights - equal) ** 2 @ shrunk

    found = min(
        (minimize(cost, BOUNDS, "pso", 12_000, seed + run, vectorized=True) for run in range(2)),
        key=lambda each: each.fun,
    )
    found = minimize(cost, BOUNDS, "abc", 12_000, seed, x0=found.x, vectorized=True)
    return dict(zip(SIGNS, found.x.round(1).tolist(), strict=True)), found.fun


def findings(events, weights):
    pipeline = Pipeline(analyzers(weights))
    pipeline.add(events)
    pipeline.tracker.end_all()
    alerts = [(each.is_incident, as_eve(each)) for each in pipeline.tracker.take_due()]
    return {
        key: [alert for is_incident, alert in alerts if is_incident == wanted]
        for key, wanted in (("incidents", True), ("leads", False))
    }


def left_out(rows):
    """Scores each network's cases with all analyzers, under weights fitted without that network.

    Gives the `totals` of the attacks, and the false incidents and leads a benign host-day.
    """
    cases, verdicts, false, days = load_cases(), [], {"incidents": 0, "leads": 0}, 0
    everything = fit(rows)[0]
    for network in dict.fromkeys(case["network"] for case in cases):
        others = rows.filter(_c("network") != network)
        weights, found = fit(others)[0] if len(others) < len(rows) else everything, {}
        for case in (case for case in cases if case["network"] == network):
            if case["folder"] not in found:
                found[case["folder"]] = findings(read(case["folder"]), weights)
            own = found[case["folder"]]
            if case["kind"] == BENIGN:
                false = {key: count + len(own[key]) for key, count in false.items()}
                days += case["host_days"]
                outcome = (
                    f"{len(own['incidents'])} false incidents" if own["incidents"] else INCIDENT
                )
            else:
                verdicts.append((case, outcome := verdict(own, case)))
            if outcome != INCIDENT:
                print(f"  without {network}: {case['name']}: {outcome}", flush=True)
    for kind, counts in totals(verdicts).items():
        print(f"{kind}: {counts[INCIDENT]} incidents and {counts[LEAD]} leads of {counts.total()}")
    for key, count in false.items():
        print(f"False {key}: {count}, or {count / days:.3f} a benign host-day")
    return totals(verdicts), {key: count / days for key, count in false.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--write", action="store_true", help="replace the package's weights")
    parser.add_argument("--left-out", action="store_true", help="leave each network out in turn")
    parser.add_argument("--cache", type=Path, metavar="FILE", help="keep the signs in this file")
    options = parser.parse_args()
    if options.cache and options.cache.exists():
        rows = pl.read_parquet(options.cache)
    else:
        rows = all_signs()
        if options.cache:
            rows.write_parquet(options.cache)
    if options.left_out:
        left_out(rows)
        return
    weights, cost = fit(rows)
    lines = "".join(f"{name} = {value + 0.0}\n" for name, value in weights.items())
    print(f"{rows['finding'].n_unique():,} findings; cost {cost:.2f}\n{lines}", end="")
    if options.write:
        WEIGHTS_FILE.write_text(f"# Written by `python -m benchmarks.tuning --write`.\n{lines}")


if __name__ == "__main__":
    main()
