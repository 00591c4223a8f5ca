"""Progress on stderr: bars on a terminal, and an occasional line in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from replay.cli.output import note
from replay_index.progress import OnProgress

_SECONDS_BETWEEN_LINES = 10


@contextmanager
def show_progress() -> Iterator[OnProgress]:
    with _bars() if sys.stderr.isatty() else _lines() as on_progress:
        yield on_progress


@contextmanager
def _bars() -> Iterator[OnProgress]:
    from rich.console import Console
    from rich.progress import Progress, TaskID

    stages: dict[str, TaskID] = {}
    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:

        def update(stage: str, done: int, total: int) -> None:
            if stage not in stages:
                stages[stage] = bars.add_task(stage)
            bars.update(stages[stage], completed=done, total=total)

        yield update


@contextmanager
def _lines() -> Iterator[OnProgress]:
    due = time.monotonic() + _SECONDS_BETWEEN_LINES

    def update(stage: str, done: int, total: int) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _SECONDS_BETWEEN_LINES
            note(f"{stage}: {done / max(total, 1):.0%}")

    yield update
