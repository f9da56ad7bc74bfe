"""A damaged state is refused. Anyone can seal one anew, so its checksum is not all that counts."""

import numpy as np
import polars as pl
import pytest

from swarmids.traffic.monitor.state import FILE, State
from tests.detector.test_model_file import members_of, reseal
from tests.fuzz.damage import (
    damaged,
    damaged_array,
    damaged_json,
    rounds,
    with_odd_bytes,
    with_odd_values,
)
from tests.fuzz.test_traffic import OUTPUTS, SCENE
from tests.traffic.sensors.samples import log, nfdump


@pytest.fixture(scope="module")
def stopped(accepts, tmp_path_factory):
    """A folder of `logs`, and the `state` of a run that read their first parts."""
    folder = tmp_path_factory.mktemp("stopped")
    (logs := folder / "logs").mkdir()
    unended = log(nfdump, 12).replace(".SF,", ".S.,")  # so the state holds open connections
    contents = {"zeek.log": SCENE, "netflow.csv": unended.encode()}
    for name, content in contents.items():
        (logs / name).write_bytes(content[: content.rindex(b"\n", 0, -len(content) // 5) + 1])
    assert accepts("detect", logs, "--state", folder / "state", "--leads")
    for name, content in contents.items():
        (logs / name).write_bytes(content)
    return folder


@pytest.fixture
def resumes(accepts, stopped, tmp_path):
    def run(rng):
        options = "--state", tmp_path, "--leads", "--jobs", 1, *rng.choice(OUTPUTS)
        return accepts("detect", stopped / "logs", *options)

    return run


def places(part):
    """Each holder of a value, with the value's key. Of a list, the first items stand for all."""
    for key in part if isinstance(part, dict) else range(min(len(part), 2)):
        yield part, key
        if isinstance(part[key], dict | list):
            yield from places(part[key])


def damaged_frame(frame, rng):
    if not frame.width:
        return pl.DataFrame({"other": [1]})
    name = rng.choice(frame.columns)
    other = rng.choice([pl.lit(None, frame[name].dtype), pl.lit("x"), pl.lit(-1), pl.lit(1e308)])
    return rng.choice(
        [frame.drop(name), frame.reverse(), frame[1:], *[frame.with_columns(other.alias(name))] * 3]
    )


def test_the_state_that_a_damaged_log_left_is_accepted(accepts, tmp_path):
    path = tmp_path / "zeek.log"
    for rng in rounds(3):
        for content in (with_odd_values(SCENE, rng, 0.01), SCENE):
            path.write_bytes(content)
            assert accepts("detect", path, "--state", tmp_path / "state", "--leads", "--jobs", 1)


def test_damaged_bytes_are_refused(resumes, stopped, tmp_path):
    content = (stopped / "state" / FILE).read_bytes()
    for rng in rounds(5):
        (tmp_path / FILE).write_bytes(changed := damaged(content, rng))
        assert resumes(rng) == (changed == content)


def test_a_damaged_member_under_a_new_seal(resumes, stopped, tmp_path):
    members = members_of(stopped / "state" / FILE)
    for rng in rounds(8):
        frames = [name for name in members if ".arrow" in name]
        name = rng.choice(rng.choice([frames, list(members)]))
        reseal(tmp_path / FILE, members | {name: with_odd_bytes(members[name], rng)})
        resumes(rng)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_wrong_value_under_a_new_seal(resumes, stopped, tmp_path):
    for rng in rounds(20):
        with State(stopped / "state") as state:
            parts = state.load()
        # Most values are the analyzers' tables, which are all alike, so other parts get turns too.
        pipeline = parts["pipeline"]
        part = rng.choice([parts, parts["reader"], pipeline["site"], pipeline["ledger"]])
        holder, key = rng.choice(list(places(part)))
        damages = {np.ndarray: damaged_array, pl.DataFrame: damaged_frame}
        holder[key] = damages.get(type(holder[key]), damaged_json)(holder[key], rng)
        with State(tmp_path) as state:
            state.save(parts)
        resumes(rng)
