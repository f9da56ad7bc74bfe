"""Every study folder that a release wrote still opens, and can be finished."""

import csv
import json
import os
import shutil
from pathlib import Path

import pytest

from swarmids.studies.running import run_study
from swarmids.studies.study_file import read_study
from swarmids.support.errors import InputError

FIRST = Path(__file__).with_name("0.1.0")
STORED = sorted(path.parent for path in Path(__file__).parent.glob("*/*/journal.jsonl"))


def rows_of(folder):
    with (folder / "results.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def as_stored(row, stored):
    return {column: row[column] for column in stored}


@pytest.fixture
def copy(tmp_path):
    """The first release's files. As after a checkout, the data is no older than the journal."""
    shutil.copytree(FIRST, tmp_path, dirs_exist_ok=True)
    for path in tmp_path.rglob("*"):
        os.utime(path, (1e9, 1e9))
    return tmp_path


def edit_journal(folder, change):
    path = folder / "study" / "journal.jsonl"
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    path.write_text("".join(json.dumps(line) + "\n" for line in change(*lines)))


def resume(folder):
    return run_study(read_study(str(folder / "study.toml")), folder / "study", {}, 1)


def test_each_release_left_a_study():
    assert {path.parent.name for path in STORED} == {"0.1.0", "0.2.0"}


@pytest.mark.parametrize("stored", STORED, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_a_stored_study_gives_its_figures_and_repeats_no_run(stored, swarmids, tmp_path):
    # Without their times, as when the files are downloaded again.
    shutil.copytree(stored.parent, tmp_path, dirs_exist_ok=True, copy_function=shutil.copyfile)
    out, before = tmp_path / stored.name, rows_of(stored)
    os.utime(out / "journal.jsonl", (1e9, 1e9))
    done = swarmids("study", out.with_suffix(".toml"), "--out", out, "--json")
    assert json.loads(done.stdout)["resumed"] == len(before)
    assert (out / "journal.jsonl").read_bytes() == (stored / "journal.jsonl").read_bytes()
    assert [as_stored(row, before[0]) for row in rows_of(out)] == before
    assert {row["swarmids"] for row in rows_of(out)} == {stored.parent.name}
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "Critical difference" in page and f"by swarmids {stored.parent.name}" in page


def test_a_later_version_finishes_it_and_pairs_only_runs_on_one_split(copy, monkeypatch):
    # All four runs of seed 0 were done, and one of seed 1.
    edit_journal(copy, lambda header, *tasks: [header, *tasks[:5]])
    monkeypatch.setattr("swarmids.studies.provenance.version", lambda name: "9.0")
    for resumed in (5, 8):
        done = resume(copy)
        assert done.resumed == resumed
        rows, before = rows_of(copy / "study"), rows_of(FIRST / "study")
        assert [as_stored(row, before[0]) for row in rows[:5]] == before[:5]
        assert [row["swarmids"] for row in rows] == ["0.1.0"] * 5 + ["9.0"] * 3
        assert len({row["split_digest"] for row in rows[5:]} - {""}) == 1
        (ranking,) = done.summary.blocks
        assert "in 1 block" in ranking.note
        of_seed_0 = {row["optimizer"]: f"{float(row['accuracy']):.2%}" for row in rows[:4]}
        assert {row[0]: row[2] for row in ranking.rows} == of_seed_0
        said = " ".join(done.summary.warnings)
        assert "3 by swarmids 9.0" in said and "4 runs are shown apart" in said
    (old,) = (copy / "study").glob("tables/*apart-by-swarmids-0-1-0-earlier-splits-hold-out.md")
    assert "| pso |" in old.read_text() and "| none |" not in old.read_text()


def test_whole_blocks_of_two_versions_are_both_compared(copy):
    edit_journal(copy, lambda header, *tasks: [header, *tasks[:4]])
    done = resume(copy)
    assert "in 2 blocks" in done.summary.blocks[0].note
    assert "shown apart" not in " ".join(done.summary.warnings)


@pytest.mark.parametrize("kept", [8, 4])
def test_a_file_that_is_read_differently_is_told_from_one_that_changed(copy, kept):
    edit_journal(copy, lambda head, *tasks: [head | {"data": {"table.csv": "0"}}, *tasks[:kept]])
    done = resume(copy)
    assert done.resumed == kept and "not read as they were" in " ".join(done.summary.warnings)
    table = copy / "table.csv"
    table.write_text("".join(table.read_text().splitlines(keepends=True)[:-1]))
    later = (copy / "study" / "journal.jsonl").stat().st_mtime + 60
    os.utime(table, (later, later))
    with pytest.raises(InputError, match="data has changed"):
        resume(copy)


def test_a_left_out_attack_keeps_its_name_when_the_types_are_counted_anew(copy):
    path = copy / "study.toml"
    path.write_text(path.read_text() + 'protocols = "leave-one-attack-out"\n')
    shutil.rmtree(copy / "study")
    resume(copy)
    before = {row["fit_seconds"]: row["split"] for row in rows_of(copy / "study")}

    def as_first_release_with_the_types_swapped(header, *tasks):
        yield header | {"data": {"table.csv": "0"}}
        keys = {name: [t["task"] for t in tasks if t["split"] == name] for name in before.values()}
        one, other = keys.values()
        swapped = dict(zip(one + other, other + one, strict=True))
        for task in tasks:
            del task["search"]["split_digest"]
            yield {"task": swapped[task["task"]], "search": task["search"], "fits": task["fits"]}

    edit_journal(copy, as_first_release_with_the_types_swapped)
    resume(copy)
    assert {row["fit_seconds"]: row["split"] for row in rows_of(copy / "study")} == before
    (copy / "study" / "results.csv").unlink()
    assert all(result.run.split.startswith("perhaps ") for result in resume(copy).results)


def test_figures_that_rest_on_a_column_now_left_out_are_said_to(copy):
    done = run_study(read_study(str(copy / "leaky.toml")), copy / "leaky", {}, 1)
    assert "now left out, so do not trust their figures: attack_cat" in done.summary.warnings[-1]


def test_a_new_measure_is_worked_out_from_the_journal_or_shown_as_missing(copy):
    resume(copy)
    for row in rows_of(copy / "study"):
        both = (float(row["detection_rate"]) + float(row["specificity"])) / 2
        assert float(row["balanced_accuracy"]) == pytest.approx(both)
        assert row["macro_f1"] and row["average_precision"] == ""
    record = json.loads((copy / "study" / "record.json").read_text())
    assert record["environments"] == [{"environment": None, "runs": 8}]
    assert "not recorded" in (copy / "study" / "report.html").read_text(encoding="utf-8")


def test_a_stored_study_gains_a_seed(copy):
    done = run_study(read_study(str(copy / "study.toml"), seeds=3), copy / "study", {}, None)
    assert (done.resumed, len(done.results)) == (8, 12)
    assert "in 3 blocks" in done.summary.blocks[0].note


def test_a_copy_opens_although_no_run_used_the_column_that_is_now_left_out(copy):
    table = copy / "table.csv"
    header, *lines = table.read_text().splitlines()
    lines = [f"pkt_no,{header}\n", *(f"{number},{line}\n" for number, line in enumerate(lines))]
    table.write_text("".join(lines))  # and so it is far newer than the journal
    edit_journal(copy, lambda head, *tasks: [head | {"data": {"table.csv": "0"}}, *tasks])
    os.utime(copy / "study" / "journal.jsonl", (1e9, 1e9))
    assert resume(copy).resumed == 8
    table.write_text("".join(lines[:-1]))
    with pytest.raises(InputError, match="data has changed"):
        resume(copy)
