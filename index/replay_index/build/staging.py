"""Everything that the workers extracted, gathered on disk so that a build's memory does not grow with its input."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from replay_archive import urls
from replay_archive.captures import Capture, Revisit
from replay_archive.problems import Place, Problem
from replay_index.blobs import decompress, digest_of
from replay_index.build.extraction import PartIndex, Restored
from replay_index.catalog import COLUMNS, PLACEHOLDERS, SEARCH_ORDER, StoredCapture, open_scratch_database

_EXTENT = "part, offset, body_size, page_size, prepared_size"
_CAPTURE_WIDTH = len(StoredCapture._fields)


class Staged(NamedTuple):
    capture: StoredCapture
    part: str
    offset: int
    body_size: int
    page_size: int
    prepared_size: int


class Staging:
    def __init__(self, database: Path, parts: Path) -> None:
        self.problems: list[Problem] = []
        self.refusals: Counter[str] = Counter()
        self._parts = parts
        self._database = open_scratch_database(database)
        self._database.execute(f"CREATE TABLE staged({COLUMNS}, record_id, payload_digest, refused, {_EXTENT})")
        self._database.execute(f"CREATE TABLE searched({COLUMNS}, {_EXTENT})")
        self._database.execute("CREATE TABLE revisits(fields)")

    def close(self) -> None:
        self._database.close()

    def add_part(self, name: str, index: PartIndex) -> None:
        rows = ([*row[:-4], name, *row[-4:]] for row in index.captures)
        self._database.executemany(f"INSERT INTO staged VALUES ({PLACEHOLDERS}, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
        self._database.executemany("INSERT INTO revisits VALUES (?)", ([json.dumps(row)] for row in index.revisits))
        self.problems += [Problem(*row) for row in index.problems]
        self.refusals.update(index.refusals)

    def count(self) -> int:
        return int(self._database.execute("SELECT count(*) FROM staged WHERE NOT refused").fetchone()[0])

    def restore_revisits(self) -> Iterator[Restored]:
        """Call once all input has been added, since a revisit's original may be in any file."""
        if not self._database.execute("SELECT 1 FROM revisits LIMIT 1").fetchone():
            return
        # Restored revisits are added while this runs, and which of them have arrived must not matter.
        (last,) = self._database.execute("SELECT max(rowid) FROM staged").fetchone()
        for column in ("record_id", "payload_digest", "key"):
            self._database.execute(f"CREATE INDEX by_{column} ON staged({column})")
        for (fields,) in self._database.execute("SELECT fields FROM revisits"):
            where, what = json.loads(fields)
            place, revisit = Place(*where), Revisit(*what)
            if original := self._original(revisit, last):
                yield Restored(place, self._restore(revisit, original))
            else:
                reason = f"{revisit.url} is a revisit of a record that is not in the input; add the file that holds it"
                self.problems.append(place.problem(reason))

    def _original(self, revisit: Revisit, last_row: int) -> Staged | None:
        key, target = urls.loose_key(revisit.refers_to_url), revisit.refers_to_url
        searches: list[tuple[str, tuple[object, ...]]] = [
            ("record_id = ?", (revisit.refers_to_id,)),
            ("key = ? AND url = ? AND captured_at = ?", (key, target, revisit.refers_to_date)),
        ]
        if revisit.not_modified:
            # Its digest may be that of its own empty reply, which says nothing about the original.
            searches += [
                ("payload_digest = ? AND digest != ?", (revisit.payload_digest, digest_of(b""))),
                ("key = ? AND url = ? AND status = 200 AND captured_at <= ?", (key, target, revisit.captured_at)),
            ]
        else:
            searches.append(("payload_digest = ?", (revisit.payload_digest,)))
        for condition, values in searches:
            statement = (
                f"SELECT {COLUMNS}, {_EXTENT} FROM staged WHERE {condition} AND rowid <= ? AND origin = 'web' "
                f"ORDER BY url = ? DESC, status = 200 DESC, captured_at DESC, {COLUMNS} LIMIT 1"
            )
            if row := self._database.execute(statement, (*values, last_row, target)).fetchone():
                return _staged(row)
        return None

    def _restore(self, revisit: Revisit, original: Staged) -> Capture:
        earlier = original.capture
        return Capture(
            url=revisit.url,
            captured_at=revisit.captured_at,
            status=revisit.status or earlier.status,
            content_type=revisit.content_type or earlier.content_type,
            body=decompress(self.read(original)[0]),
            location=revisit.location if revisit.status else earlier.location,
            truncated=bool(earlier.truncated),
        )

    def by_spelling(self) -> Iterator[list[Staged]]:
        """The captures of each URL with those of its other spellings, in an order that the input's does not affect."""
        rows = self._database.execute(f"SELECT {COLUMNS}, {_EXTENT} FROM staged WHERE NOT refused ORDER BY {COLUMNS}")
        for _, group in groupby(map(_staged, rows), key=lambda staged: staged.capture.key):
            yield list(group)

    def mark_searched(self, staged: Staged) -> None:
        row = (*staged.capture, *staged[1:])
        self._database.execute(f"INSERT INTO searched VALUES ({PLACEHOLDERS}, ?, ?, ?, ?, ?)", row)

    def in_search_order(self) -> Iterator[Staged]:
        return map(_staged, self._database.execute(f"SELECT * FROM searched ORDER BY {SEARCH_ORDER}"))

    def read(self, staged: Staged) -> tuple[bytes, bytes]:
        """The compressed body and page."""
        data = self._read(staged.part, staged.offset, staged.body_size + staged.page_size)
        return data[: staged.body_size], data[staged.body_size :]

    def read_prepared(self, staged: Staged) -> bytes:
        return self._read(staged.part, staged.offset + staged.body_size + staged.page_size, staged.prepared_size)

    def _read(self, part: str, offset: int, size: int) -> bytes:
        file = os.open(f"{self._parts}/{part}", os.O_RDONLY)
        try:
            return os.pread(file, size, offset)
        finally:
            os.close(file)


def _staged(row: tuple[Any, ...]) -> Staged:
    return Staged(StoredCapture._make(row[:_CAPTURE_WIDTH]), *row[_CAPTURE_WIDTH:])
