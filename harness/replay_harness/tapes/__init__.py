"""Tapes: what models said, kept so that it can be played back."""

from replay_harness.tapes.calls import CallTape, TapeMiss
from replay_harness.tapes.questions import QuestionTape, TapedJudge

__all__ = ["CallTape", "QuestionTape", "TapeMiss", "TapedJudge"]
