"""A page as the pieces that can be shown alone: table rows, headings, list items and sentences."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

from replay_archive.markdown import is_rule, strip_markup

PASSAGE_CHARS = 240
_SENTENCE_END = re.compile(
    r"""[.!?。！？；](?:(?<=[。！？；])[”’）]?|(?:(?<![^\w.][A-Z]\.)(?<!\.[A-Z]\.)(?<!\b[MD]r\.)(?<!\b(?:Ms|St|No|vs)\.)"""
    r"""(?<!\bMrs\.)(?<!\bProf\.)|(?! ))["'”’)\]]?(?:\[\w{1,9}\]){0,9} (?=[^a-z ]))""",
    re.A,
)
_CLAUSE_ENDS = ("; ", "，", ", ", "、", " ")


@dataclass(frozen=True)
class Passages:
    texts: list[str]
    """Each ends with what sets it off from the next: a line feed, a space, or nothing."""
    table_bounds: list[int]
    """For each table, the number of its header and that of the first passage after it."""
    lines: list[int]
    """The line of the Markdown that each came from."""


def cut_passages(markdown: str) -> Passages:
    texts: list[str] = []
    bounds: list[int] = []
    lines: list[int] = []
    in_table = False
    for number, line in enumerate(strip_markup(markdown).split("\n")):
        if line[:1] == "|":
            if not in_table and texts and is_rule(line):
                bounds.append(len(texts) - 1)
                in_table = True
                continue
        else:
            if in_table:
                bounds.append(len(texts))
                in_table = False
            if not (line := line.strip()) or line[:3] == "```":
                continue
            if len(line) > PASSAGE_CHARS:
                *sentences, line = split_sentences(line)
                texts += sentences
                lines += [number] * len(sentences)
        texts.append(f"{line}\n")
        lines.append(number)
    return Passages(texts, [*bounds, len(texts)] if in_table else bounds, lines)


def header_of(table_bounds: Sequence[int], number: int) -> int | None:
    """The header of the table that this passage is a row of."""
    place = bisect_right(table_bounds, number)
    return table_bounds[place - 1] if place % 2 and table_bounds[place - 1] < number else None


def split_sentences(line: str) -> list[str]:
    """Sentences that add up to the line. A long one is cut again at a comma or a space."""
    pieces, start = [], 0
    for end in (*map(re.Match.end, _SENTENCE_END.finditer(line)), len(line)):
        while end - start > PASSAGE_CHARS + 100:
            cut = break_before(line, start + PASSAGE_CHARS // 2, start + PASSAGE_CHARS)
            pieces.append(line[start:cut])
            start = cut
        if start < end:
            pieces.append(line[start:end])
        start = end
    return pieces


def break_before(text: str, earliest: int, latest: int) -> int:
    """The best place to cut, between two offsets."""
    for mark in _CLAUSE_ENDS:
        if (found := text.rfind(mark, earliest, latest)) >= 0:
            return found + len(mark)
    return latest
