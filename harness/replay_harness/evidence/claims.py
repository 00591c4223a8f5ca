"""A table whose cells are to be looked for on pages: an answer, a gold table, or a single fact."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from replay_harness.evidence.names import Name, without_shared_word
from replay_harness.values import is_blank


@dataclass(frozen=True)
class Claims:
    """`keys` are the positions of the columns that name a row's entity. `context` is the question that was asked."""

    titles: Sequence[str]
    rows: Sequence[Sequence[str]]
    keys: Sequence[int]
    context: str = ""

    @cached_property
    def value_columns(self) -> list[int]:
        return [n for n in range(len(self.titles)) if n not in self.keys]

    @cached_property
    def entities(self) -> list[dict[int, Name]]:
        """For each row, its key cells that are not blank, by column."""
        entities: list[dict[int, Name]] = [{} for _ in self.rows]
        for key in self.keys:
            names = [row[key] for row in self.rows]
            for entity, name, short in zip(entities, names, without_shared_word(names), strict=True):
                if not is_blank(name):
                    entity[key] = Name(name, short)
        return entities

    @cached_property
    def _by_variety(self) -> list[int]:
        return sorted(self.keys, key=lambda key: -len({row[key] for row in self.rows}))

    def subject_column(self, row: int) -> int | None:
        """Of a composite key, the part that a page would be about: a name before a year, a rare one before a common."""
        entity = self.entities[row]
        return min(
            (key for key in self._by_variety if key in entity), key=lambda k: not entity[k].is_text, default=None
        )

    def subject(self, row: int) -> Name | None:
        column = self.subject_column(row)
        return None if column is None else self.entities[row][column]

    @cached_property
    def subjects(self) -> list[Name]:
        return list(dict.fromkeys(name for row in range(len(self.rows)) if (name := self.subject(row))))
