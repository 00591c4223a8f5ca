"""Collects a table's cells, and tells a table of data from one that lays out a page."""

from dataclasses import dataclass, field

from selectolax.lexbor import LexborNode

from replay_archive.compiled import compiled
from replay_archive.html.tags import holds_any, tag_id, tag_ids

_TR, _TD, _TH, _CAPTION, _HEAD, _BODY, _FOOT = map(tag_id, ("tr", "td", "th", "caption", "thead", "tbody", "tfoot"))
_HEADLINE, _TABLE_OR_HEADLINE = tag_ids("h1"), tag_ids("table h1")
_PAGE_PARTS = tag_ids("table h1 h2 h3 form article pre")
_SHORT_CELL = 30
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
    spanning: dict[int, tuple[str, str]] = field(default_factory=dict)
    """The colspan and rowspan of the cells that have either."""


def read_table(node: LexborNode) -> Table:
    table = Table(node)
    groups, feet = [], []
    for child in node.iter():
        if (tag := child.tag_id) in (_BODY, _HEAD):
            groups.append(child)
        elif tag == _FOOT:
            feet.append(child)
        elif tag == _CAPTION and table.caption is None:
            table.caption = child
    for group in groups + feet:
        first_row = len(table.rows)
        _read_rows(group, table)
        table.group_ends += [len(table.rows)] * (len(table.rows) - first_row)
        if first_row == 0 and group.tag_id == _HEAD:
            table.head_rows = len(table.rows)
    return table


@compiled("read_rows")
def _read_rows(group: LexborNode, table: Table) -> None:
    cells = table.cells
    for row in group.iter():
        if row.tag_id != _TR:
            continue
        start = len(cells)
        for cell in row.iter():
            if (tag := cell.tag_id) == _TH:
                table.headers.add(len(cells))
            elif tag != _TD:
                continue
            if (attributes := cell.attributes) and ("colspan" in attributes or "rowspan" in attributes):
                table.spanning[len(cells)] = (attributes.get("colspan") or "", attributes.get("rowspan") or "")
            cells.append(cell)
        table.rows.append(range(start, len(cells)))


def holds_data(table: Table, *, nested: bool) -> bool:
    wide_rows = len([row for row in table.rows if len(row) > 1])
    headed = bool(table.headers or table.head_rows or table.caption)
    if table.node.attrs.get("role") in ("presentation", "none") and not headed:
        return False
    if wide_rows < (1 if headed else 2):
        return False
    if headed and wide_rows > 2 and not _may_be_layout(table.node, nested):
        return True
    return _is_infobox(table, wide_rows) or not _is_mostly_frames(table.cells)


def _may_be_layout(node: LexborNode, nested: bool) -> bool:
    """Selectors are slow, so this one is tried only where it can match."""
    return (nested or holds_any(node, _TABLE_OR_HEADLINE)) and node.css_first("td table th, h1") is not None


def _is_infobox(table: Table, wide_rows: int) -> bool:
    """Rows of a label and its value make one, however large the tables within it."""
    labelled = [row for row in table.rows if len(row) == 2 and row[0] in table.headers and row[1] not in table.headers]
    return len(labelled) > max(2, wide_rows / 2) and not holds_any(table.node, _HEADLINE)


def _is_mostly_frames(cells: list[LexborNode]) -> bool:
    """The largest cells come first, since looking into a cell is slow and a few of them usually decide."""
    sizes = [len(cell.text(strip=True)) for cell in cells]
    large = sorted((number for number, size in enumerate(sizes) if size > _SHORT_CELL), key=sizes.__getitem__)
    half, framed, unseen = sum(sizes) / 2, 0, sum(map(sizes.__getitem__, large))
    while framed <= half < framed + unseen:
        number = large.pop()
        unseen -= sizes[number]
        framed += sizes[number] if _is_frame(cells[number], sizes[number]) else 0
    return framed > half


def _is_frame(cell: LexborNode, size: int) -> bool:
    """Whether a cell holds a part of the page rather than a value."""
    if holds_any(cell, _PAGE_PARTS):
        return True
    return size > _LONG_CELL and len(cell.css("p, br, li, div")) >= 4
