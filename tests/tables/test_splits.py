import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarmids import load_dataset
from swarmids.tables.encoding import LARGEST, encode, learn_columns
from swarmids.tables.splits import folds, holdout, identical_groups, train_test_split


def test_identical_rows_share_a_group():
    X = np.array([[1, np.nan], [0.0, 2], [1, np.nan], [-0.0, 2], [2, 0]])
    assert identical_groups(X).tolist() == [0, 1, 0, 1, 2]


@given(seed=st.integers(0, 999), rows=st.integers(1, 200))
def test_no_split_parts_identical_rows_or_loses_one(seed, rows):
    rng = np.random.default_rng(seed)
    groups, y = identical_groups(rng.integers(5, size=(rows, 2))), rng.integers(3, size=rows)
    for train, valid in [holdout(y, groups, 0.2, seed), *folds(y, groups, 5, seed)]:
        assert sorted([*train, *valid]) == list(range(rows))
        assert not set(groups[train]) & set(groups[valid])


def test_each_class_is_held_out_in_proportion_and_a_lone_record_trains():
    y = np.repeat([0, 1, 2], [1000, 50, 1])
    _, valid = holdout(y, np.arange(len(y)), 0.2, 0)
    assert np.bincount(y[valid], minlength=3).tolist() == [200, 10, 0]


def test_unseen_and_missing_values_encode_as_nan_and_infinity_keeps_its_order():
    columns = learn_columns(pl.DataFrame({"service": ["http", "dns", None], "rate": [1.0, 2, 3]}))
    new = pl.DataFrame({"rate": [np.inf, None], "service": ["http", "gopher"]})
    np.testing.assert_array_equal(encode(new, columns), [[1, LARGEST], [np.nan, np.nan]])


def copied(*sizes):
    """One class whose distinct records have so many copies."""
    groups = np.repeat(np.arange(len(sizes)), sizes)
    return np.zeros(len(groups)), groups


@pytest.mark.parametrize("seed", range(10))
def test_parts_get_their_share_of_rows_however_many_copies_records_have(seed):
    y, groups = copied(4000, 900, 700, 300, 200, *[20] * 45, *[1] * 3000)
    assert len(holdout(y, groups, 0.2, seed)[1]) == pytest.approx(2000, rel=0.02)
    y, groups = copied(1500, 900, 700, 300, 200, *[20] * 70, *[1] * 5000)
    sizes = [len(valid) for _, valid in folds(y, groups, 5, seed)]
    assert sizes == pytest.approx([2000] * 5, rel=0.1)


@pytest.mark.parametrize("copies", [240, 100_000])
def test_no_side_is_left_with_copies_of_one_record(copies):
    y, groups = copied(copies, *[1] * 1000)
    for seed in range(10):
        train, valid = (len(set(groups[side])) for side in holdout(y, groups, 0.2, seed))
        assert train >= 400 and valid >= 100


@given(seed=st.integers(0, 999), sizes=st.lists(st.integers(1, 40), min_size=5, max_size=9))
def test_every_fold_is_filled_where_there_are_enough_distinct_records(seed, sizes):
    assert len(folds(*copied(*sizes), 5, seed)) == 5


def test_a_fifth_of_kdd99_is_held_out_with_its_mix_on_every_seed(real):
    records = load_dataset(real("kdd99/kddcup.data_10_percent.gz")).train
    for seed in range(5):
        _, test = train_test_split(records, 0.2, seed)
        assert len(test) / len(records) == pytest.approx(0.2, abs=0.015)
        for name in ("normal", "smurf", "neptune", "satan"):
            share = (records.labels["attack"] == name).mean()
            assert (test.labels["attack"] == name).mean() == pytest.approx(share, rel=0.08)
