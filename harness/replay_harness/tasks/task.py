"""A task, whichever form it was written in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

METRICS = ("exact_match", "number_near", "date_near", "url_match", "in_match", "llm_judge")
PREPROCESSING = ("norm_str", "extract_number", "norm_date")


@dataclass(frozen=True)
class Column:
    """`name` is `title` in lower case without spaces. The rules are named as WideSearch names them."""

    name: str
    title: str
    is_key: bool = False
    metrics: tuple[str, ...] = ("exact_match",)
    preprocess: tuple[str, ...] = ("norm_str",)
    criterion: float | str | None = None  # the tolerance of number_near, or guidance for the judge


@dataclass(frozen=True)
class Task:
    """Each gold row has one cell a column, as written. Each distractor has one cell a key column."""

    instance_id: str
    query: str
    language: str
    columns: tuple[Column, ...]
    gold: Sequence[Sequence[str]] = field(repr=False)
    aliases: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # other names of a gold value or a column
    sources: tuple[str, ...] = ()
    distractors: tuple[tuple[str, ...], ...] = ()

    @property
    def key_positions(self) -> list[int]:
        return [n for n, column in enumerate(self.columns) if column.is_key]

    @property
    def value_positions(self) -> list[int]:
        return [n for n, column in enumerate(self.columns) if not column.is_key]
