"""How a run reports on itself."""

import threading
from collections.abc import Callable
from typing import NamedTuple


class RunProgress(NamedTuple):
    stage: str
    done: int
    total: int
    failed: int = 0
    tokens: int = 0


OnRunProgress = Callable[[RunProgress], None]


class Meter:
    """Counts for many threads, and reports from one at a time."""

    def __init__(self, stage: str, total: int, on_progress: OnRunProgress | None) -> None:
        self._now, self._on_progress, self._lock = RunProgress(stage, 0, total), on_progress, threading.Lock()
        self.add()

    def add(self, *, done: int = 0, failed: int = 0, tokens: int = 0) -> None:
        with self._lock:
            now = self._now
            self._now = RunProgress(now.stage, now.done + done, now.total, now.failed + failed, now.tokens + tokens)
            if self._on_progress:
                self._on_progress(self._now)
