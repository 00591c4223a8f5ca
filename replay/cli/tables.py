"""Plain tables in the terminal."""

import sys
from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from replay.cli.output import printable

_MAX_CELL_CHARS = 120
_UNFOLDED_WIDTH = 10_000


def table_text(header: Sequence[str], rows: Iterable[Sequence[object]], *, figures_from: int | None = None) -> str:
    """Columns from `figures_from` on are set to the right. A table without figures is folded to fit a terminal."""
    texts = len(header) if figures_from is None else figures_from
    columns = (
        Column(_cell(name), overflow="fold", justify="left" if n < texts else "right") for n, name in enumerate(header)
    )
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(_cell, row))
    folds = figures_from is None and sys.stdout.isatty()
    console = Console(color_system=None)
    if not folds:
        console.size = _UNFOLDED_WIDTH, console.height
    with console.capture() as drawn:
        console.print(table)
    return "\n".join(map(str.rstrip, drawn.get().splitlines()))


def _cell(value: object) -> Text:
    """As Text, since rich would read square brackets in a plain string as markup."""
    text = "" if value is None else str(value)
    return Text(printable(text[:_MAX_CELL_CHARS]) + "…" * (len(text) > _MAX_CELL_CHARS))
