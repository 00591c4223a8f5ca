"""The scorer that is safe as a reward: nothing but another right cell raises a figure."""

from replay_harness.scoring.strict.scorer import score_strictly

__all__ = ["score_strictly"]
