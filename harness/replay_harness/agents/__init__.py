"""What an agent is given, and the built-in loop. See docs/runs.md."""

from replay_harness.agents.briefing import Briefing
from replay_harness.agents.budget import Budget, OutOfBudget
from replay_harness.agents.episode import Agent, AgentModel, AgentTools, Episode, Surroundings
from replay_harness.agents.loop import ToolLoop

__all__ = [
    "Agent",
    "AgentModel",
    "AgentTools",
    "Briefing",
    "Budget",
    "Episode",
    "OutOfBudget",
    "Surroundings",
    "ToolLoop",
]
