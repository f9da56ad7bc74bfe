"""A detector for a site without labels: its traffic as normal, against simulated attacks."""

from dataclasses import replace

import numpy as np
import polars as pl

from swarmids.detector.job import Outcome, train_and_score
from swarmids.detector.training import Recipe
from swarmids.tables.records import NORMAL, Dataset, ReadOptions
from swarmids.traffic.model.records import Logs, as_records, latest_part
from swarmids.traffic.model.screening import read_screened
from swarmids.traffic.model.training import with_simulated
from swarmids.traffic.model.usual import usual_limits
from swarmids.traffic.simulator.attacks import ATTACKS
from swarmids.traffic.simulator.scenes import simulate_scenes

LOWEST_THRESHOLD = 0.9
ROUNDS, TEST_ROUNDS = 250, 20  # scenes of each kind of attack
NOTE = (
    "Its attacks were simulated, and so was some of its normal traffic. False alarms are "
    "measured on the site's own flows; the detection rate says little about real attacks."
)


def train_baseline(logs: Logs, options: ReadOptions, recipe: Recipe) -> Outcome:
    site, screening = read_screened(logs)
    site = site.with_columns(attack=pl.lit(NORMAL))
    latest = latest_part(site)
    earlier, later = site.filter(~latest), site.filter(latest)
    rng = np.random.default_rng(recipe.seed)
    to_learn = simulate_scenes([*ATTACKS, NORMAL, NORMAL, NORMAL] * ROUNDS, rng, earlier)
    to_test = simulate_scenes([*ATTACKS] * TEST_ROUNDS, rng, later).filter(
        pl.col("attack") != NORMAL
    )

    options = replace(options, target="attack")  # so that an incident can say what it is
    source = f"{logs.title} with simulated attacks"
    dataset = Dataset(
        with_simulated(as_records(earlier, options, source), to_learn),
        with_simulated(as_records(later, options, f"the latest part of {source}"), to_test),
    )
    outcome = train_and_score(dataset, replace(recipe, lowest_threshold=LOWEST_THRESHOLD))
    return outcome.noted({"note": NOTE, "screening": screening, "usual": usual_limits(site)})
