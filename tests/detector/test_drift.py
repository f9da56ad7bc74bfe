import numpy as np
import polars as pl
import pytest

from swarmids import Detector, load_dataset
from swarmids.detector.sampling import MOST_ROWS, EvenSample, even_rows
from swarmids.tables.splits import train_test_split
from tests.detector.networks import AWAY, HOME, network

QUIET = {"shifted": False, "features": []}


@pytest.fixture(scope="module")
def detector():
    return Detector(optimizer="none", classifier="tree").fit(*network(HOME, 3000, 0))


@pytest.mark.parametrize("rows", [1, 200, 200_000])
@pytest.mark.parametrize(
    "mix",
    [HOME, {"normal": 1}, {"normal": 0.04, "flood": 0.48, "scan": 0.24, "backup-theft": 0.24}],
)
def test_records_from_home_are_quiet_whatever_their_number_and_share_of_attacks(
    detector, mix, rows
):
    assert detector.drift(network(mix, rows, 1)[0]) == QUIET


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("seconds", pl.col("seconds") * 3),
        ("service", pl.col("service").replace({"http": "quic", "dns": "doh"})),
        ("jitter", pl.lit(None, pl.Float64)),
    ],
)
def test_the_feature_that_moved_is_named(detector, name, change):
    X = network(HOME, 300, 1)[0].with_columns(change.alias(name))
    assert detector.drift(X) == {"shifted": True, "features": [name]}


def test_a_network_stops_being_drift_once_enough_of_it_is_answered(detector):
    X, kind = network(AWAY, 5000, 1)
    labels, rows = np.where(kind == "backup", "normal", kind), detector.ask(X, 50)
    assert detector.adapt(X, rows[:5], labels[rows[:5]]).drift(X)["shifted"]
    adapted = detector.adapt(X, rows, labels[rows])
    assert adapted.drift(network(AWAY, 5000, 2)[0]) == QUIET
    assert adapted.drift(network(HOME, 5000, 2)[0]) == QUIET
    assert adapted.drift(X.with_columns(pl.col("jitter") + 1))["features"] == ["jitter"]


@pytest.mark.parametrize("size", [7_000, 50_000])
def test_the_sample_does_not_depend_on_the_batches(size):
    table, sample = pl.DataFrame({"position": np.arange(100_000)}), EvenSample()
    for batch in table.iter_slices(size):
        sample.add(batch)
    assert sample.records["position"].to_list() == even_rows(len(table), 1).tolist()
    assert np.ptp(np.bincount(sample.rows // 10_000)) < 10
    assert (len(sample.rows), sample.seen) == (MOST_ROWS, len(table))


def test_held_out_variants_of_a_real_flood_are_quiet(real):
    records = load_dataset(real("kdd99/kddcup.data_10_percent.gz")).train
    kept, held = train_test_split(records.rows(np.arange(0, len(records), 10)), 0.2, 0)
    detector = Detector(optimizer="none", classifier="tree").fit(kept.X, kept.y)
    assert detector.drift(held.X) == QUIET


def test_the_prototypes_of_a_very_wide_table_keep_unlike_records_apart():
    rng = np.random.default_rng(0)
    level = rng.choice([1.0, 10.0, 100.0], 600)
    X = level[:, None] * rng.uniform(0.9, 1.1, (600, 400))
    detector = Detector(optimizer="none", classifier="tree", false_alarms=None).fit(X, level > 50)
    means = detector.model_.profile.prototypes.mean(axis=1)
    assert set(np.log10(means).round(1) + 0) == {0, 1, 2}
