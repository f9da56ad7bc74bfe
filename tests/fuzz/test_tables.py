"""A damaged table, or file of answers, is read or else refused with a message."""

import io
import zipfile
from contextlib import suppress

import polars as pl
import pytest

from swarmids import InputError, load_dataset
from swarmids.tables.inspection import inspect_dataset
from tests.fuzz.damage import damaged, rounds, with_odd_bytes, with_odd_values
from tests.tables.samples import FRAME, detected, saved
from tests.tables.test_forms import FORMS, zipped

TEXTS = (
    *("clean", "all quoted", "decimal commas and thousands points", "aligned with spaces"),
    *("titles", "utf-16", "arff", "json lines"),
)
PACKED = ("workbook", "parquet", "zip of two", "tar of two", "gzip", "bzip2", "xz", "zstd")


def read_or_refuse(path):
    with suppress(InputError):
        summary = inspect_dataset(load_dataset(path))
        assert sum(summary["classes"].values()) == summary["rows"] > 0
    with suppress(InputError):
        assert detected(path).width == 4


def with_a_damaged_member(workbook, rng):
    """The zip's checksums are right, so the damage reaches the parser of its XML."""
    with (
        zipfile.ZipFile(io.BytesIO(workbook)) as old,
        zipfile.ZipFile(out := io.BytesIO(), "w") as new,
    ):
        chosen = rng.choice(
            [name for name in old.namelist() if name.startswith("xl/") and "theme" not in name]
        )
        for name in old.namelist():
            content = old.read(name)
            if name == chosen:
                content = rng.choice([damaged(content, rng), with_odd_values(content, rng, 0.003)])
            new.writestr(name, content)
    return out.getvalue()


@pytest.mark.parametrize("form", [*TEXTS, *PACKED])
def test_a_table(tmp_path, form):
    content = FORMS[form].encode() if isinstance(FORMS[form], str) else FORMS[form]
    for rng in rounds(12, form):
        other = (
            with_odd_values(content, rng, 0.03) if form in TEXTS else with_odd_bytes(content, rng)
        )
        read_or_refuse(saved(tmp_path, rng.choice([damaged(content, rng), other])))


def test_the_inside_of_a_workbook(tmp_path):
    for rng in rounds(12):
        read_or_refuse(saved(tmp_path, with_a_damaged_member(FORMS["workbook"], rng)))


@pytest.fixture(scope="module")
def model(accepts, tmp_path_factory):
    """Beside it lie its records, and its questions about them with the right answers."""
    folder = tmp_path_factory.mktemp("fuzz")
    model, table, answers = (folder / name for name in ("model", "table.csv", "answers.csv"))
    FRAME.write_csv(table)
    assert accepts("train", table, "--optimizer", "none", "--classifier", "tree", "--out", model)
    assert accepts("ask", model, table, "--count", 12, "--out", answers)
    questions = pl.read_csv(answers)
    questions.with_columns(label=FRAME["label"][questions["row"] - 1]).write_csv(answers)
    return model


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_odd_values_in_every_command(accepts, model, tmp_path):
    for rng in rounds(5):
        table = saved(
            tmp_path, with_odd_values(FORMS["clean"].encode(), rng, rng.choice([0.01, 0.1]))
        )
        accepts("train", table, "--evaluations", 5, "--jobs", 1, "--out", tmp_path / "model")
        accepts("evaluate", model, table)
        accepts(
            "detect", model, table, "--explain", *rng.choice([[], ["--json"], ["--format", "csv"]])
        )
        accepts("ask", model, table, "--out", tmp_path / "questions.csv")


def test_answers(accepts, model, tmp_path):
    content, table = model.with_name("answers.csv").read_bytes(), model.with_name("table.csv")

    def learns(answers):
        path = saved(tmp_path, answers)
        return accepts("adapt", model, table, "--answers", path, "--out", tmp_path / "adapted")

    assert learns(content)
    for rng in rounds(20):
        learns(rng.choice([damaged(content, rng), with_odd_values(content, rng, 0.02)]))
        accepts("ask", model, table, "--out", tmp_path / "table")  # it looks for answers there


def test_a_member_that_begins_with_zeros_is_refused(accepts, tmp_path):
    path = saved(tmp_path, zipped({"a.csv": bytes(9) + FORMS["parquet"]}))
    assert not accepts("inspect", path)
