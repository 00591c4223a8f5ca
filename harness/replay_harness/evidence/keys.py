"""Which of an answer's columns name its entities."""

from collections.abc import Sequence

from replay_archive.errors import UsageError
from replay_harness.answers import Answer
from replay_harness.evidence.agreement import read_value
from replay_harness.tasks import Task
from replay_harness.values import compact, skeleton

_NUMBERING_TITLES = ("", "#", "no", "no.", "序号")


class NoSuchColumnError(UsageError):
    """A key was named that the answer does not have."""


def key_columns(answer: Answer, task: Task | None, keys: Sequence[str]) -> list[int]:
    """Those named in `keys`, or else the task's, or else the first column that mostly holds names."""
    if keys:
        return sorted({_position(answer, key) for key in keys})
    named = [answer.positions.get(column.name) for column in task.columns if column.is_key] if task else []
    found = {n for n in named if n is not None}
    if found and len(found) == len(named):
        return sorted(found)
    # A key column under another title is taken to be the first that the task does not account for.
    free = [n for n in range(len(answer.header)) if n not in answer.positions.values()]
    guessed = [n for n in free if _holds_names(answer, n)] or free
    return sorted(found.union(guessed[:1])) or [0]


def numbering_columns(answer: Answer) -> list[int]:
    """Those that only count the answer's own rows, and so claim nothing."""
    return [
        n
        for n, title in enumerate(answer.header)
        if compact(title) in _NUMBERING_TITLES and n not in answer.positions.values()
        if all(row[n].rstrip(".") == str(count) for count, row in enumerate(answer.rows, 1))
    ]


def _holds_names(answer: Answer, column: int) -> bool:
    return 2 * sum(read_value(row[column]).is_text for row in answer.rows) > len(answer.rows)


def _position(answer: Answer, key: str) -> int:
    titles = [skeleton(title) for title in answer.header]
    if skeleton(key) not in titles:
        raise NoSuchColumnError(f"the answer has no column {key!r}; its columns are {', '.join(answer.header)[:300]}")
    return titles.index(skeleton(key))
