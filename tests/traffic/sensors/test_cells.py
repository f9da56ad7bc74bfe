"""The quick ways of reading cells, against slow and obvious ones."""

from datetime import datetime, timedelta, timezone

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from swarmids.traffic.sensors.cells import epoch_seconds
from swarmids.traffic.sensors.lines import without_padding

LOCAL = timezone(timedelta(hours=9))
DATES = st.builds(
    "{:%Y-%m-%dT%H:%M:%S}{}{}".format,
    st.datetimes(datetime(1971, 1, 1), datetime(2100, 1, 1)),
    st.sampled_from(["", ".5", ".125", ".123456", ".123456000"]),
    st.sampled_from(["", "Z", "+0200", "+0100", "-03:30", "+05:45", "-00:30", "+02"]),
)


@settings(derandomize=True, deadline=None)
@given(st.lists(DATES, min_size=1, max_size=8))
def test_dates_of_mixed_widths_and_zones_are_those_of_datetime(texts):
    dates = map(datetime.fromisoformat, texts)
    expected = [each.replace(tzinfo=each.tzinfo or LOCAL).timestamp() for each in dates]
    found = epoch_seconds(pl.Series(texts), LOCAL).to_list()
    assert found == pytest.approx(expected, rel=0, abs=1e-6)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(st.text("a \r", max_size=5), min_size=1, max_size=4), max_size=4))
def test_padding_is_stripped_from_each_cell(rows):
    def text(clean):
        return "".join(",".join(map(clean, row)) + "\n" for row in rows).encode()

    assert without_padding(text(str), ",") == text(str.strip)
