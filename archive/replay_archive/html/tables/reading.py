"""Collects a table's cells, and tells a table of data from one that lays out a page."""

from dataclasses import dataclass, field

from selectolax.lexbor import LexborNode

from replay_archive.html.inline import tag_id

_TR, _TD, _TH, _CAPTION, _HEAD, _BODY, _FOOT = map(tag_id, ("tr", "td", "th", "caption", "thead", "tbody", "tfoot"))
_LONG_CELL = 300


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


def read_table(node: LexborNode) -> Table:
    table = Table(node)
    children = list(node.iter())
    groups = [child for child in children if child.tag_id in (_HEAD, _BODY, _FOOT)]
    table.caption = next((child for child in children if child.tag_id == _CAPTION), None)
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
    sizes = [len(cell.text(strip=True)) for cell in table.cells]
    framed = sum(size for cell, size in zip(table.cells, sizes, strict=True) if size > 30 and _is_frame(cell, size))
    return framed * 2 <= sum(sizes)


def _is_frame(cell: LexborNode, size: int) -> bool:
    """Whether a cell holds a part of the page rather than a value."""
    if cell.css_first("table, h1, h2, h3, form, article, pre") is not None:
        return True
    return size > _LONG_CELL and len(cell.css("p, br, li, div")) >= 4
