"""Where each cell stands once spans are expanded."""

import re
from functools import lru_cache

from replay_archive import page_limits as limits
from replay_archive.html.tables.reading import Table

_SPAN = re.compile(r"\s*\+?0*([0-9]{1,7})")

Grid = list[list[int]]
"""For each row and column, the number of the cell that covers it; -1 where none does."""


def lay_out(table: Table) -> Grid:
    grid = _spanned_grid(table) if table.spanning else list(map(list, table.rows))
    width = max(map(len, grid))
    limits.check(width * len(grid), limits.TABLE_CELLS, "table cells")
    for row in grid:
        if len(row) < width:
            row += [-1] * (width - len(row))
    return grid


def _spanned_grid(table: Table) -> Grid:
    spanning = table.spanning
    grid: Grid = []
    hanging: dict[int, tuple[int, int]] = {}  # column -> the cell that reaches down into it, and its last row
    area = 0
    for y, numbers in enumerate(table.rows):
        if not hanging and spanning.keys().isdisjoint(numbers):
            grid.append(list(numbers))
            continue
        row: list[int] = []
        above, hanging = hanging, {x: span for x, span in hanging.items() if span[1] > y} if hanging else {}
        for number in numbers:
            while len(row) in above:
                row.append(above[len(row)][0])
            if number not in spanning:
                row.append(number)
                continue
            columns, rows = _spans(spanning[number])
            columns = max(1, min(columns, limits.TABLE_COLUMNS - len(row)))
            if rows != 1:
                last = min(y + (rows or len(table.rows)), table.group_ends[y]) - 1
                hanging.update(dict.fromkeys(range(len(row), len(row) + columns) if last > y else (), (number, last)))
            row += [number] * columns
        if above:
            row += [above[x][0] if x in above else -1 for x in range(len(row), max(above) + 1)]
        area += len(row)
        limits.check(area, limits.TABLE_CELLS, "table cells")
        grid.append(row)
    return grid


@lru_cache(256)
def _spans(values: tuple[str, str]) -> tuple[int, ...]:
    return tuple(int(match[1]) if (match := _SPAN.match(value)) else 1 for value in values)


def without_blanks(grid: Grid, texts: list[str]) -> Grid:
    """Drops spacer rows, and columns in which no cell with text begins."""
    text_of = texts.__getitem__
    grid = [row for row in grid if texts[row[0]] or any(map(text_of, row))]
    blank = list(range(len(grid[0]))) if grid else []
    for row in grid:
        if not (blank := [x for x in blank if not texts[row[x]] or (x and row[x] == row[x - 1])]):
            return grid
    kept = sorted(set(range(len(grid[0]))).difference(blank)) if grid else []
    return [[row[x] for x in kept] for row in grid]


def is_banner(row: list[int]) -> bool:
    return len(row) > 1 and row[0] == row[-1] != -1
