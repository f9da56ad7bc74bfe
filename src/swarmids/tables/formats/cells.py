"""What a cell says, however it is spelt."""

import re
import unicodedata
from collections.abc import Callable, Iterable

import polars as pl

MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null", "<na>", "\\n"})
# As categories these are values: UNSW-NB15 has the service "-".
PLACEHOLDERS = MISSING | {"-", "--", "---", "none", "(empty)"}

_SCALES = {"%": 0.01, " k": 1e3, " m": 1e6, " g": 1e9}  # nfdump writes 2.1 M
_GROUPED_BY_COMMAS = r"^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$"
# Three groups need a decimal comma, or 192.168.100.200 would be a number.
_GROUPED_BY_POINTS = r"^[-+]?[1-9]\d{0,2}((\.\d{3}){1,2}|(\.\d{3})+,\d*)$"
_GROUPED_BY_SPACES = r"^[-+]?\d{1,3}([ ']\d{3})+([.,]\d*)?$"
_AMBIGUOUS = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_WHOLE_WITH_POINT = re.compile(r"^(-?\d+)[.,]0+(?:e\+00)?$")  # np.savetxt writes 1.0e+00


def fold(text: str) -> str:
    """The form that all spellings of a value share."""
    plain = " ".join(unicodedata.normalize("NFKC", text).replace("\0", "").casefold().split())
    return _WHOLE_WITH_POINT.sub(r"\1", plain)


def tidy(text: str) -> str:
    """A value as it is shown: in its own letter case, without padding."""
    plain = " ".join(unicodedata.normalize("NFC", text).replace("\0", "").split())
    return _WHOLE_WITH_POINT.sub(r"\1", plain)


def commonest_first(values: pl.Series) -> list[str]:
    counts = values.drop_nulls().alias("value").value_counts()
    return counts.sort("count", "value", descending=True)["value"].to_list()


def first_spellings(values: Iterable[str], key: Callable[[str], str]) -> dict[str, str]:
    """For each key, the first of the values that has it."""
    return {key(value): value for value in reversed(list(values))}


def respell(values: pl.Series, spelling: Callable[[str], str | None]) -> pl.Series:
    """The values in another spelling, which is asked for once for each distinct value."""
    changes = {old: new for old in values.unique().drop_nulls() if (new := spelling(old)) != old}
    return values.replace(changes) if changes else values


def decimal_mark(cells: pl.DataFrame) -> str | None:
    """The mark that most numbers show, leaving aside those like 1,234 that read either way."""
    text = pl.concat(cells.get_columns()).str.strip_chars()
    text = text.filter(~text.str.contains(_AMBIGUOUS))
    commas = text.str.contains(r"^[-+]?(\d+|\d{1,3}([.\s']\d{3})+),\d+([eE][-+]?\d+)?$").sum()
    points = text.str.contains(r"^[-+]?(\d*|\d{1,3}([,\s']\d{3})+)\.\d+([eE][-+]?\d+)?$").sum()
    return None if commas == points else "," if commas > points else "."


def ambiguous(text: pl.Series) -> pl.Series:
    """Marks cells like 1,234, which cannot be read without knowing the decimal mark."""
    return text.str.strip_chars().str.contains(_AMBIGUOUS)


def numbers(text: pl.Series, decimal: str | None) -> tuple[pl.Series, pl.Series]:
    """The cells as numbers, and a mark on the stray words: those neither numbers nor missing."""
    plain = text
    if decimal == ",":  # a point may group thousands: fail the cast, and leave it to `_number`
        plain = text.str.replace(".", "?", literal=True).str.replace(",", ".", literal=True)
    values = plain.cast(pl.Float64, strict=False)
    unread = values.is_null() & text.is_not_null()
    if unread.any():
        rest = text.filter(unread).unique()
        read = rest.to_frame("cell").select(_clean()).select(_number(decimal), _is_word())
        values = values.fill_null(text.replace_strict(rest, read["number"], default=None))
        unread &= values.is_null() & text.is_in(rest.filter(read["word"]).implode())
    return values.fill_nan(None), unread


def _clean() -> pl.Expr:
    cell = pl.col("cell").str.normalize("NFKC").str.to_lowercase()
    return cell.str.strip_chars().str.replace("\N{MINUS SIGN}", "-", literal=True)


def _is_word() -> pl.Expr:
    return (~pl.col("cell").is_in(list(PLACEHOLDERS))).alias("word")


def _number(decimal: str | None) -> pl.Expr:
    cell = pl.col("cell")
    suffix = f"({'|'.join(_SCALES)})$"
    scale = cell.str.extract(suffix).replace_strict(_SCALES, default=1.0)
    digits = cell.str.replace(suffix, "").str.strip_chars()
    digits = digits.str.replace(r"^\(([\d., ]+)\)$|^([\d., ]+)-$", "-${1}${2}")
    grouped = _GROUPED_BY_POINTS if decimal == "," else _GROUPED_BY_COMMAS
    digits = (
        pl.when(digits.str.contains(grouped))
        .then(digits.str.replace_all("." if decimal == "," else ",", "", literal=True))
        .when(digits.str.contains(_GROUPED_BY_SPACES))
        .then(digits.str.replace_all("[ ']", ""))
        .otherwise(digits)
    )
    return pl.coalesce(
        digits.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False) * scale,
        cell.str.extract("^0x([0-9a-f]+)$").str.to_integer(base=16, strict=False),
        cell.replace_strict({"true": 1.0, "false": 0.0}, default=None),
    ).alias("number")
