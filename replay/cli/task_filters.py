"""`--task` and `--language`, which narrow the tasks of a command."""

from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

import click

from replay.cli.options import Command
from replay.cli.output import note

if TYPE_CHECKING:
    from replay_harness.answers import Response
    from replay_harness.tasks import Task

_task_option = click.option(
    "--task", "patterns", metavar="ID", multiple=True, help="Only these tasks; * and ? match. Repeatable."
)
_language_option = click.option(
    "--language", "languages", metavar="CODE", multiple=True, help="Only tasks in this language. Repeatable."
)


def task_filters(command: Command) -> Command:
    return _task_option(_language_option(command))


def chosen_tasks(source: str, patterns: Sequence[str], languages: Sequence[str]) -> list["Task"]:
    from replay_harness.tasks import load_tasks

    return list(choose(load_tasks(source, warn=note), patterns, languages).values())


def choose(tasks: dict[str, "Task"], patterns: Sequence[str], languages: Sequence[str]) -> dict[str, "Task"]:
    named = {pattern: {name for name in tasks if name == pattern or fnmatchcase(name, pattern)} for pattern in patterns}
    for pattern, names in named.items():
        if not names:
            raise click.UsageError(f"No task matches --task {pattern}. The first ids are {', '.join([*tasks][:3])}.")
    chosen = [task for name, task in tasks.items() if not named or any(name in names for names in named.values())]
    spoken, wanted = sorted({task.language for task in chosen}), [language.lower() for language in languages]
    if unknown := [language for language in wanted if language not in spoken]:
        raise click.UsageError(f"No task has the language {unknown[0]}. Choose from {', '.join(spoken)}.")
    return {task.instance_id: task for task in chosen if not wanted or task.language in wanted}


def responses_to(task_ids: Collection[str], responses: Sequence["Response"]) -> list["Response"]:
    if chosen := [response for response in responses if response.instance_id in task_ids]:
        return chosen
    raise click.UsageError(
        f"--responses has no response to the chosen tasks; its first is to {responses[0].instance_id}. "
        "Check --task and --language."
    )
