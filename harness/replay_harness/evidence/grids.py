"""A page's table as records under labels, read as it stands and turned on its side."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from replay_archive.markdown import Table, strip_markup
from replay_harness.evidence.agreement import read_cell
from replay_harness.evidence.finding import excerpt
from replay_harness.evidence.names import Name, cell_spellings, spellings, without_shared_word
from replay_harness.evidence.wording import squeezed

Headings = tuple[str, ...]
Place = tuple[int, int]  # a record and a column

_MAX_TURNED_LABELS = 300
_MAX_NAME_CHARS = 2_000


@dataclass(frozen=True, eq=False)
class Grid:
    """Cells keep their markup. `banners` has, for each record, the last row above it that spans the table."""

    headings: Headings
    labels: Sequence[str]
    records: Sequence[Sequence[str]]
    banners: Sequence[str]
    upright: "Grid | None" = None
    """The same table as it stands, if this one is turned."""

    @cached_property
    def letters(self) -> str:
        return squeezed(strip_markup("\n".join(" ".join(record) for record in self.records)))

    def find(self, name: Name, column: int) -> tuple[list[int], bool]:
        """The records that have the name in this column, and whether they have it exactly."""
        exact, loose = self._index(column)
        if found := _look_up(exact, name.exact):
            return found, True
        return _look_up(loose, name.exact) or _look_up(exact, name.loose), False

    @cached_property
    def _indexes(self) -> dict[int, tuple[dict[object, list[int]], dict[object, list[int]]]]:
        return {}

    def _index(self, column: int) -> tuple[dict[object, list[int]], dict[object, list[int]]]:
        if column not in self._indexes:
            exact: dict[object, list[int]] = defaultdict(list)
            loose: dict[object, list[int]] = defaultdict(list)
            cells = [record[column][:_MAX_NAME_CHARS] for record in self.records]
            shortened = without_shared_word([next(iter(read_cell(cell).wholes), "") for cell in cells])
            for n, (cell, short) in enumerate(zip(cells, shortened, strict=True)):
                whole, shorter = cell_spellings(cell)
                for spelling in whole:
                    exact[spelling].append(n)
                for spelling in shorter | spellings(short):
                    loose[spelling].append(n)
            self._indexes[column] = exact, loose
        return self._indexes[column]

    def quote(self, record: int, column: int) -> str:
        """The row of the page in which the cell stands."""
        cells, at = self.records[record], column
        if self.upright:
            cells, at = [self.labels[column], *(each[column] for each in self.records)], record + 1
        texts = [strip_markup(cell) for cell in cells]
        start = sum(len(text) + len(" | ") for text in texts[:at])
        return excerpt(" | ".join(texts), start, start + len(texts[at]))


def _look_up(index: dict[object, list[int]], wanted: frozenset[object]) -> list[int]:
    return sorted({n for spelling in wanted for n in index.get(spelling, ())})


def read_grids(table: Table, headings: Headings) -> Iterator[Grid]:
    header, records, banners, banner = table.header, [], [], ""
    for row in table.rows:
        if len(row) > 2 and row[0] and not any(row[1:]):
            banner = strip_markup(row[0])
        else:
            records.append(row)
            banners.append(banner)
    if not records or len(header) < 2:
        return
    # Many pages mark no header, and simply put the labels in the first row.
    skipped = 0 if any(header) or len(records) < 2 else 1
    labels = [strip_markup(cell) for cell in (records[0] if skipped else header)]
    upright = Grid(headings, labels, records, banners)
    yield upright
    lines = records if skipped or not any(header) else [header, *records]
    if len(lines) <= _MAX_TURNED_LABELS:
        first, *columns = zip(*lines, strict=True)
        yield Grid(headings, [strip_markup(cell) for cell in first], columns, [""] * len(columns), upright)
