"""Tasks on a Dask cluster. Its workers need swarmids, and share no disk with the client."""

import hashlib
import logging
import socket
from collections.abc import Generator, Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from swarmids.studies.custom_code import check_code
from swarmids.studies.datasets import DataKey
from swarmids.studies.tasks import Outcome, StudyTask, failure
from swarmids.studies.worker import Worker
from swarmids.support.errors import InputError, missing_extra
from swarmids.tables.records import Dataset

try:
    from distributed import Client, WorkerPlugin, as_completed, get_worker
except ImportError:
    raise missing_extra("cluster", "--scheduler") from None

log = logging.getLogger(__name__)

CONNECT_TIMEOUT = 10  # seconds, for the scheduler to answer
LIBRARIES = ("numpy", "numba", "scipy", "scikit-learn", "polars")  # which results depend on


class _StudyData(WorkerPlugin):
    """The scheduler hands a plugin to each worker once, also to one that joins later."""

    def __init__(self, data: dict[DataKey, Dataset]) -> None:
        self.data, self.version = data, version("swarmids")

    def setup(self, worker: Any) -> None:
        self.worker = Worker(self.data)


@contextmanager
def connected(address: str) -> Iterator[Client]:
    # It would log a traceback for a lost scheduler, which gets a message of our own.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=CONNECT_TIMEOUT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). Start one with `dask scheduler`, "
            "and give its address as tcp://HOST:PORT."
        ) from None
    with client:
        yield client


def execute_on_cluster(
    tasks: Mapping[str, StudyTask], data: dict[DataKey, Dataset], client: Client, folder: Path
) -> Generator[tuple[str, Outcome], None, None]:
    """Each task's key and outcome, as they finish. Dask reruns those of a worker that dies."""
    # Named after the folder, so a resumed study replaces what a killed one left on the workers.
    owner = f"{socket.gethostname()}:{folder.resolve()}"
    name = f"swarmids-{hashlib.sha256(owner.encode(errors='replace')).hexdigest()[:16]}"
    if not client.nthreads():
        log.warning("The cluster has no worker yet. The study waits for one.")
    try:
        _check_versions(client)
        _check_code(client, next(iter(tasks.values())).code)
        _send(client, name, data)
        keys = {
            client.submit(_execute, name, task, pure=False, priority=-place): key
            for place, (key, task) in enumerate(tasks.items())
        }
        for future in as_completed(keys, loop=client.loop):
            yield keys[future], _outcome(future)
    except (CancelledError, OSError):
        raise InputError(
            "The connection to the scheduler was lost. The same command does what is left."
        ) from None
    finally:
        if client.status == "running":
            with suppress(Exception):  # it may never have arrived
                client.unregister_worker_plugin(name)


def _check_versions(client: Client) -> None:
    """Asked with the standard library alone, so that a worker with any swarmids can answer."""
    for package in ("swarmids", *LIBRARIES):
        installed = version(package)
        for worker, found in client.run(version, package, on_error="return").items():
            if isinstance(found, Exception):
                raise InputError(
                    f"The worker at {worker} lacks {package}. Install {installed} there."
                )
            if found != installed:
                message = (
                    f"The worker at {worker} has {package} {found}, and this machine {installed}"
                )
                if package == "swarmids":
                    raise InputError(f"{message}. Install the same on both.")
                log.warning("%s, so results may differ from a local run's.", message)
                break


def _check_code(client: Client, code: dict[str, str]) -> None:
    """Before any work is done. A worker that joins later is checked by its first task."""
    for worker, found in client.run(check_code, code, on_error="return").items():
        if isinstance(found, Exception):
            raise InputError(f"{worker}: {failure(found)['error']}")


def _send(client: Client, name: str, data: dict[DataKey, Dataset]) -> None:
    try:
        client.register_plugin(_StudyData(data), name=name)
    except ImportError as error:
        raise InputError(
            f"The cluster cannot run swarmids: {error}. Install it on the scheduler and workers."
        ) from None


def _outcome(future: Any) -> Outcome:
    if future.status == "error":
        return failure(future.exception())
    return future.result()


def _execute(name: str, task: StudyTask) -> Outcome:
    plugin: Any = get_worker().plugins[name]
    if plugin.version != (installed := version("swarmids")):
        raise InputError(f"A worker has swarmids {installed}. Install {plugin.version} there too.")
    return plugin.worker.execute(task)
