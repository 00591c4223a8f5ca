"""Long pages in numbered parts. A row is never cut, and a table that goes on repeats its header."""

from collections.abc import Iterator
from typing import NamedTuple

from replay_archive.markdown import is_rule
from replay_index.v1.passages import break_before

PART_CHARS = 16_000
MIN_PART_CHARS = 200


class Part(NamedTuple):
    text: str
    first_line: int


class _Unit(NamedTuple):
    """Text that stays in one part."""

    text: str
    line: int
    reopening: str = ""
    """What a part that starts here begins with: a table's header, or a code fence."""
    closing: str = ""
    """What the part before it then ends with."""


def cut_parts(markdown: str, size: int) -> list[Part]:
    """Each part has at most about `size` characters, unless one row with its header is longer."""
    if len(markdown) <= size:
        return [Part(markdown, 0)]
    parts: list[Part] = []
    texts: list[str] = []
    used = first_line = 0
    for unit in _bind_headings(_units(markdown.split("\n"), size), size):
        if used + len(unit.text) > size and used and unit.text.strip():
            parts.append(Part(("".join(texts) + unit.closing).strip("\n"), first_line))
            texts, used, first_line = [unit.reopening], len(unit.reopening), unit.line
        texts.append(unit.text)
        used += len(unit.text)
    return [*parts, Part("".join(texts).strip("\n"), first_line)]


def _units(lines: list[str], size: int) -> Iterator[_Unit]:
    header = fence = ""
    number = 0
    while number < len(lines):
        line, step = lines[number], 1
        if fence and line.strip().startswith(fence) and not line.strip(" `"):
            yield _Unit(f"{line}\n", number, f"{fence}\n", fence)
            fence = ""
        elif fence:
            yield from (_Unit(piece, number, f"{fence}\n", fence) for piece in _pieces(line, size))
        elif line.startswith("|") and header:
            yield _Unit(f"{line}\n", number, header)
        elif line.startswith("|") and number + 1 < len(lines) and is_rule(lines[number + 1]):
            header = f"{line}\n{lines[number + 1]}\n"
            step = 3 if number + 2 < len(lines) and lines[number + 2].startswith("|") else 2
            yield _Unit("\n".join([*lines[number : number + step], ""]), number)
            # Repeating a header that fills a part would multiply the page's size.
            header = header if len(header) < 4 * size else "\n"
        else:
            header = ""
            if line.startswith("```"):
                fence = line[: len(line) - len(line.lstrip("`"))][:20]
            yield from (_Unit(piece, number) for piece in _pieces(line, size))
        number += step


def _pieces(line: str, size: int) -> Iterator[str]:
    start = 0
    while len(line) - start >= size:
        cut = break_before(line, start + size // 2, start + size - 1)
        yield line[start:cut]
        start = cut
    yield f"{line[start:]}\n"


def _bind_headings(units: Iterator[_Unit], size: int) -> Iterator[_Unit]:
    """A heading stays with what follows it."""
    heading: _Unit | None = None
    for unit in units:
        waits = not unit.reopening and (unit.text.startswith("#") or (heading is not None and unit.text == "\n"))
        if heading and len(heading.text) + len(unit.text) <= size:
            unit = heading._replace(text=heading.text + unit.text)
        elif heading:
            yield heading
        heading = unit if waits else None
        if not waits:
            yield unit
    if heading:
        yield heading
