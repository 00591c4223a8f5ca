"""Answers: the table in a model's reply, and the sources it cites for each cell."""

from replay_harness.answers.answer import Answer, Citation
from replay_harness.answers.reading import read_answer
from replay_harness.answers.responses import Response, read_responses

__all__ = ["Answer", "Citation", "Response", "read_answer", "read_responses"]
