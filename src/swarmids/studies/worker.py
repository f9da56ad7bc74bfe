"""What performs tasks, in a local process or on a cluster."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from swarmids.studies.datasets import DataKey
from swarmids.studies.own_code import check_code
from swarmids.studies.protocols import Partition
from swarmids.studies.record import environment
from swarmids.studies.tasks import Outcome, Parts, SearchTask, Task, failure, parts_of
from swarmids.support.blas import one_blas_thread
from swarmids.tables.records import Dataset


class Worker:
    """Holds a study's data, and the splits that it encoded last, which tasks mostly share."""

    def __init__(self, data: dict[DataKey, Dataset]) -> None:
        self.data = data
        self.parts = lru_cache(maxsize=2)(self._parts)

    def _parts(self, key: DataKey, partition: Partition) -> Parts:
        return parts_of(self.data[key], partition)

    def perform(self, task: Task) -> Outcome:
        with _warnings() as said, one_blas_thread():
            try:
                check_code(task.code)
                if isinstance(task, SearchTask):
                    outcome = task.perform(self.parts(task.data, task.partition))
                else:
                    outcome = task.perform(self.data[task.data].train)
            except Exception as error:
                outcome = failure(error)
        machine = environment(getattr(task, "code", ()))
        return outcome | {"warnings": list(dict.fromkeys(said)), "environment": machine}


@contextmanager
def _warnings() -> Iterator[list[str]]:
    """Collects this thread's warnings, which the user must hear wherever the task ran."""
    said: list[str] = []
    thread = threading.get_ident()

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.thread == thread:
                said.append(record.getMessage())

    log, handler = logging.getLogger("swarmids"), Collector(logging.WARNING)
    log.addHandler(handler)
    try:
        yield said
    finally:
        log.removeHandler(handler)
