"""How long work reports on itself."""

from collections.abc import Callable

OnProgress = Callable[[str, int, int], None]
"""Called with a stage's name, how much of it is done, and how much there is."""


def ignore_progress(stage: str, done: int, total: int) -> None:
    pass
