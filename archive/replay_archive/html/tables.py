"""Tells data tables from layout, and writes the former as pipe tables."""

import re
from dataclasses import dataclass, field

from selectolax.lexbor import LexborNode

from replay_archive import page_limits as limits
from replay_archive.html.inline import InlineWriter, tag_id
from replay_archive.html.marks import BACKSLASH, BREAK, CELL, CLOSE, EMPHASIS
from replay_archive.markdown import CAPTION_PREFIX
from replay_archive.writing import pipe_table

_TR, _TD, _TH, _CAPTION, _HEAD, _BODY, _FOOT = map(tag_id, ("tr", "td", "th", "caption", "thead", "tbody", "tfoot"))
_SPAN = re.compile(r"\s*\+?0*([0-9]{1,7})")
_BREAKS = re.compile(f"{BREAK}[ {BREAK}]*+")
_BOLD = re.compile(f"{EMPHASIS}2[^{EMPHASIS}]*+{EMPHASIS}")
_EMPHASIS_MARKS = re.compile(f"{EMPHASIS}[12]([^{EMPHASIS}]*+){EMPHASIS}")
_NUMBER = re.compile(r"[-+$€£¥]?[0-9][0-9.,:% ]*+")
_LONG_CELL = 600
_MAX_HEADER_ROWS = 5

Grid = list[list[int]]
"""For each row and column, the number of the cell that covers it; -1 where none does."""


@dataclass(slots=True)
class Table:
    node: LexborNode
    caption: LexborNode | None = None
    cells: list[LexborNode] = field(default_factory=list)
    rows: list[range] = field(default_factory=list)
    """The numbers of each row's cells."""
    group_ends: list[int] = field(default_factory=list)
    """For each row, the row at which its thead, tbody or tfoot ends."""
    headers: set[int] = field(default_factory=set)
    head_rows: int = 0


@dataclass(frozen=True, slots=True)
class Written:
    markdown: str
    size: int
    """The length of the cells' text before any was repeated."""
    has_records: bool = False


def read_table(node: LexborNode) -> Table:
    table = Table(node)
    groups = [child for child in node.iter() if child.tag_id in (_HEAD, _BODY, _FOOT)]
    table.caption = next((child for child in node.iter() if child.tag_id == _CAPTION), None)
    cells, rows = table.cells, table.rows
    for group in sorted(groups, key=lambda group: group.tag_id == _FOOT):
        first_row = len(rows)
        for row in group.iter():
            if row.tag_id == _TR:
                start = len(cells)
                for cell in row.iter():
                    tag = cell.tag_id
                    if tag == _TD:
                        cells.append(cell)
                    elif tag == _TH:
                        table.headers.add(len(cells))
                        cells.append(cell)
                rows.append(range(start, len(cells)))
        table.group_ends += [len(rows)] * (len(rows) - first_row)
        if group.tag_id == _HEAD and first_row == 0:
            table.head_rows = len(rows)
    return table


def holds_data(table: Table) -> bool:
    wide_rows = sum(len(row) > 1 for row in table.rows)
    headed = bool(table.headers or table.head_rows or table.caption)
    if table.node.attrs.get("role") in ("presentation", "none") and not headed:
        return False
    if wide_rows < (1 if headed else 2):
        return False
    if headed and wide_rows > 2 and table.node.css_first("td table th, h1") is None:
        return True
    sizes = [len(" ".join(cell.text().split())) for cell in table.cells]
    framed = sum(size for cell, size in zip(table.cells, sizes, strict=True) if size > 30 and _is_frame(cell, size))
    return framed * 2 <= sum(sizes)


def _is_frame(cell: LexborNode, size: int) -> bool:
    """Whether a cell holds a part of the page rather than a value."""
    if cell.css_first("table, h1, h2, h3, form, article, pre") is not None:
        return True
    return size > _LONG_CELL // 2 and len(cell.css("p, br, li, div")) >= 4


def write_table(table: Table, writer: InlineWriter) -> Written:
    texts = _cell_texts([*table.cells, table.caption] if table.caption else table.cells, writer)
    written = sum(map(len, texts))
    caption = texts.pop() if table.caption else ""
    texts.append("")
    grid = _without_blanks(_grid(table), texts)
    if grid and not caption and len(grid) > 1 and _is_banner(grid[0]) and _is_title(grid[0][0], table, texts):
        caption = texts[grid.pop(0)[0]]
    caption = _plain_header(caption)
    if not grid:
        return Written(caption, written)
    depth = _header_depth(grid, table, texts)
    header = [_joined_header(column, texts) for column in zip(*grid[:depth], strict=True)] or [""] * len(grid[0])
    text_of = texts.__getitem__
    rows = [
        [texts[row[0]]] + [""] * (len(row) - 1) if row[0] == row[-1] else list(map(text_of, row))
        for row in grid[depth:]
    ]
    if len(table.cells) < len(grid) * len(header):
        limits.check(sum(sum(map(len, row)) for row in rows), limits.OUTPUT_CHARACTERS, "characters of text")
    markdown = (f"{CAPTION_PREFIX}{caption}\n\n" if caption else "") + pipe_table(header, rows)
    # Calendars have headers and rows too, but next to no text in a cell.
    return Written(markdown, written, depth > 0 and len(rows) > 1 and written > 3 * len(table.cells))


def _cell_texts(cells: list[LexborNode], writer: InlineWriter) -> list[str]:
    """All cells are tidied as one string, which is several times faster than one by one."""
    pieces = writer.pieces
    for cell in cells:
        writer.write_children(cell)
        pieces.append(CELL)
    text = " ".join("".join(pieces).split()).replace("|", f"{BACKSLASH}|")
    pieces.clear()
    if BREAK in text:
        text = _BREAKS.sub(BREAK, text).replace(f" {BREAK}", BREAK)
    return [cell.strip(f" {BREAK}") for cell in text.split(CELL)[:-1]]


def _grid(table: Table) -> Grid:
    spanning = {cell.mem_id for cell in table.node.css("[colspan], [rowspan]")}
    grid = _spanned_grid(table, spanning) if spanning else [list(row) for row in table.rows]
    width = max(map(len, grid))
    limits.check(width * len(grid), limits.TABLE_CELLS, "cells in one table")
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
        limits.check(area, limits.TABLE_CELLS, "cells in one table")
        grid.append(row)
    return grid


def _span(value: str | None) -> int:
    return int(match[1]) if value and (match := _SPAN.match(value)) else 1


def _without_blanks(grid: Grid, texts: list[str]) -> Grid:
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


def _is_banner(row: list[int]) -> bool:
    return len(row) > 1 and row[0] == row[-1]


def _is_title(cell: int, table: Table, texts: list[str]) -> bool:
    return cell in table.headers or bool(table.head_rows) or _BOLD.fullmatch(texts[cell]) is not None


def _header_depth(grid: Grid, table: Table, texts: list[str]) -> int:
    """How many rows at the top name the columns."""
    head_end = table.rows[table.head_rows - 1].stop if table.head_rows else 0
    depth = 0
    for row in grid[:_MAX_HEADER_ROWS]:
        if _is_banner(row) or not all(cell in table.headers or cell < head_end or not texts[cell] for cell in row):
            break
        # A further row of <th> belongs to the header only if the one above leaves it something to subdivide.
        if depth and max(row) >= head_end and len(set(grid[depth - 1])) == len(row) and not set(row) & set(grid[0]):
            break
        depth += 1
    if depth:
        return depth if depth < len(grid) else 1
    return _unmarked_header_depth(grid, table, texts)


def _unmarked_header_depth(grid: Grid, table: Table, texts: list[str]) -> int:
    """Many tables use <td> throughout; their header shows by being bold, or by being the only row of labels."""
    if len(grid) < 2 or _is_banner(grid[0]):
        return 0
    first = [texts[cell] for cell in grid[0]]
    marked = [cell in table.headers or _BOLD.fullmatch(texts[cell]) is not None for cell in grid[0] if texts[cell]]
    if not all(marked):
        labels = all(first[1:]) and not any(
            _NUMBER.fullmatch(text) or len(text) > 40 or CLOSE in text or text.endswith((":", "：")) for text in first
        )
        numeric = any(all(_NUMBER.match(texts[row[x]]) for row in grid[1:4]) for x in range(len(first)))
        if marked[0] or not labels or len(grid) < 3 or not (numeric or (len(first) > 2 and len(first) != 4)):
            return 0
    stacked = len(grid) > 2 and len(set(grid[0])) < len(first) and set(grid[0]) & set(grid[1]) - {-1}
    return 2 if stacked else 1


def _joined_header(column: tuple[int, ...], texts: list[str]) -> str:
    return " / ".join(dict.fromkeys(_plain_header(texts[cell]) for cell in column if texts[cell]))


def _plain_header(text: str) -> str:
    return ("".join(_EMPHASIS_MARKS.split(text)) if EMPHASIS in text else text).replace(BREAK, " ")
