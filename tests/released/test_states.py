"""A state of every format opens, and the run goes on where it stopped."""

import gzip
import json
from pathlib import Path

HERE = Path(__file__).parent


def test_a_state_of_format_1_reads_only_the_rest_of_its_simulated_log(swarmids, tmp_path):
    # The state was written after the log's first 3,293 flows, in which it found nine incidents.
    log, state = tmp_path / "conn.log", tmp_path / "state"
    state.mkdir()
    for stored, path in (
        ("0.1.0/conn.log.gz", log),
        ("states/format-1.gz", state / "state.swarmids"),
    ):
        path.write_bytes(gzip.decompress((HERE / stored).read_bytes()))
    done = swarmids("detect", log, "--state", state, "--format", "eve")
    assert "3,207 flows" in done.stderr
    assert "10 incidents still open" in done.stderr
    assert [json.loads(line)["incident"]["class"] for line in done.stdout.splitlines()] == [
        "beacon"
    ]
