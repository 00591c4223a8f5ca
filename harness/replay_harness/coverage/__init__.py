"""How much of a task's gold table a snapshot holds, and whether a page gives the answer away."""

from replay_harness.coverage.batch import cover_all
from replay_harness.coverage.cells import Coverage, GoldCell, cover
from replay_harness.coverage.leaks import Leak

__all__ = ["Coverage", "GoldCell", "Leak", "cover", "cover_all"]
