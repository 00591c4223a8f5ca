"""Scores of an answer against a task's gold table."""

from replay_harness.scoring.modes import Scoring, score_reply
from replay_harness.scoring.result import FIGURES, CellScore, Score

__all__ = ["FIGURES", "CellScore", "Score", "Scoring", "score_reply"]
