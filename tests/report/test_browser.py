"""The pages as a real browser reads them, made from a table whose names are markup."""

import csv

import numpy as np
import polars as pl
import pytest

from swarmids.studies.running import run_study
from swarmids.studies.study_file import read_study
from tests.report.browser import opened

COLUMNS = ["<script>", "a_b%", "=1+1"]
CLASS = '<img src="x">$a^$'


@pytest.fixture(scope="module")
def folder(tmp_path_factory, swarmids):
    folder = tmp_path_factory.mktemp("pages")
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 4)).round(3)
    label = np.select([X[:, 0] > 0.8, X[:, 1] + X[:, 2] > 1], [CLASS, "scan"], "normal")
    table = pl.DataFrame(X, schema=[*COLUMNS, "noise"]).with_columns(label=label)
    table.select(*reversed(table.columns[:3]), "noise", "label").write_csv(folder / "table.csv")
    (folder / "study.toml").write_text(
        'title = "</title><script>"\ndata = "t"\nclassifiers = "tree"\nevaluations = 15\n'
        'seeds = 2\n[dataset.t]\nsource = "table.csv"\ntarget = "attack"'
    )
    run_study(read_study(str(folder / "study.toml")), folder, {}, 1)
    train = "train table.csv --target attack --evaluations 15 --out model --report model.html"
    swarmids(*train.split(), cwd=folder)
    return folder


@pytest.mark.parametrize("page", ["report.html", "model.html"])
def test_a_page_opens_offline_and_its_names_stay_text(folder, page, tmp_path):
    document = opened(folder / page, tmp_path)
    assert not {"script", "img", "link"} & set(document.tags)
    assert all(link.startswith("#") for link in document.links)
    assert document.tags.count("svg") >= 6
    assert set(COLUMNS) <= set(document.texts["text"])  # in a chart
    assert CLASS in document.texts["td"]
    titles = {title.removesuffix(": hold-out") for title in document.texts["h3"]}
    assert {"Convergence", "Error against number of features"} <= titles


def test_a_name_that_is_a_formula_stays_text_in_the_results(folder):
    with (folder / "results.csv").open(encoding="utf-8", newline="") as file:
        selected = {row["optimizer"]: row["selected"] for row in csv.DictReader(file)}
    assert selected["none"] == "'=1+1 | a_b% | <script> | noise"


def test_the_report_may_replace_neither_the_model_nor_the_data(folder, swarmids):
    for name in ("model", "table.csv"):
        before = (folder / name).read_bytes()
        swarmids("train", "table.csv", "--out", "model", "--report", name, status=2, cwd=folder)
        assert (folder / name).read_bytes() == before
