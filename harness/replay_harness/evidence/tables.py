"""Evidence in a page's tables: the cell where the entity's row meets the column."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from replay_archive.markdown import strip_markup
from replay_harness.evidence.agreement import Agreement, agreement
from replay_harness.evidence.claims import Claims
from replay_harness.evidence.finding import Finding
from replay_harness.evidence.grids import Grid
from replay_harness.evidence.labels import Likeness, likeness, read_label
from replay_harness.evidence.names import Name, cell_spellings
from replay_harness.evidence.wording import cased, squeezed, years
from replay_harness.values import is_placeholder

_MIN_VOTES = 3
_MAX_VOTERS = 200
_MAX_RECORDS = 200


class Record(NamedTuple):
    """A row of the page's table that names the entity, in the column `named_in`."""

    number: int
    named_in: int
    is_exact: bool


class Columns(NamedTuple):
    """The page's columns that may stand for one of the answer's."""

    positions: list[int]
    likeness: Likeness


class Alignment:
    """How one table of a page lines up with the claims."""

    def __init__(self, grid: Grid, claims: Claims) -> None:
        self.grid, self._claims = grid, claims
        self._setting = " ".join(grid.headings[-2:])
        self._records: dict[int, list[Record]] = {}
        self._inferred: dict[int, Columns] = {}

    @cached_property
    def _likeness(self) -> list[list[Likeness]]:
        return [[likeness(t, label, self._setting) for label in self.grid.labels] for t in self._claims.titles]

    @cached_property
    def _labelled(self) -> list[Columns]:
        """By their labels. A column goes to the title that fits it best."""
        best = [max(column) for column in zip(*self._likeness, strict=True)]
        found = []
        for alike in self._likeness:
            free = [n for n, level in enumerate(alike) if level >= max(best[n], Likeness.NEAR)]
            top = max((alike[n] for n in free), default=Likeness.UNKNOWN)
            found.append(Columns([n for n in free if alike[n] == top], top))
        return found

    def columns(self, column: int) -> Columns:
        if self._labelled[column].positions:
            return self._labelled[column]
        if column not in self._inferred:
            self._inferred[column] = Columns(self._infer(column), Likeness.UNKNOWN)
        return self._inferred[column]

    def _infer(self, column: int) -> list[int]:
        """A column under an unknown name is the one that gives the same values for most of the entities."""
        taken = {n for columns in self._labelled for n in columns.positions}
        free = [n for n, alike in enumerate(self._likeness[column]) if alike is Likeness.UNKNOWN and n not in taken]
        rows = [row for row in range(min(len(self._claims.rows), _MAX_VOTERS)) if free and self.records(row)]
        agreed = {
            n: [
                self._claims.rows[row][column]
                for row in rows
                if any(n != r.named_in and self.agrees(row, column, r.number, n) for r in self.records(row))
            ]
            for n in free
        }
        votes = Counter({n: len(values) for n, values in agreed.items() if len(set(values)) > 1})
        return [n for n, count in votes.most_common(1) if count >= _MIN_VOTES and 2 * count > len(rows)]

    def records(self, row: int) -> list[Record]:
        if row not in self._records:
            self._records[row] = self._find_records(row)
        return self._records[row]

    def _find_records(self, row: int) -> list[Record]:
        """One part of the key is in the row. The others are too, or in the headings or the banner above it."""
        entity = self._claims.entities[row]
        found: dict[int, Record] = {}
        for key, name in entity.items():
            for record in self._naming(key, name) if name.may_be_in(self.grid.letters) else ():
                if all(self._has(record, other) for at, other in entity.items() if at != key):
                    found.setdefault(record.number, record)
                if len(found) == _MAX_RECORDS:
                    break
        return list(found.values())

    def _naming(self, key: int, name: Name) -> Iterator[Record]:
        grid, labelled = self.grid, self._labelled[key]
        if labelled.likeness >= Likeness.SYNONYM:
            columns = labelled.positions
        elif grid.upright or not name.is_text:  # a bare number in any other column is no name
            columns = sorted({0, *labelled.positions})
        else:
            taken = {n for at in self._claims.value_columns for n in self._labelled[at].positions}
            columns = [n for n in range(len(grid.labels)) if n not in taken]
        for column in columns:
            numbers, is_exact = grid.find(name, column)
            yield from (Record(number, column, is_exact) for number in numbers)

    def _has(self, record: Record, name: Name) -> bool:
        for n, cell in enumerate(self.grid.records[record.number]):
            whole, shorter = cell_spellings(cell)
            if n != record.named_in and (whole & (name.exact | name.loose) or shorter & name.exact):
                return True
        above = (*self.grid.headings, self.grid.banners[record.number])
        return any(name.is_title_of(text) or name.mentions(cased(text)) for text in above)

    def agrees(self, row: int, column: int, record: int, position: int) -> Agreement:
        mine, theirs = read_label(self._claims.titles[column]), read_label(self.grid.labels[position])
        return agreement(self._claims.rows[row][column], self.grid.records[record][position], mine, theirs)

    def fit(self, row: int, record: int) -> int:
        """How many of the row's values the record gives."""
        return sum(
            any(self.agrees(row, column, record, n) for n in self.columns(column).positions)
            for column in self._claims.value_columns
        )

    def is_of_another_year(self, column: int, record: int, position: int) -> bool:
        """`Revenue 2020` is not in a row for 2019, nor under that heading."""
        wanted = read_label(self._claims.titles[column]).years
        if not wanted or read_label(self.grid.labels[position]).years:
            return False
        cells = zip(self.grid.labels, self.grid.records[record], strict=True)
        dated = [cell for label, cell in cells if read_label(label).bare in ("year", "年份", "年度", "年")]
        given = years(strip_markup(" ".join(dated))) or years(self.grid.banners[record])
        return bool(given) and not given & wanted

    @cached_property
    def asked_for(self) -> int:
        """1 if the question names the table's heading, -1 if it is about another year."""
        heading, context = self.grid.headings[-1], self._claims.context
        asked, given = years(context), years(heading)
        if asked and given and not any(min(asked) <= year <= max(asked) for year in given):
            return -1
        return int(bool(squeezed(heading)) and squeezed(heading) in squeezed(context))


class _Cell(NamedTuple):
    table: Alignment
    record: Record
    position: int
    likeness: Likeness


def find_in_tables(tables: Sequence[Alignment], row: int, column: int) -> Finding | None:
    """Where an entity has several rows, the one that fits the answer's row best decides for all of its cells."""
    has_exact = any(record.is_exact for table in tables for record in table.records(row))
    cells = [
        _Cell(table, record, position, table.columns(column).likeness)
        for table in tables
        for record in table.records(row)
        for position in table.columns(column).positions
        if position != record.named_in and not table.is_of_another_year(column, record.number, position)
        if record.is_exact or not has_exact
    ]
    if not cells:
        return None
    ranks = [_rank(cell, row) for cell in cells] if len(cells) > 1 else [()]
    top = max(ranks)
    best = [cell for cell, rank in zip(cells, ranks, strict=True) if rank == top]
    agreeing = [cell for cell in best if cell.table.agrees(row, column, cell.record.number, cell.position)]
    table, record, position, alike = (agreeing or best)[0]
    grid = table.grid
    given = strip_markup(grid.records[record.number][position])
    if not agreeing and is_placeholder(given):
        return None
    beside = grid.labels[position] if grid.upright else strip_markup(grid.records[record.number][record.named_in])
    return Finding(
        "supported" if agreeing else "contradicted",
        quote=grid.quote(record.number, position),
        basis="table" if alike > Likeness.UNKNOWN else "inferred_column",
        reason=f"under “{cased(grid.labels[position])[:80]}” the table gives “{cased(given)[:80]}”",
        essentials=(beside, given),
    )


def _rank(cell: _Cell, row: int) -> tuple[int, ...]:
    table = cell.table
    is_named = cell.likeness >= Likeness.SYNONYM
    return table.asked_for >= 0, is_named, table.fit(row, cell.record.number), table.asked_for, cell.likeness
