"""Which rows of a table name its columns."""

import re
from itertools import takewhile

from replay_archive.html.marks import BREAK, CLOSE, EMPHASIS
from replay_archive.html.tables.grid import Grid, is_banner
from replay_archive.html.tables.reading import Table

_BOLD = re.compile(f"{EMPHASIS}2[^{EMPHASIS}]*+{EMPHASIS}")
_EMPHASIS_MARKS = re.compile(f"{EMPHASIS}[12]([^{EMPHASIS}]*+){EMPHASIS}")
_NUMBER = re.compile(r"[-+$€£¥]?[0-9][0-9.,:% ]*+")
_NO_LABEL = re.compile(r"^[-+$€£¥]?[0-9][0-9.,:/%–\- ]*+$|[:：]$")
_LINK_TARGET = re.compile(rf"{CLOSE}\(\S*+")
_LABEL = 40
_MAX_HEADER_ROWS = 5


def is_title(cell: int, table: Table, texts: list[str]) -> bool:
    return cell in table.headers or bool(table.head_rows) or _BOLD.fullmatch(texts[cell]) is not None


def lift_header(grid: Grid, table: Table, texts: list[str]) -> int:
    """Moves the header above any notes that span the table before it, and returns its number of rows."""
    notes = len(list(takewhile(is_banner, grid[:_MAX_HEADER_ROWS])))
    if notes and (len(grid[0]) < 3 or len(grid) < notes + 3):
        return 0
    depth = _header_depth(grid[notes:], table, texts)
    grid[: notes + depth] = grid[notes : notes + depth] + grid[:notes]
    return depth


def _header_depth(grid: Grid, table: Table, texts: list[str]) -> int:
    """How many rows at the top name the columns."""
    head_end = table.rows[table.head_rows - 1].stop if table.head_rows else 0
    depth = 0
    for row in grid[:_MAX_HEADER_ROWS]:
        if is_banner(row) or not all(cell in table.headers or cell < head_end or not texts[cell] for cell in row):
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
    if len(grid) < 2 or is_banner(grid[0]):
        return 0
    marked = [cell in table.headers or _BOLD.fullmatch(texts[cell]) is not None for cell in grid[0] if texts[cell]]
    if not (all(marked) or _starts_with_labels([[texts[cell] for cell in row] for row in grid[:4]], marked[0])):
        return 0
    is_stacked = len(grid) > 2 and len(set(grid[0])) < len(grid[0]) and set(grid[0]) & set(grid[1]) - {-1}
    return 2 if is_stacked else 1


def _starts_with_labels(rows: list[list[str]], first_is_marked: bool) -> bool:
    first, *rest = rows
    labels = ["".join(_LINK_TARGET.split(text)) for text in first]
    if len(rest) < 2 or not all(labels[1:]) or any(len(label) > _LABEL or _NO_LABEL.search(label) for label in labels):
        return False
    if any(all(_NUMBER.fullmatch(row[x]) for row in rest) for x in range(len(first))):
        return len(first) > 2 or not first_is_marked
    # Two or four columns of words are as likely to be pairs of a name and a value.
    return len(first) not in (2, 4) and not first_is_marked and labels == first


def joined_header(column: tuple[int, ...], texts: list[str]) -> str:
    return " / ".join(dict.fromkeys(plain_header(texts[cell]) for cell in column if texts[cell]))


def plain_header(text: str) -> str:
    return ("".join(_EMPHASIS_MARKS.split(text)) if EMPHASIS in text else text).replace(BREAK, " ")
