"""Finding the answer's table among everything else in a reply."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, islice

from replay_harness.answers.answer import Answer
from replay_harness.answers.citations import separate_citations
from replay_harness.answers.grid import MAX_ANSWER_CHARS, MAX_TABLES, Grid, TooLargeError, check_size
from replay_harness.answers.headers import match_columns
from replay_harness.answers.markdown import markdown_tables
from replay_harness.answers.marks import plain_text
from replay_harness.answers.structured import csv_tables, json_tables
from replay_harness.tasks import Task
from replay_harness.values import compact

_ONLY_SOURCES = re.compile(r"<?https?://|\[(?:\^?\d{1,4}\](?!\()|(?:source|link|来源|链接)\]\()", re.I)


def read_answer(reply: str, task: Task | None = None) -> Answer:
    """The table in a reply, as Markdown, JSON or CSV. Never raises: without a table, `problem` says why.

    The task, if given, helps to pick the table and to tell asked-for columns and addresses from citations.
    """
    try:
        if len(reply) > MAX_ANSWER_CHARS:
            raise TooLargeError(f"{MAX_ANSWER_CHARS:,} characters")
        text = reply.replace("\r\n", "\n").replace("\r", "\n").removeprefix("\ufeff")
        text = text.rpartition("</think>")[2].strip("\n") or text
        grids = _tables(text, task)
        if not grids:
            return Answer(problem="no table was found in the answer")
        parts = _answer_parts(grids, task)
        taken = set(map(id, parts))
        others = [grid for grid in grids if id(grid) not in taken]
        return separate_citations(_joined(parts, task), others, _prose(text, grids), task)
    except TooLargeError as limit:
        return Answer(problem=f"the answer is past the limit of {limit}")
    except RecursionError:
        return Answer(problem="the answer's JSON is nested too deeply")


def _tables(text: str, task: Task | None) -> list[Grid]:
    grids = _checked(markdown_tables(text))
    if grids and (task is None or any(_positions(grid, task) for grid in grids)):
        return grids
    titles = [column.title for column in task.columns] if task else []
    found = _checked(json_tables(text, titles))
    if found and (task is None or any(_positions(grid, task) for grid in found)):
        return found
    return _checked(
        chain(grids, found, (g for g in csv_tables(text, titles) if not (grids or found) or _positions(g, task)))
    )


def _checked(tables: Iterable[Grid]) -> list[Grid]:
    grids = list(islice((grid for grid in tables if grid.rows), MAX_TABLES + 1))
    if len(grids) > MAX_TABLES:
        raise TooLargeError(f"{MAX_TABLES:,} tables")
    cells = 0
    for grid in grids:
        grid.square()
        cells += len(grid.rows) * len(grid.header)
        check_size(cells, 1)
    return grids


def _titles(grid: Grid) -> list[str]:
    return list(map(plain_text, grid.header))


def _positions(grid: Grid, task: Task | None) -> dict[str, int]:
    return match_columns([re.sub(r"\[\^?\d{1,4}\]", "", title) for title in _titles(grid)], task)


def _answer_parts(grids: list[Grid], task: Task | None) -> list[Grid]:
    """The tables under the header that fits best. What the cells say plays no part, so more tables buy no chances."""
    if len(grids) == 1:
        return grids
    families: dict[tuple[bool, tuple[str, ...]], list[Grid]] = defaultdict(list)
    for grid in grids:
        families[_lists_sources(grid), tuple(compact(title) for title in _titles(grid) if title)].append(grid)

    def rank(family: list[Grid]) -> tuple[int, bool, int, int]:
        size = 0 if task else sum(len(grid.rows) * len(grid.header) for grid in family)
        return len(_positions(family[0], task)), not _lists_sources(family[0]), size, family[-1].start

    return max(families.values(), key=rank)


def _lists_sources(grid: Grid) -> bool:
    """Whether, beside at most two columns that say what is cited, the table holds only sources."""
    columns = [sum(bool(_ONLY_SOURCES.match(cell)) for cell in cells) for cells in zip(*grid.rows, strict=True)]
    of_sources = sum(2 * count > len(grid.rows) for count in columns)
    return of_sources > 0 and len(columns) - of_sources <= 2


def _joined(parts: Sequence[Grid], task: Task | None) -> Grid:
    """The parts of a split table, in order. A part whose rows mostly come again later was a draft, and is dropped."""
    last = parts[-1]
    if len(parts) == 1:
        return last
    positions = _positions(last, task)
    keys = [positions[c.name] for c in task.columns if c.is_key and c.name in positions] if task else []
    later: set[tuple[str, ...]] = set()
    kept = []
    for part in reversed(parts):
        names = [tuple(compact(cell) for n, cell in enumerate(row) if n in (keys or (0, 1))) for row in part.rows]
        if 2 * sum(name in later for name in names) <= len(names):
            kept.append(part)
            later.update(names)
    joined = Grid(last.header, [row for part in reversed(kept) for row in part.rows], parts[0].start, last.end)
    joined.square()
    return joined


def _prose(text: str, grids: Sequence[Grid]) -> str:
    pieces, end = [], 0
    for grid in sorted(grids, key=lambda grid: grid.start):
        pieces.append(text[end : grid.start])
        end = max(end, grid.end)
    return "\n".join([*pieces, text[end:]])
