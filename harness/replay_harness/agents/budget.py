"""What an agent may spend, and what it has spent."""

from dataclasses import dataclass

from replay_archive.errors import ReplayError


class OutOfBudget(ReplayError):
    """Raised by a tool or the model to make the agent answer with what it has."""


@dataclass
class Usage:
    model_calls: int = 0
    tool_calls: int = 0
    searches: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens

    def add(self, other: "Usage") -> None:
        for name, count in vars(other).items():
            setattr(self, name, getattr(self, name) + count)


@dataclass(frozen=True)
class Budget:
    """Each agent has its own `steps`. `searches` and `tokens` are for the agent together with its sub-agents."""

    steps: int = 120
    searches: int = 200
    tokens: int = 5_000_000

    def share(self, spent: Usage, agents: int) -> "Budget":
        """For each of so many sub-agents, fixed as they start so that timing cannot matter. The lead keeps as much."""
        searches, tokens = self.searches - spent.searches, max(self.tokens - spent.tokens, 0)
        return Budget(self.steps, searches // (agents + 1), tokens // (agents + 1))
