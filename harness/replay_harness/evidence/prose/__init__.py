"""Evidence in sentences."""

from replay_harness.evidence.prose.story import Story

__all__ = ["Story"]
