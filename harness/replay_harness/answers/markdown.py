"""Markdown tables as models write them, which is looser than any Markdown parser allows."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from replay_harness.answers.grid import Grid

_OPENING = re.compile(r"^[ \t>]*+(?:```(?:markdown|md)?\{?[ \t]*+)?", re.I)
_RULE = re.compile(r"[\s|:+]*+[-–—=][-–—=\s|:+]*+")
# A pipe inside a link or after a backslash does not end a cell.
_CELL_END = re.compile(r"\\\||\[[^\[\]]{0,300}+\]\(https?://[^\s)]{1,2000}+\)|(\|)")


class _Line(NamedTuple):
    cells: list[str]
    is_rule: bool
    is_framed: bool  # starts with a pipe
    follows: str  # what lies between it and the last line with pipes: "row" for nothing, "gap" or "prose"
    start: int
    end: int


def markdown_tables(text: str) -> Iterator[Grid]:
    lines = list(_lines_with_pipes(text))
    grid, framed = None, False
    for line, after in zip(lines, [*lines[1:], None], strict=False):
        if line.is_rule and not (grid and grid.rows and _is_dashes_for_blanks(line)):
            continue
        is_last = after is None or after.follows == "prose"
        is_ruled = after is not None and not is_last and after.is_rule
        if grid and _continues(grid, line, framed=framed, is_ruled=is_ruled):
            if line.cells != grid.header and any(line.cells):
                grid.rows.append(line.cells)
            grid.end = line.end
            continue
        if grid:
            yield grid
        header, framed = line.cells, line.is_framed
        if after and is_ruled and after.is_framed and not framed and len(header) == len(after.cells) + 1:
            header, framed = header[1:], True  # the header starts on a line of prose
        grid = Grid(header, [], line.start, line.end) if is_ruled or (framed and not is_last) else None
    if grid:
        yield grid


def _is_dashes_for_blanks(line: _Line) -> bool:
    return all(len(cell) <= 1 for cell in line.cells)


def _continues(grid: Grid, line: _Line, *, framed: bool, is_ruled: bool) -> bool:
    fits = len(line.cells) == len(grid.header)
    if line.follows == "row":
        return fits or (line.is_framed == framed and not is_ruled)
    # Rows go on after a blank line or a subheading, unless they start a table of their own.
    if is_ruled and (line.follows == "prose" or grid.rows):
        return False
    return fits and line.is_framed


def _lines_with_pipes(text: str) -> Iterator[_Line]:
    follows, end = "prose", -1
    for written in text.split("\n"):
        start, end = end + 1, end + 1 + len(written)
        line = written.strip()
        if not line.startswith("|"):
            line = _OPENING.sub("", line)
            line = line.replace("｜", "|") if line.startswith("｜") else line
        if "|" not in line:
            if not (line and _RULE.fullmatch(line) and "+" in line):
                follows = "prose" if written.strip() or follows == "prose" else "gap"
            continue
        if line.endswith("```"):
            line = line.removesuffix("```").removesuffix("}").rstrip()
        yield _Line(_cells(line), _RULE.fullmatch(line) is not None, line[0] == "|", follows, start, end)
        follows = "row"


def _cells(line: str) -> list[str]:
    if "\\|" in line or "](" in line:
        ends = [match.start() for match in _CELL_END.finditer(line) if match[1]]
        cells = [line[a + 1 : b].replace("\\|", "|") for a, b in zip([-1, *ends], [*ends, len(line)], strict=True)]
    else:
        cells = line.split("|")
    return list(map(str.strip, cells[not cells[0] : len(cells) - (not cells[-1])]))
