"""No command writes over a file that it reads."""

import os
import shutil

import pytest

from tests.estimators.test_detector import traffic

QUICK = ["--label", "kind", "--classifier", "tree", "--evaluations", 5, "--jobs", 1]


@pytest.fixture(scope="module")
def made(tmp_path_factory, swarmids):
    folder = tmp_path_factory.mktemp("outputs")
    for name, seed in [("in/a.csv", 0), ("in/b.csv", 1), ("sets/nsl-kdd/KDDTest+.txt", 2)]:
        X, y = traffic(seed)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        X.with_columns(kind=y).write_csv(folder / name)
    (folder / "allow.toml").write_text("# none yet\n")
    (folder / "in" / "conn.log").touch()
    swarmids("train", "in/a.csv", *QUICK, "--out", "m", cwd=folder)
    return folder


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        "train in --out in/a.csv",
        "train in --out new --report in/b.csv",
        "train in --out new --checkpoint in/b.csv",
        "train in/a.csv --test in --out in/b.csv",
        "train in --out new --checkpoint new",
        "train in --out new --report ./new",
        "train nsl-kdd --out sets/nsl-kdd/KDDTest+.txt",
        "select in --checkpoint in/a.csv",
        "detect m in --out in/b.csv",
        "detect m in --out m",
        "detect m - --out in/a.csv",
        "detect m NSL_KDD --out sets/nsl-kdd/KDDTest+.txt",
        "detect m in --allow allow.toml --out allow.toml",
        "calibrate m in --out m",
        "calibrate m in --out in/a.csv",
        "demo --out in",
    ],
)
def test_an_output_that_would_destroy_a_file_is_refused(command, made, swarmids):
    before, environment = contents(made), os.environ | {"SWARMIDS_DATA": str(made / "sets")}
    with (made / "in" / "a.csv").open() as stdin:
        done = swarmids(*command.split(), status=2, cwd=made, env=environment, stdin=stdin)
    assert "would be lost" in done.stderr or "the same file" in done.stderr
    assert contents(made) == before


def test_outputs_in_an_input_folder_are_replaced_and_not_read(made, swarmids, tmp_path):
    shutil.copytree(made / "in", tmp_path / "in", ignore=shutil.ignore_patterns("*.log"))
    outputs = ["--out", "in/model", "--report", "in/page", "--checkpoint", "in/search"]
    verdicts = []
    for _ in range(2):
        swarmids("train", "in", *QUICK, *outputs, cwd=tmp_path)
        swarmids("detect", "in/model", "in", "--out", "in/verdicts.csv", cwd=tmp_path)
        verdicts.append((tmp_path / "in" / "verdicts.csv").read_text())
    assert verdicts[0] == verdicts[1]
    assert verdicts[0].count("\n") == 1 + 2 * len(traffic(0)[1])


def test_no_output_replaces_the_state(swarmids, tmp_path):
    (state := tmp_path / "state.swarmids").write_text("kept")
    done = swarmids("detect", "conn.log", "--state", tmp_path, "--metrics", state, status=2)
    assert "would be lost" in done.stderr and state.read_text() == "kept"
