"""Every model that a release wrote still gives the verdicts that it gave then."""

import io
import json
from collections import Counter

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tests.released.make import FLOWS, HERE, OF_FLOWS

MODELS = sorted(HERE.glob("*/*.swarmids"))


def test_each_release_left_a_model_of_each_kind():
    assert Counter(path.parent.name for path in MODELS) == {"0.1.0": 12, "0.2.0": 15}


@pytest.mark.parametrize("model", MODELS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_stored_model_gives_its_stored_verdicts(model, swarmids):
    records = FLOWS if model.stem in OF_FLOWS else model.with_name("table.csv")
    found = swarmids("detect", model, records, "--format", "csv").stdout
    stored = pl.read_csv(model.with_suffix(".verdicts.csv.gz"), infer_schema_length=None)
    assert_frame_equal(pl.read_csv(io.StringIO(found), infer_schema_length=None), stored)


def test_stored_questions_can_still_be_answered(swarmids, tmp_path):
    table, sheet = HERE / "0.2.0" / "table.csv", HERE / "0.2.0" / "questions.csv"
    model, adapted = table.with_name("tree.swarmids"), tmp_path / "adapted"
    done = swarmids("adapt", model, table, "--answers", sheet, "--out", adapted, "--json")
    learnt, labels = json.loads(done.stdout), pl.read_csv(sheet)["label"]
    assert (learnt["answers"], learnt["attacks"]) == (len(labels), (labels != "normal").sum())
