"""Clocks and counters among columns of numbers, in order or shuffled.

Attacks are staged one after another, so whatever tells a record's place tells its class.
"""

import re

import numpy as np
import polars as pl

from swarmids.tables.layouts.layout import ROW_NUMBER, TIMESTAMP

ENOUGH_RECORDS = 20  # in fewer, any feature may look like a counter or a label by chance
_MOST = 0.9
_FIRST_VALUES = 2000
_EPOCH_SECONDS = (946_684_800, 2_208_988_800)  # the years 2000 to 2040
_SPREADSHEET_DAYS = (36_526, 51_136)  # the same years
_DATE_DIGITS = (20_000_101, 20_400_101)

# Names, as their words joined. `time_ms` and `frame_time` may be clocks; `response_time` is none.
_TIME = "time|clock|seen|start|end|elapsed|offset|tick|arrival|zeit|tiempo|tempo|temps|ts"
_TIME += "|switched"  # NetFlow's FIRST_SWITCHED
_BESIDE_TIME = (
    "t|first|last|rel|relative|abs|absolute|since|of|in|at|sim|simulation|wall|sys|up|utc|local|stamp"
    "|packet|pkt|frame|flow|capture|record|event|log|s|sec|secs|seconds|ms|us|ns|min"
)
_CLOCK = re.compile(rf"({_BESIDE_TIME})*({_TIME})({_TIME}|{_BESIDE_TIME})*")
_CALENDAR = re.compile(
    rf"t|({_TIME}|{_BESIDE_TIME})*(year|month|week|(week)?day|hour|minute)(of)?(day|week|year)?"
)
_TIME_WORDS = {"t", "time", "clock", "seen", "start", "elapsed", "offset"}
_SCALED = {"scaled", "norm", "normalized", "normalised", "standardized"}
_COUNTER = re.compile(
    r"(.* |pkt|packet|frame|flow|row|rec|seq)?"
    r"(seq|sequence|no|nr|num|number|index|idx|id|serial|counter|order|position)"
)


def clock_or_counter(
    values: np.ndarray, words: list[str], is_attack: np.ndarray, records: int
) -> str | None:
    """The reason to leave these numbers out. They may be a sample, in order, of `records`."""
    if _are_times(values, words):
        return TIMESTAMP
    if len(values) < ENOUGH_RECORDS:
        return None
    if len(words) > 1 and words[-1] in _SCALED:
        words = words[:-1]
    name = "".join(words)
    if _TIME_WORDS.intersection(words) and _rises(values):
        return TIMESTAMP
    if _CLOCK.fullmatch(name) and _varies(values):
        # "time" may name a duration. Those crowd near zero, and do not sort the classes into runs.
        low, middle, high = np.quantile(values, [0, 0.5, 1])
        if middle - low > (high - low) / 4 or _orders_classes(values, is_attack):
            return TIMESTAMP
    if _CALENDAR.fullmatch(name) and _orders_classes(values, is_attack):
        return TIMESTAMP
    start = values[:_FIRST_VALUES]
    whole = not (start % 1).any()
    if _COUNTER.fullmatch(" ".join(words)) and (
        _rises(values)
        or ((whole or _in_even_steps(values)) and _distinct(values) > len(values) / 2)
    ):
        return ROW_NUMBER
    if whole and _varies(values) and _is_counter(values, records):
        return ROW_NUMBER
    if len(values) >= 5 * ENOUGH_RECORDS and _distinct(start) > len(start) / 2 and _rises(values):
        return ROW_NUMBER if whole else TIMESTAMP
    return None


def in_step(column: pl.Series, clock: pl.Series) -> bool:
    """Whether a column rises as a known clock or counter does."""
    pairs = pl.DataFrame({"clock": clock, "other": column}).head(_FIRST_VALUES).drop_nulls()
    values = pairs.unique("clock", maintain_order=True).sort("clock")["other"].to_numpy()
    return _varies(values) and _rises(values)


def _distinct(values: np.ndarray) -> int:
    return pl.Series(values).n_unique()


def _varies(values: np.ndarray) -> bool:
    return _distinct(values[:: max(1, len(values) // _FIRST_VALUES)]) >= ENOUGH_RECORDS


def _in_even_steps(values: np.ndarray) -> bool:
    """Whether most distinct values are one step apart, as those of a scaled counter are."""
    steps = np.diff(np.unique(values))
    return len(steps) > 0 and np.mean(steps < 1.5 * steps.min()) > 0.5


def _are_times(values: np.ndarray, words: list[str]) -> bool:
    """Points in time are large and lie close together, as no count of bytes does."""
    times = values[values > 0]  # 0 or -1 stands for an event that never came
    if len(times) < min(len(values), ENOUGH_RECORDS) or times.max() >= 1.2 * times.min():
        return False
    low, high = times.min(), times.max()
    spans = [np.multiply(_EPOCH_SECONDS, unit) for unit in (1, 1e3, 1e6, 1e9)]
    spans += [np.multiply(_DATE_DIGITS, unit) for unit in (1, 1e6)]
    if words[-1] == "time":
        spans.append(np.array(_SPREADSHEET_DAYS))
    return any(first <= low < high <= last for first, last in spans)


def _rises(values: np.ndarray) -> bool:
    """Whether the values nearly always rise. They may fall where another file begins."""
    steps = np.diff(values)
    rises, falls = int(np.sum(steps > 0)), int(np.sum(steps < 0))
    return rises > ENOUGH_RECORDS * max(0.5, falls)


def _orders_classes(values: np.ndarray, is_attack: np.ndarray) -> bool:
    """Whether, sorted by these values, the class changes less than half as often as by chance."""
    ties = np.random.default_rng(0).random(len(values))  # the file's own order must not count
    classes = is_attack[np.lexsort((ties, values))]
    share = classes.mean()
    return bool(np.mean(classes[1:] != classes[:-1]) < share * (1 - share))


def _is_counter(values: np.ndarray, records: int) -> bool:
    """Whole numbers that count up or down by one, or that did before a shuffle or a draw."""
    span, start = float(np.ptp(values)), values[:_FIRST_VALUES]
    # By the birthday problem, measurements in this span would have so many equal pairs or more.
    pairs = len(values) ** 2 / (2 * span)
    dense = span < 1.1 * records or pairs > 15
    if dense and _distinct(start) == len(start) and _distinct(values) == len(values):
        return True
    longest = 1 if records == len(values) else 5 * records / len(values)  # a sample skips some
    steps = np.diff(values)
    return any(((way > 0) & (way <= longest)).mean() > _MOST for way in (steps, -steps))
