"""Tasks on this machine's cores, in processes that end when their parent does."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Generator, Mapping
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, cast

from swarmids.studies.datasets import DataKey
from swarmids.studies.tasks import Outcome, StudyTask
from swarmids.studies.worker import Worker
from swarmids.tables.records import Dataset


def execute_in_process(
    tasks: Mapping[str, StudyTask], data: dict[DataKey, Dataset]
) -> Generator[tuple[str, Outcome], None, None]:
    """Each task's key and outcome, from this process."""
    worker = Worker(data)
    for key, task in tasks.items():
        yield key, worker.execute(task)


def execute_in_workers(
    tasks: Mapping[str, StudyTask], data: dict[DataKey, Dataset], jobs: int
) -> Generator[tuple[str, Outcome], None, None]:
    """Each task's key and outcome, as they finish.

    The standard library's pool would not do: one dead worker fails all of its tasks.
    """
    waiting = list(tasks)[::-1]
    processes: dict[Connection, BaseProcess] = {}
    busy: dict[Connection, str] = {}  # from a worker's pipe to the key of its task

    def dispatch(pipe: Connection, *first: Any) -> None:
        busy[pipe] = waiting.pop()
        with suppress(OSError):  # a dead worker shows when its answer is read
            for message in (*first, tasks[busy[pipe]]):
                pipe.send(message)

    try:
        while waiting or busy:
            for pipe in [_start(processes) for _ in range(min(jobs - len(busy), len(waiting)))]:
                dispatch(pipe, data)
            for ready in cast(list[Connection], wait(list(busy))):
                key = busy.pop(ready)
                try:
                    outcome = ready.recv()
                except (EOFError, OSError):
                    outcome = _lost(processes.pop(ready))
                if waiting and ready in processes:
                    dispatch(ready)
                yield key, outcome
    finally:
        for process in processes.values():
            process.kill()
            process.join()


def _lost(process: BaseProcess) -> Outcome:
    process.join()
    cause = ", as it would for lack of memory" * (process.exitcode == -9)
    return {"error": f"Its worker process died with status {process.exitcode}{cause}."}


def _start(processes: dict[Connection, BaseProcess]) -> Connection:
    # A forked child would inherit the folder's lock, and Polars' threads in whatever state.
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs,), daemon=True)
    # Ctrl-C is the parent's to handle. The child inherits this, so it holds while it starts up.
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        process.start()
    finally:
        signal.signal(signal.SIGINT, handler)
    processes[ours] = process
    theirs.close()
    return ours


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # again: importing Polars installs a handler
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, OSError):
        worker = Worker(pipe.recv())
        while True:
            pipe.send(worker.execute(pipe.recv()))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
