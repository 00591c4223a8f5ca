"""Writing CSV that a spreadsheet opens as text, never as formulas."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

_FORMULA = re.compile(r"[\t\r\n]|\s*+(?![-+]?[\d.,]*+%?\Z)[-=+@＝＋－＠]")


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A cell that would run as a formula gets a leading apostrophe. The byte order mark lets Excel read Chinese."""
    with path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(_as_text, header))
        writer.writerows(map(_as_text, row) for row in rows)


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
