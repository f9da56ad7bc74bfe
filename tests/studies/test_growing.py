"""A study that gains seeds or methods, or is run in parts, does each run once."""

import json

import pytest

from swarmids.studies import running, tasks
from swarmids.studies.worker import Worker
from swarmids.support.errors import InputError

SMALL = (
    'data = "traffic.csv"\nprotocols = "k-fold"\nfolds = 2\nsplits = 1\nevaluations = 10\n'
    'optimizers = ["pso"]\nclassifiers = ["tree"]\nfalse_alarms = ["off"]\nseeds = 1\n'
)


@pytest.fixture
def run(study_file, tmp_path, monkeypatch):
    """Run a study in this process, and count its searches."""
    searches, select = [], tasks.select_features

    def counted(data, plan, *rest, **options):
        searches.extend([plan] * ("weights" in options))  # the warm-up gives none
        return select(data, plan, *rest, **options)

    monkeypatch.setattr(tasks, "select_features", counted)
    monkeypatch.setattr("swarmids.studies.reporting._write_blocks", lambda *given: None)

    def start(text, out="out", only=None, **options):
        searches.clear()
        done = running.run_study(study_file(text, **options), tmp_path / out, {}, None, only=only)
        return done, len(searches)

    return start


@pytest.mark.parametrize(
    ("old", "new", "searches"),
    [
        ("seeds = 1", "seeds = 2", 4),
        ("splits = 1", 'splits = "all"', 4),
        (
            '["pso"]',
            '["mine", "pso"]\noptimizer.mine = { name = "ga", settings.population = 4 }',
            1,
        ),
        ('["tree"]', '["tree", "nb"]', 0),
        ('["off"]', '["off", 0.05]', 0),
    ],
)
def test_only_what_is_added_runs_and_the_results_are_a_fresh_studys(
    run, untimed, tmp_path, old, new, searches
):
    first, _ = run(SMALL)
    grown, searched = run(SMALL.replace(old, new))
    assert (grown.resumed, searched) == (4, searches) and len(grown.results) > 4
    assert all(result in grown.results for result in first.results)  # with their times
    run(SMALL.replace(old, new), "fresh")
    assert untimed(tmp_path / "out") == untimed(tmp_path / "fresh")
    with pytest.raises(InputError, match="specification has changed"):
        run(SMALL)  # its results would lack runs that were made


@pytest.mark.parametrize(
    "more", ["optimizer.pso.settings.population = 4", "optimizer_settings.population = 4"]
)
def test_a_new_setting_for_an_old_method_is_a_change(run, more):
    run(SMALL)
    with pytest.raises(InputError, match=r"has changed.*population"):
        run(SMALL + more)


def test_a_study_can_be_run_in_parts(run):
    done, searched = run(SMALL, only={"optimizer": ["pso", "none"], "seed": ["1"]}, seeds=2)
    assert [(r.run.seed, r.run.optimizer) for r in done.results] == [(1, "pso"), (1, "none")]
    assert searched == 2 and "2 of its 8 runs" in done.summary.warnings[0]
    done, searched = run(SMALL, only={"seed": ["0"]}, seeds=2)
    assert (len(done.results), searched) == (6, 4)
    done, searched = run(SMALL, seeds=2)
    assert (len(done.results), searched) == (8, 2)
    assert "a part" not in " ".join(done.summary.warnings) and not done.warnings
    with pytest.raises(InputError, match="--only: Unknown optimizer 'psoo'"):
        run(SMALL, only={"optimizer": ["psoo"]})


def test_a_worker_lost_on_a_new_classifier_spares_the_finished_runs(run, monkeypatch, tmp_path):
    run(SMALL)
    monkeypatch.setattr(Worker, "execute", lambda self, task: {"error": "lost"})
    done, _ = run(SMALL.replace('["tree"]', '["tree", "nb"]'))
    assert {(r.run.classifier, r.failed) for r in done.results} == {("tree", False), ("nb", True)}
    last = json.loads((tmp_path / "out" / "journal.jsonl").read_text().splitlines()[-1])
    assert last["search"]["selected"]
