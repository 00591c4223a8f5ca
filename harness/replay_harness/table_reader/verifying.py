"""A second opinion on the values that did not come with their row."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from replay_harness.agents import OutOfBudget
from replay_harness.table_reader.rows import Row

Verify = Callable[[str, str, str], str]
"""The `verify` tool: from an entity, an attribute and a value to its reply."""


def clear_contradicted(rows: Sequence[Row], labels: Sequence[str], verify: Verify) -> None:
    with suppress(OutOfBudget):
        for row in rows:
            for column in row.looked_up if row.name.strip() else ():
                if verify(row.name, labels[column], row.values[column]).startswith("contradicted"):
                    row.values[column] = ""
