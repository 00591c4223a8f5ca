"""Stand-ins for Markdown's punctuation while a page is written.

Escaping each text node costs more than the rest of the walk. So page text goes out raw, our own punctuation goes
out as lone surrogates, which the parser never yields, and `finish` escapes the whole page and swaps them in at once.
"""

import re

from replay_archive.writing import BLOCK_START, drop_invisible, escape_inline

_STAND_INS = {mark: chr(0xD800 + ord(mark)) for mark in "[]*`\\<!"}
_VERBATIM = str.maketrans(_STAND_INS)

CLOSE = _STAND_INS["]"]
TICK = _STAND_INS["`"]
BACKSLASH = _STAND_INS["\\"]
IMAGE = _STAND_INS["!"] + _STAND_INS["["]
BREAK = "\ud900"
"""A line break inside a cell."""
CELL = "\ud901"
BLOCK = "\ud902"
EMPHASIS = "\ud903"
"""Surrounds emphasised text, whose first character is then the number of stars."""

LETTER = re.compile("[0-9A-Za-z\xc0-\u1fff\u3040-\ud7a3]")
"""Or digit. `str.isalnum` would tie the text of pages to the Unicode version of each Python."""

_BANG_BEFORE_LINK = re.compile(r"!(?=\[)")


def verbatim(text: str) -> str:
    """Text that `finish` will not escape."""
    return text.translate(_VERBATIM)


def escape_start(line: str) -> str:
    """Keeps a line of text from reading as a heading, an item, a quotation or a row."""
    start = BLOCK_START.match(line)
    return f"{start[0]}{BACKSLASH}{line[start.end() :]}" if start else line


def finish(blocks: list[str]) -> list[str]:
    text = escape_inline(drop_invisible(BLOCK.join(blocks)))
    text = _with_stars(_BANG_BEFORE_LINK.sub(r"\\!", text))
    for mark, stand_in in _STAND_INS.items():
        text = text.replace(stand_in, mark)
    return text.replace(BREAK, "<br>").split(BLOCK)


def _with_stars(text: str) -> str:
    """Stars are left out where they would split a word or run into other stars."""
    parts = text.split(EMPHASIS)
    last = len(parts) - 2
    for at in range(1, last + 1, 2):
        marked, after = parts[at], parts[at + 1][:1]
        if (not after and at < last) or LETTER.search(parts[at - 1][-1:] + after):
            parts[at] = marked[1:]
        else:
            parts[at] = f"*{marked[1:]}*" if marked[0] == "1" else f"**{marked[1:]}**"
    return "".join(parts)
