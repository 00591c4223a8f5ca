"""What an agent is told beside the task's own words: its strategy, and a reviewer's feedback."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from replay_harness.agents.prompts import Prompts


@dataclass(frozen=True)
class Briefing:
    query: str
    """As the task words it."""
    strategy: str | None = None
    """Never `auto`, but what that chose."""
    verifies: bool = False
    """Whether the tools include `verify`."""
    round: int = 1
    earlier_answer: str = ""
    struck: Sequence[Sequence[str]] = ()
    """The cells of the rows that were struck out, in all rounds so far."""
    hints: Sequence[str] = ()

    @property
    def instructions(self) -> list[str]:
        """The names of the prompts on how to work."""
        return [f"strategy_{self.strategy}"] * bool(self.strategy) + ["verifying"] * self.verifies

    def feedback(self, prompts: Prompts) -> list[str]:
        """In paragraphs."""
        lists = {"struck": _bullets(map(" | ".join, self.struck)), "hints": _bullets(self.hints)}
        return [prompts.say(name, items=items) for name, items in lists.items() if items]

    def request(self, prompts: Prompts, *, with_instructions: bool) -> str:
        """The query that an agent is called with. One that has no system message of ours gets the instructions here."""
        paragraphs = [self.query, *map(prompts.say, self.instructions if with_instructions else ())]
        if feedback := self.feedback(prompts):
            paragraphs += [prompts.say("reviewed", answer=self.earlier_answer), *feedback, prompts.say("revise")]
        return "\n\n".join(paragraphs)


def _bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {' '.join(item.split())}" for item in items)
