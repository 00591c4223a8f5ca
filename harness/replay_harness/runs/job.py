"""What both stages of a run work with."""

from collections.abc import Callable
from dataclasses import dataclass

from replay_archive.errors import ReplayError, UsageError
from replay_harness.runs.folder import RunFolder
from replay_harness.runs.plan import Plan
from replay_harness.runs.progress import OnRunProgress
from replay_index.snapshot import Snapshot

MAX_WORKERS = 256


@dataclass(frozen=True)
class Job:
    folder: RunFolder
    plan: Plan
    snapshot: Snapshot
    workers: int
    on_progress: OnRunProgress | None
    warn: Callable[[str], None]

    def __post_init__(self) -> None:
        if not 1 <= self.workers <= MAX_WORKERS:
            raise UsageError(f"`workers` must be from 1 to {MAX_WORKERS}, not {self.workers}.")
        if self.snapshot.id != self.plan.fingerprints.snapshot:
            raise ReplayError(
                f"The run was made on snapshot {self.plan.fingerprints.snapshot[:16]}, but {self.snapshot.path} is "
                f"{self.snapshot.id[:16]}. Name the run's own with --snapshot."
            )
