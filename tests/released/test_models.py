"""Every model that a release wrote still gives the verdicts that it gave then."""

import io
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

MODELS = sorted(Path(__file__).parent.glob("*/*.swarmids"))
OF_FLOWS = ("baseline", "flows")


def test_the_first_release_left_a_model_of_each_kind():
    assert sum(path.parent.name == "0.1.0" for path in MODELS) == 12


@pytest.mark.parametrize("model", MODELS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_stored_model_gives_its_stored_verdicts(model, swarmids):
    records = model.with_name("conn.log.gz" if model.stem in OF_FLOWS else "table.csv")
    found = swarmids("detect", model, records, "--format", "csv").stdout
    stored = pl.read_csv(model.with_suffix(".verdicts.csv.gz"), infer_schema_length=None)
    assert_frame_equal(pl.read_csv(io.StringIO(found), infer_schema_length=None), stored)
