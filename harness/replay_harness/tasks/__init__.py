"""Tasks: a question, the columns it asks for, and the gold table."""

from replay_harness.tasks.loading import load_tasks
from replay_harness.tasks.records import task_from_record, task_to_record
from replay_harness.tasks.task import Column, Task

__all__ = ["Column", "Task", "load_tasks", "task_from_record", "task_to_record"]
