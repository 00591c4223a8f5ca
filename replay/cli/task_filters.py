"""`--task` and `--language`, which narrow the tasks of a command."""

from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

import click

from replay.cli.output import note

if TYPE_CHECKING:
    from replay_harness.tasks import Task

_task_option = click.option(
    "--task", "patterns", metavar="ID", multiple=True, help="Only these tasks; * and ? match. Repeatable."
)
_language_option = click.option(
    "--language", "languages", metavar="CODE", multiple=True, help="Only tasks in this language. Repeatable."
)


def task_filters(command: Callable[..., None]) -> Callable[..., None]:
    return _task_option(_language_option(command))


def chosen_tasks(source: str, patterns: Sequence[str], languages: Sequence[str]) -> list["Task"]:
    from replay_harness.tasks import load_tasks

    tasks = load_tasks(source, warn=note)
    named = {pattern: {name for name in tasks if name == pattern or fnmatchcase(name, pattern)} for pattern in patterns}
    for pattern, names in named.items():
        if not names:
            raise click.UsageError(f"No task matches --task {pattern}. The first ids are {', '.join([*tasks][:3])}.")
    chosen = [task for name, task in tasks.items() if not named or any(name in names for names in named.values())]
    spoken, wanted = sorted({task.language for task in chosen}), [language.lower() for language in languages]
    if unknown := [language for language in wanted if language not in spoken]:
        raise click.UsageError(f"No task has the language {unknown[0]}. Choose from {', '.join(spoken)}.")
    return [task for task in chosen if not wanted or task.language in wanted]
