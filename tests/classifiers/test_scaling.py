from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import rankdata
from sklearn.preprocessing import minmax_scale

from swarmids.classifiers.contract import Instances
from swarmids.classifiers.parts.scaler import INDICATORS
from swarmids.classifiers.parts.scaling import METHODS, learn_scaler
from swarmids.support.errors import InputError
from swarmids.tables.encoding import LARGEST
from tests.classifiers.samples import mixed, numeric

VALUES = arrays(
    np.float64, st.integers(1, 90), elements=st.floats(-LARGEST, LARGEST) | st.just(np.nan)
)


def column(values, level=0, y=None):
    X = np.array(values, np.float64)[:, None]
    return Instances(
        X, np.zeros(len(X), np.int64) if y is None else np.array(y), 2, np.array([level])
    )


def scaled(values, method="log"):
    data = column(values)
    return learn_scaler(data, method).transform(data.X)[:, 0]


@pytest.mark.parametrize("method", METHODS)
@given(train=VALUES, new=VALUES)
def test_any_numbers_stay_in_order_and_in_reach(method, train, new):
    scaler = learn_scaler(column(train), method)
    scaler.check(np.array([0]))
    result = scaler.transform(np.sort(new)[:, None])[:, 0]
    assert ((result >= -1) & (result <= 2)).all()
    assert (np.diff(result[: np.isfinite(new).sum()]) >= -1e-12).all()
    seen = scaler.transform(train[np.abs(train) < LARGEST, None])
    assert ((seen > -1e-9) & (seen < 1 + 1e-9)).all()


def test_minmax_is_scikit_learns_and_log_leaves_bell_curves_linear():
    data = numeric(400, 5, 1, seed=0)
    for method in ("minmax", "log"):
        result = learn_scaler(data, method).transform(data.X)
        assert result == pytest.approx(minmax_scale(data.X))


@pytest.mark.parametrize("unit", [1, 1e-9, 1e9])
def test_heavy_tails_get_a_logarithm_whatever_their_unit(unit):
    counts = np.array([0] * 20 + [1] * 20 + [10, 100, 1e4, 1e9])
    assert scaled(counts * unit) == pytest.approx(minmax_scale(np.log1p(counts)), abs=1e-4)


@pytest.mark.parametrize("row", [0, 1])
def test_one_huge_value_among_many_records_flattens_nothing_wherever_it_lies(row):
    values = np.random.default_rng(0).random(50_000) * 100
    values[row] = 1e9
    assert np.ptp(scaled(values)[2:]) > 0.1


def test_ranks_are_mid_ranks():
    values = np.r_[0, 0, 0, 1, 5, 5, 7, 1e6, np.arange(10.0, 30)]
    assert scaled(values, "rank") == pytest.approx(minmax_scale(rankdata(values)), abs=0.03)


@pytest.mark.parametrize("method", METHODS)
def test_an_infinity_flattens_nothing_and_a_gap_is_the_median(method):
    result = scaled([1, 2, 3, 4, 5, LARGEST, np.nan], method)
    assert result[:5] == pytest.approx(scaled([1, 2, 3, 4, 5], method))
    assert result[5] >= result[4]
    assert result[6] == result[2]
    assert not scaled([7, 7, 7], method).any()


def test_each_category_has_an_indicator_and_an_unseen_one_has_none():
    scaler = learn_scaler(column([2, 2, 0], level=4))
    new = np.array([[2.0], [0], [1], [np.nan], [99]])
    assert scaler.transform(new).tolist() == [[1, 0], [0, 1], [0, 0], [0, 0], [0, 0]]
    assert scaler.sources.tolist() == [0, 0]


def test_thousands_of_categories_take_few_columns_and_leak_no_label():
    data = column(np.arange(5000), level=5000, y=np.arange(5000) % 2)
    wide = learn_scaler(data).transform(data.X)
    assert wide.shape == (5000, INDICATORS + 1)
    assert (wide.sum(axis=1) == 1).all()
    assert not learn_scaler(data, text="target").transform(data.X).any()


def test_target_encoding_orders_categories_by_their_classes():
    data = column([0] * 4 + [1] * 4 + [2] * 4, level=3, y=[1] * 4 + [0] * 4 + [0, 1] * 2)
    result = learn_scaler(data, "rank", "target").transform(np.array([[0.0], [1], [2], [np.nan]]))
    assert result[:, 0] == pytest.approx([1, 0, 0.5, 0.5])


def test_refuses_unknown_methods_and_other_columns():
    data = mixed(50, 2, seed=0)
    with pytest.raises(InputError, match="Did you mean minmax"):
        learn_scaler(data, "min-max")
    scaler = learn_scaler(data)
    with pytest.raises(ValueError, match="6 columns"):
        scaler.transform(data.X[:, :5])
    with pytest.raises(ValueError, match="other categories"):
        replace(scaler, levels=data.levels[::-1]).check(data.levels)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("rows", [1, 8, 77])
def test_columns_are_scaled_as_rows_are(method, rows):
    scaler, X = learn_scaler(mixed(300, 2, 0), method), mixed(100, 2, 1).X[:rows].copy()
    X[::3, ::2] = np.nan
    np.testing.assert_array_equal(scaler.by_column(X), scaler.compact(X).T)


@pytest.mark.parametrize("method", ["log", "minmax"])
@pytest.mark.parametrize("columns", [1, 7, 8, 9, 43, 300])
def test_a_weighted_sum_is_that_of_the_scaled_record(method, columns):
    data = numeric(300, columns, 2, seed=0)
    data.X[:, ::2] = np.exp(2 * data.X[:, ::2])
    scaler, X, weights = learn_scaler(data, method), 3 * data.X[:77], data.X[-1] - 1
    X[::3, ::2], X[1::5, -1] = np.nan, 1e38
    expected = sum((scaler.compact(X) * weights).T, np.ones(77))
    np.testing.assert_array_equal(scaler.weighted_sums(X, weights, 1.0), expected)
