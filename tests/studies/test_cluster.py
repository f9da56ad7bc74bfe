"""Against real `dask scheduler` and `dask worker` processes, on loopback."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pytest

from swarmids.support.errors import InputError

distributed = pytest.importorskip("distributed")
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


def wait_until(ready):
    deadline = time.monotonic() + 600
    while not ready():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A client, and a function that starts a worker. They run in a folder that has no data."""
    folder = tmp_path_factory.mktemp("cluster")
    shutil.copy(Path(__file__).with_name("gate.py"), folder)
    record = folder / "scheduler.json"
    environment = os.environ | {
        "SWARMIDS_DATA": str(folder),
        "DASK_TEMPORARY_DIRECTORY": str(folder),
    }
    with ExitStack() as stack:

        def start(*arguments, **variables):
            command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
            process = subprocess.Popen(
                command, cwd=folder, env=environment | variables, stderr=subprocess.DEVNULL
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0", "--scheduler-file", record)
        wait_until(lambda: record.exists() and record.read_text().endswith("}"))
        address = json.loads(record.read_text())["address"]
        with distributed.Client(address, timeout=120, set_as_default=False) as client:
            yield client, partial(start, "worker", address, "--no-nanny", "--nthreads")


def test_results_equal_the_local_ones_though_a_worker_is_killed(
    cluster, unbroken, held, untimed, tmp_path
):
    client, start_worker = cluster
    gate = tmp_path / "gate"
    first = start_worker("1", GATE=str(gate))
    with held(gate, tmp_path / "out", "--scheduler", client.scheduler.address) as study:
        assert any(client.processing().values())
        first.kill()
        start_worker("2")  # it joins late, and must be given the data
        errors = study.communicate(timeout=600)[1]
        assert study.returncode == 0, errors
    assert untimed(tmp_path / "out") == untimed(unbroken / "out")
    plugins = client.run(lambda dask_worker: list(dask_worker.plugins))
    assert plugins and not any(
        name.startswith("swarmids") for names in plugins.values() for name in names
    )


def test_an_address_that_is_no_schedulers_is_a_clear_error():
    from swarmids.studies.cluster import connected

    with pytest.raises(InputError, match="No Dask scheduler"), connected("carrier://127.0.0.1"):
        pass
