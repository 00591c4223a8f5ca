"""What every format shares in writing Markdown: escapes, pipe tables and the removal of control characters."""

import re
from collections.abc import Iterable, Sequence

_CONTROLS = bytes([*range(9), *range(11, 32), 127])
# C1 controls, the soft hyphen, the zero-width space, direction marks and overrides, the word joiner and the BOM.
_INVISIBLE = (
    re.compile(rb"\xc2[\x80-\x9f\xad]"),
    re.compile(rb"\xe2(?:\x80[\x8b\x8e\x8f\xaa-\xae]|\x81[\xa0\xa6-\xa9])"),
)
_LINE_ENDS = ("\r\n", "\r", "\f", "\v", "\x85", "\u2028", "\u2029")
_INLINE_ESCAPES = (("\\", "\\\\"), ("*", "\\*"), ("`", "\\`"), ("](", "]\\("), ("<br>", "\\<br>"))
_BLOCK_MARK = r"(?:[0-9]{1,9}(?=[.)] )|(?=#{1,6} |[-+] |[>|]|---|===|~~~))"
BLOCK_START = re.compile(_BLOCK_MARK)
"""Ends where a backslash must go to keep a line from reading as a heading, an item, a quotation or a row."""
_BLOCK_STARTS = re.compile(rf"\n *+{_BLOCK_MARK}")


def clean(text: str) -> str:
    """Without lone surrogates, control characters and the invisible characters that would split a word."""
    data = text.encode("utf-8", "ignore").translate(None, _CONTROLS)
    if not data.isascii():
        for pattern in _INVISIBLE:
            data = pattern.sub(b"", data)
        data = data.replace(b"\xef\xbb\xbf", b"")
    return data.decode()


def clean_lines(text: str) -> str:
    """`clean`, with every kind of line end made a line feed."""
    for end in _LINE_ENDS:
        if end[0] in text:
            text = text.replace(end, "\n")
    return clean(text)


def one_line(text: str) -> str:
    return " ".join(clean_lines(text).split())


def escape_inline(text: str) -> str:
    for mark, escaped in _INLINE_ESCAPES:
        if mark[0] in text:
            text = text.replace(mark, escaped)
    return text


def escape_text(text: str) -> str:
    """Plain lines as Markdown that says the same and has no structure."""
    return _BLOCK_STARTS.sub(lambda start: start[0] + "\\", "\n" + escape_inline(text))[1:]


def pipe_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells are Markdown already, and each row is as long as the header."""
    body = " |\n| ".join(map(" | ".join, rows))
    return f"| {' | '.join(header)} |\n|{' --- |' * len(header)}" + (f"\n| {body} |" if body else "")


def fence(code: str, language: str = "") -> str:
    ticks = "`" * (max(map(len, re.findall("``+", code)), default=2) + 1)
    return f"{ticks}{language}\n{code}\n{ticks}"
