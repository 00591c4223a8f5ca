"""Progress on stderr: bars on a terminal, and an occasional line in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Protocol

from replay.cli.output import note

_SECONDS_BETWEEN_LINES = 10


class Display(Protocol):
    def __call__(self, stage: str, done: int, total: int, counts: str = "") -> None:
        """`counts`, if given, is shown in place of a percentage."""


def show_progress() -> AbstractContextManager[Display]:
    return _bars() if sys.stderr.isatty() else _lines()


@contextmanager
def _bars() -> Iterator[Display]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskID, TimeElapsedColumn

    stages: dict[str, TaskID] = {}
    columns = "{task.description}", BarColumn(), TimeElapsedColumn(), "{task.fields[counts]}"
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:

        def update(stage: str, done: int, total: int, counts: str = "") -> None:
            if stage not in stages:
                stages[stage] = bars.add_task(stage, counts="")
            bars.update(stages[stage], completed=done, total=total, counts=counts or _share(done, total))

        yield update


@contextmanager
def _lines() -> Iterator[Display]:
    due = time.monotonic() + _SECONDS_BETWEEN_LINES

    def update(stage: str, done: int, total: int, counts: str = "") -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _SECONDS_BETWEEN_LINES
            note(f"{stage}: {counts or _share(done, total)}")

    yield update


def _share(done: int, total: int) -> str:
    return f"{done / max(total, 1):.0%}"
