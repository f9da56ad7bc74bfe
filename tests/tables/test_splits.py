import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from swarmids.tables.encoding import LARGEST, encode, learn_columns
from swarmids.tables.splits import folds, holdout, identical_groups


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
