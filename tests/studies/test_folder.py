import pytest

from swarmids.studies.running import run_study
from swarmids.support.errors import InputError

SMALL = 'optimizers = "none"\nclassifiers = "tree"\nevaluations = 5\n'


def test_results_that_are_not_a_studys_are_never_overwritten(study_file, tmp_path):
    file = study_file(f'data = "traffic.csv"\n{SMALL}')
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(InputError, match="not from a study"):
        run_study(file, tmp_path, {}, 1)
    with pytest.raises(InputError, match="is a file"):
        run_study(file, tmp_path / "results.csv", {}, 1)


@pytest.mark.parametrize(
    "output", ["results.csv", "journal.jsonl", ".swarmids.lock", "tables/a.md"]
)
@pytest.mark.parametrize("read", ["traffic.csv", "study.toml"])
def test_no_file_of_the_folder_may_be_an_input(output, read, study_file, tmp_path):
    file = study_file(f'data = "traffic.csv"\n{SMALL}')
    (tmp_path / "out" / "tables").mkdir(parents=True)
    (tmp_path / "out" / output).hardlink_to(tmp_path / read)
    with pytest.raises(InputError, match="also an input"):
        run_study(file, tmp_path / "out", {}, 1)


def test_a_study_may_be_kept_in_the_folder_that_it_reads(study_file, tmp_path):
    file = study_file(f'data = "all"\n{SMALL}[dataset.all]\nsource = "."')
    first = run_study(file, tmp_path / "out", {}, 1)
    assert run_study(file, tmp_path / "out", {}, 1).resumed == len(first.results)
