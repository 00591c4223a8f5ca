"""Stand-ins for Markdown's punctuation while a page is written.

Escaping each text node costs more than the rest of the walk. So page text goes out raw, our own punctuation goes
out as characters that the parser never yields, and `finish` escapes a whole block and swaps them in at once. They are
lone surrogates, but for the commonest: NUL ends a link's label, which keeps most lines at one byte a character.
"""

import re

from replay_archive.compiled import compiled
from replay_archive.writing import BLOCK_START, INVISIBLE, escape_inline

CLOSE = "\0"
_RARE_STAND_INS = {mark: chr(0xD800 + ord(mark)) for mark in "[*`\\<!"}
_STAND_INS = _RARE_STAND_INS | {"]": CLOSE}
_VERBATIM = str.maketrans(_STAND_INS)

TICK = _STAND_INS["`"]
BACKSLASH = _STAND_INS["\\"]
IMAGE = _STAND_INS["!"] + _STAND_INS["["]
BREAK = "\ud900"
"""A line break inside a cell."""
EMPHASIS = "\ud903"
"""Surrounds emphasised text, whose first character is then the number of stars."""

LETTER = re.compile("[0-9A-Za-z\xc0-\u1fff\u3040-\ud7a3]")
"""Or digit. `str.isalnum` would tie the text of pages to the Unicode version of each Python."""


_BANG_BEFORE_LINK = re.compile(r"!(?=\[)")
_UNSEEN = INVISIBLE.replace(CLOSE, "")
_INVISIBLE = re.compile(f"[{_UNSEEN}]")
_RARE = re.compile(rf"[*`\\<!{''.join(_RARE_STAND_INS.values())}{_UNSEEN}]")


def drop_invisible(text: str) -> str:
    return _INVISIBLE.sub("", text)


def verbatim(text: str) -> str:
    """Text that `finish` will not escape."""
    return text.translate(_VERBATIM)


def escape_start(line: str) -> str:
    """Keeps a line of text from reading as a heading, an item, a quotation or a row."""
    start = BLOCK_START.match(line)
    return f"{start[0]}{BACKSLASH}{line[start.end() :]}" if start else line


@compiled("finish")
def finish(block: str) -> str:
    """Most blocks hold nothing but words, links and emphasis, and one scan tells."""
    if rare := _RARE.search(block):
        visible = block[: rare.start()] + drop_invisible(block[rare.start() :])
        block = "\\!".join(_BANG_BEFORE_LINK.split(escape_inline(visible)))
    elif "]" in block:
        block = escape_inline(block)
    if EMPHASIS in block:
        block = _with_stars(block)
    if rare:
        for mark, stand_in in _RARE_STAND_INS.items():
            block = block.replace(stand_in, mark)
    return block.replace(CLOSE, "]").replace(BREAK, "<br>")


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
