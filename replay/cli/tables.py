"""Plain tables in the terminal."""

from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from replay.cli.output import print_text, printable

_MAX_CELL_CHARS = 120


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], *, figures_from: int | None = None) -> None:
    """Columns from `figures_from` on are set to the right."""
    texts = len(header) if figures_from is None else figures_from
    columns = (Column(name, overflow="fold", justify="left" if n < texts else "right") for n, name in enumerate(header))
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        # As Text, since rich would read square brackets in a plain string as markup.
        table.add_row(*(Text(_shortened("" if cell is None else str(cell))) for cell in row))
    console = Console(color_system=None)
    with console.capture() as drawn:
        console.print(table)
    print_text("\n".join(map(str.rstrip, drawn.get().splitlines())))


def _shortened(text: str) -> str:
    return printable(text[:_MAX_CELL_CHARS]) + "…" * (len(text) > _MAX_CELL_CHARS)
