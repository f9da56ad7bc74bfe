"""From what scikit-learn's users pass (NumPy, pandas or Polars) to encoded records."""

from collections.abc import Mapping, Sequence, Sized
from math import prod
from numbers import Integral
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_array, check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d, validate_data

from swarmids.classifiers.contract import Instances
from swarmids.detector.sampling import even_rows
from swarmids.support.errors import InputError
from swarmids.tables.encoding import LARGEST, Column, bounded, encode, learn_columns, levels_of
from swarmids.tables.formats.cells import numbers, respell
from swarmids.tables.reading.features import NUMBERS, WORDS, speller, words_of

# What str() gives for the missing values of Python, NumPy and pandas.
_MISSING: dict[str, None] = dict.fromkeys(["None", "nan", "<NA>", "NaT"])
MOST_SPARSE_CELLS = 250_000_000  # a sparse matrix is made dense, at 8 bytes a cell


class TableEstimator(BaseEstimator):
    """An estimator that takes text columns as categories, and missing values."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        tags.input_tags.sparse = True
        return tags

    def _learn_matrix(self, X: Any) -> np.ndarray:
        """Encode training records, and set `columns_` and scikit-learn's input attributes."""
        table = as_table(X)
        validate_data(self, X if hasattr(X, "columns") else _shape_of(table), skip_check_array=True)
        if isinstance(table, np.ndarray):
            self.columns_ = tuple(Column(f"x{i}") for i in range(table.shape[1]))
        else:
            self.columns_ = learn_columns(table)
        return encode_by_position(table, self.columns_)

    def _learn_instances(
        self, X: Any, y: Any, missing: str | None = None
    ) -> tuple[Instances, np.ndarray]:
        """Encode labelled training records. Also gives the classes that the codes stand for."""
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        matrix = self._learn_matrix(X)
        classes, codes = encode_labels(y, missing)
        check_consistent_length(matrix, codes)
        return Instances(matrix, codes, len(classes), levels_of(self.columns_)), classes

    def _matrix(self, X: Any) -> np.ndarray:
        """Encode new records as the training records were."""
        return encode_by_position(self._table(X), self.columns_)

    def _table(self, X: Any) -> pl.DataFrame | np.ndarray:
        """New records, checked to have the training records' columns."""
        table = as_table(X)
        named = X if hasattr(X, "columns") else _shape_of(table)
        validate_data(self, named, skip_check_array=True, reset=False)
        return table


def seed_from(random_state: Any) -> int:
    if isinstance(random_state, Integral) and int(random_state) >= 0:
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))


def encode_labels(y: Any, missing: str | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each record's position among them.

    Among text labels, a missing one becomes `missing`, or is refused if that is None.
    """
    if (plain := getattr(getattr(y, "dtype", None), "numpy_dtype", None)) is not None:
        # scikit-learn would turn pandas' nullable integers and booleans into floats.
        y = y.to_numpy(plain) if plain.kind in "biu" and not y.isna().any() else y
    if not (isinstance(y, pl.Series) and y.dtype == pl.String):
        labels = column_or_1d(y, warn=True)
        if not (labels.dtype.kind in "OU" and any(isinstance(label, str) for label in labels)):
            check_classification_targets(labels)
            return np.unique(labels, return_inverse=True)
        y = _text("y", labels)  # sorting a million Python strings takes NumPy a second
    if y.has_nulls():
        if missing is None:
            raise InputError("y holds missing labels. Drop those records first.")
        y = y.fill_null(missing)
    classes = y.unique().sort()
    codes = y.cast(pl.Enum(classes)).to_physical().to_numpy()
    return np.array(classes.to_list()), codes.astype(np.int64)


def as_table(X: Any) -> pl.DataFrame | np.ndarray:
    """A numeric array, or else a frame of numbers and text."""
    if isinstance(X, pl.LazyFrame):
        raise InputError("X is a LazyFrame. Call .collect() on it first.")
    if issparse(X):
        if prod(X.shape) > MOST_SPARSE_CELLS:
            raise InputError(
                f"A sparse X is made dense, and this one's {prod(X.shape):,} cells are past the "
                f"limit of {MOST_SPARSE_CELLS:,}. Pass fewer rows, or drop its emptiest columns."
            )
        X = X.toarray()
    if hasattr(X, "columns") and min(X.shape) > 0:
        if len(set(map(str, X.columns))) < X.shape[1]:
            raise InputError("X has two columns of one name. Rename or drop one.")
        if isinstance(X, pl.DataFrame):
            return X.select(_number_or_text(series) for series in X)
        return pl.DataFrame([_from_pandas(str(name), X.iloc[:, i]) for i, name in enumerate(X)])
    array = check_array(X, dtype=None, ensure_all_finite=False)
    if array.dtype.kind in "biuf":
        return array
    return pl.DataFrame([_numbers_if_all(_text(f"x{i}", v)) for i, v in enumerate(array.T)])


def features_of(X: Any, positions: Mapping[str, int]) -> pl.DataFrame:
    """The named features, from the columns at these positions.

    As in files, a column that mixes numbers and words gives a feature of each kind.
    """
    names, used = list(X.columns), list(dict.fromkeys(positions.values()))
    columns = dict(zip(used, as_table(X[[names[i] for i in used]]), strict=True))

    def feature(name: str, column: pl.Series) -> pl.Series:
        if name != column.name and name.endswith(WORDS):
            return words_of(column.cast(pl.String), ".")
        if name != column.name and name.endswith(NUMBERS) and column.dtype == pl.String:
            return numbers(column, ".")[0]
        return column

    return pl.DataFrame({name: feature(name, columns[i]) for name, i in positions.items()})


def rows_of(X: Any, rows: np.ndarray) -> Any:
    """The records at these positions, in the form that they came in."""
    if hasattr(X, "iloc"):
        return X.iloc[rows]
    if issparse(X):
        return X.tocsr()[rows]
    return X[rows] if hasattr(X, "shape") else [X[row] for row in rows]


def even_sample(X: Any) -> tuple[np.ndarray, Any]:
    """A bounded, even sample: its positions in `X`, and the records at them."""
    if not isinstance(X, Sized) or not _length(X):
        as_table(X)  # raises the error that fits
    rows = even_rows(_length(X), np.shape(rows_of(X, np.arange(1)))[-1])
    return rows, rows_of(X, rows)


def positions_in(X: Any, rows: Any) -> np.ndarray:
    """The user's `rows`, checked to be positions in `X`."""
    found = np.asarray(rows)
    whole = found.ndim == 1 and (found.dtype.kind in "iu" or not found.size)
    if not whole or not ((found >= 0) & (found < _length(X))).all():
        raise InputError(
            f"rows must be positions in X, from 0 to {_length(X) - 1}, as `ask` gives."
        )
    return found.astype(np.int64)


def encode_by_position(table: pl.DataFrame | np.ndarray, columns: Sequence[Column]) -> np.ndarray:
    """Encode a table whose columns are `columns`, in that order, whatever their names."""
    if isinstance(table, np.ndarray):
        if not levels_of(columns).any():
            matrix = np.require(table, np.float64, ["C", "W"])
            too_large = (
                np.fmax.reduce(matrix, None) > LARGEST or np.fmin.reduce(matrix, None) < -LARGEST
            )
            return bounded(matrix.copy()) if too_large else matrix
        table = pl.DataFrame(table, orient="row")
    named = {c.name: _as_in_training(s, c) for c, s in zip(columns, table, strict=True)}
    return encode(pl.DataFrame(named), columns)


def _as_in_training(series: pl.Series, column: Column) -> pl.Series:
    """Categories match as in files: "TCP" is "tcp", and a batch of nothing but 80 is "80"."""
    if column.categories is None:
        if series.dtype != pl.String:
            return series
        values, words = numbers(series, ".")  # one "-" or "?" makes pandas read a column as text
        return series if words.sum() > values.count() else values
    return respell(series.cast(pl.String), speller(column.name, column.categories))


def _length(X: Any) -> int:
    return X.shape[0] if issparse(X) else len(X)


def _shape_of(table: pl.DataFrame | np.ndarray) -> np.ndarray:
    """An array as wide as the table, from which scikit-learn can count the features."""
    return np.empty((1, table.shape[1]))


def _number_or_text(series: pl.Series) -> pl.Series:
    if series.dtype == pl.Duration:
        series = series.dt.total_microseconds() / 1e6
    elif series.dtype.is_temporal():
        series = series.to_physical() if series.dtype == pl.Time else series.dt.epoch("us") / 1e6
    numeric = series.dtype.is_numeric() or series.dtype in (pl.Boolean, pl.Null)
    return series.cast(pl.Float64 if numeric else pl.String)


def _from_pandas(name: str, column: Any) -> pl.Series:
    # Polars' own conversion needs pyarrow for text.
    if column.dtype.kind in "biuf":
        return pl.Series(name, column.to_numpy(dtype=np.float64, na_value=np.nan))
    if column.dtype.kind in "mM":
        return _number_or_text(pl.Series(name, column.to_numpy(f"{column.dtype.kind}8[us]")))
    codes, values = column.factorize()
    text = pl.Series(name, [*map(str, values), None], dtype=pl.String).gather(codes)
    is_text = column.dtype.name == "category" or any(isinstance(value, str) for value in values)
    return text if is_text else _numbers_if_all(text)


def _text(name: str, values: np.ndarray) -> pl.Series:
    cells = [c if type(c) is str else _MISSING.get(str(c), str(c)) for c in values.tolist()]
    return pl.Series(name, cells, dtype=pl.String)


def _numbers_if_all(text: pl.Series) -> pl.Series:
    """An array of mixed columns holds its numbers as objects or text."""
    numbers = text.replace({"True": "1", "False": "0"}).cast(pl.Float64, strict=False)
    return numbers if numbers.null_count() == text.null_count() else text
