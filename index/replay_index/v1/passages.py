"""A page as the pieces that can be shown alone: table rows, headings, list items and sentences."""

import re
from dataclasses import dataclass

from replay_archive.markdown import is_rule, strip_markup

PASSAGE_CHARS = 240
NO_HEADER = 0xFFFFFFFF
_SENTENCE_END = re.compile(r"""[.!?]["'”’)\]]?(?:\[\w{1,9}\]){0,9} (?=[^a-z ])|[。！？；][”’）]?""", re.A)
_ABBREVIATION = re.compile(r"\b(?:[A-Z]|Mr|Mrs|Ms|Dr|St|No|Prof|vs)\. $", re.A)
_CLAUSE_ENDS = ("; ", "，", ", ", "、", " ")


@dataclass(frozen=True)
class Passages:
    texts: list[str]
    headers: list[int]
    """For a table row, the number of the passage that is its header; otherwise NO_HEADER."""
    lines: list[int]
    """The line of the Markdown that each came from."""


def cut_passages(markdown: str) -> Passages:
    texts: list[str] = []
    headers: list[int] = []
    lines: list[int] = []
    header = NO_HEADER
    for number, line in enumerate(strip_markup(markdown).split("\n")):
        if line.startswith("|"):
            if line.startswith(("| -", "|-", "| :", "|:")) and header == NO_HEADER and texts and is_rule(line):
                header = len(texts) - 1
                continue
            pieces = [line]
        else:
            header = NO_HEADER
            if not (line := line.strip()) or line.startswith("```"):
                continue
            pieces = split_sentences(line) if len(line) > PASSAGE_CHARS else [line]
        texts += pieces
        headers += [header] * len(pieces)
        lines += [number] * len(pieces)
    return Passages(texts, headers, lines)


def split_sentences(line: str) -> list[str]:
    """Sentences, of which a long one is cut again at a comma or a space."""
    pieces, start = [], 0
    ends = [
        end.end() for end in _SENTENCE_END.finditer(line) if not _ABBREVIATION.search(line, end.end() - 7, end.end())
    ]
    for end in (*ends, len(line)):
        while end - start > PASSAGE_CHARS + 100:
            cut = break_before(line, start + PASSAGE_CHARS // 2, start + PASSAGE_CHARS)
            pieces.append(line[start:cut])
            start = cut
        pieces.append(line[start:end])
        start = end
    return [text for piece in pieces if (text := piece.strip())]


def break_before(text: str, earliest: int, latest: int) -> int:
    """The best place to cut, between two offsets."""
    for mark in _CLAUSE_ENDS:
        if (found := text.rfind(mark, earliest, latest)) >= 0:
            return found + len(mark)
    return latest
