"""The coverage of many tasks, on several cores."""

import multiprocessing
import signal
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat

from replay_harness.coverage.cells import Coverage, cover
from replay_harness.tasks import Task
from replay_index.cores import available_cores
from replay_index.snapshot import Snapshot

_MAX_DEFAULT_WORKERS = 8
_ROWS_WORTH_A_PROCESS = 500


def cover_all(tasks: Sequence[Task], snapshot: Snapshot, workers: int | None = None) -> Iterator[Coverage]:
    """In the tasks' order, and the same for any number of workers."""
    rows = sum(len(task.gold) for task in tasks)
    workers = min(workers or min(available_cores(), _MAX_DEFAULT_WORKERS, rows // _ROWS_WORTH_A_PROCESS), len(tasks))
    if workers <= 1:
        yield from map(cover, tasks, repeat(snapshot))
        return
    # An interrupt is for the parent to handle.
    pool = ProcessPoolExecutor(
        workers, multiprocessing.get_context("spawn"), signal.signal, (signal.SIGINT, signal.SIG_IGN)
    )
    try:
        yield from pool.map(cover, tasks, repeat(snapshot))
    finally:
        pool.shutdown(cancel_futures=True)
