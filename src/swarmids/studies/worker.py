"""What executes tasks, in a local process or on a cluster."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from swarmids.studies.custom_code import check_code
from swarmids.studies.datasets import DataKey
from swarmids.studies.protocols import Partition
from swarmids.studies.record import environment
from swarmids.studies.scoring import EncodedSplit, encode_split
from swarmids.studies.tasks import Outcome, SelectionTask, StudyTask, failure
from swarmids.support.blas import one_blas_thread
from swarmids.tables.records import Dataset


class Worker:
    """Holds a study's data, and the splits that it encoded last, which tasks mostly share."""

    def __init__(self, data: dict[DataKey, Dataset]) -> None:
        self.data = data
        self.split = lru_cache(maxsize=2)(self._split)

    def _split(self, key: DataKey, partition: Partition) -> EncodedSplit:
        return encode_split(self.data[key], partition)

    def execute(self, task: StudyTask) -> Outcome:
        with _collected_warnings() as warnings, one_blas_thread():
            try:
                check_code(task.code)
                if isinstance(task, SelectionTask):
                    outcome = task.execute(self.split(task.data, task.partition))
                else:
                    outcome = task.execute(self.data[task.data].train)
            except Exception as error:
                outcome = failure(error)
        machine = environment(task.code)
        return outcome | {"warnings": list(dict.fromkeys(warnings)), "environment": machine}


@contextmanager
def _collected_warnings() -> Iterator[list[str]]:
    """Collects this thread's warnings, which the user must see wherever the task ran."""
    warnings: list[str] = []
    thread = threading.get_ident()

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.thread == thread:
                warnings.append(record.getMessage())

    log, handler = logging.getLogger("swarmids"), Collector(logging.WARNING)
    log.addHandler(handler)
    try:
        yield warnings
    finally:
        log.removeHandler(handler)
