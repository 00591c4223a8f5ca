"""A language model that settles what rules cannot."""

from replay_harness.judge.judge import Judge
from replay_harness.judge.questions import Comparison, Grade, align, grade

__all__ = ["Comparison", "Grade", "Judge", "align", "grade"]
