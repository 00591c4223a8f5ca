"""Where each cell stands once spans are expanded."""

import re

from replay_archive import page_limits as limits
from replay_archive.html.tables.reading import Table

_SPAN = re.compile(r"\s*\+?0*([0-9]{1,7})")


Grid = list[list[int]]
"""For each row and column, the number of the cell that covers it; -1 where none does."""


def lay_out(table: Table) -> Grid:
    spanning = {cell.mem_id for cell in table.node.css("[colspan], [rowspan]")}
    grid = _spanned_grid(table, spanning) if spanning else [list(row) for row in table.rows]
    width = max(map(len, grid))
    limits.check(width * len(grid), limits.TABLE_CELLS, "table cells")
    for row in grid:
        if len(row) < width:
            row += [-1] * (width - len(row))
    return grid


def _spanned_grid(table: Table, spanning: set[int]) -> Grid:
    grid: Grid = []
    hanging: dict[int, tuple[int, int]] = {}  # column -> the cell that reaches down into it, and its last row
    area = 0
    for y, numbers in enumerate(table.rows):
        above, row = hanging, list[int]()
        hanging = {x: span for x, span in above.items() if span[1] > y} if above else {}
        for number in numbers:
            while len(row) in above:
                row.append(above[len(row)][0])
            cell = table.cells[number]
            if cell.mem_id not in spanning:
                row.append(number)
                continue
            attributes = cell.attrs
            columns = max(1, min(_span(attributes.get("colspan")), limits.TABLE_COLUMNS - len(row)))
            last = min(y + (_span(attributes.get("rowspan")) or len(table.rows)), table.group_ends[y]) - 1
            if last > y:
                hanging.update(dict.fromkeys(range(len(row), len(row) + columns), (number, last)))
            row += [number] * columns
        if above:
            row += [above[x][0] if x in above else -1 for x in range(len(row), max(above) + 1)]
        area += len(row)
        limits.check(area, limits.TABLE_CELLS, "table cells")
        grid.append(row)
    return grid


def _span(value: str | None) -> int:
    return int(match[1]) if value and (match := _SPAN.match(value)) else 1


def without_blanks(grid: Grid, texts: list[str]) -> Grid:
    """Drops spacer rows, and columns in which no cell with text begins."""
    text_of = texts.__getitem__
    grid = [row for row in grid if any(map(text_of, row))]
    columns = list(zip(*grid, strict=True))
    kept = [
        column
        for x, column in enumerate(columns)
        if any(texts[cell] and (x == 0 or cell != grid[y][x - 1]) for y, cell in enumerate(column))
    ]
    return grid if len(kept) == len(columns) else [list(row) for row in zip(*kept, strict=True)]


def is_banner(row: list[int]) -> bool:
    return len(row) > 1 and row[0] == row[-1] != -1
