"""JSON as nested lists and tables, and XML (feeds, mostly) as its text."""

import json
import re
from collections.abc import Iterator
from html import unescape
from typing import TypeAlias

from replay_archive import page_limits as limits
from replay_archive.document import Document
from replay_archive.formats.plain import read_text, untitled
from replay_archive.markdown import CAPTION_PREFIX
from replay_archive.writing import clean_lines, escape_cell, escape_inline, escape_text, one_line, pipe_table

# Numbers stay as they were written, and objects are tuples of pairs so that repeated keys survive.
Value: TypeAlias = "str | bool | list[Value] | tuple[tuple[str, Value], ...] | None"

_DECODER = json.JSONDecoder(object_pairs_hook=tuple, parse_int=str, parse_float=str, parse_constant=str, strict=False)
_STRING_OR_FILLER = re.compile(r'"(?:[^"\\]++|\\.?)*+"?|[^"\[\]{}]++', re.S)
_SPACE = re.compile(r"\s*+")
_MAX_COLUMNS = 100
_CDATA = re.compile(r"<!\[CDATA\[|\]\]>")
_XML_TAG = re.compile(r"<!--.*?(?:-->|\Z)|<[A-Za-z_/?!][^<>]*+>", re.S)
_INLINE_TAG = re.compile(r"</?(?:a|b|i|em|strong|span|code)(?:\s[^<>]*+)?>")
_LONG_REFERENCE = re.compile(r"&#(?=[0-9]{9})")


def read_json(text: str, url: str) -> Document:
    """JSON Lines too. What does not parse is read as plain text."""
    _check_shape(text)
    try:
        values = list(_values(text))
    except ValueError:
        return read_text(text, url)
    markdown = "\n".join(_lines(values[0] if len(values) == 1 else values, "", ""))
    return untitled(re.sub("\n{3,}", "\n\n", markdown).strip())


def read_xml(text: str, url: str) -> Document:
    """Feeds hold HTML, escaped or as CDATA, so tags are taken out twice."""
    text = _CDATA.sub("", text)
    for _ in range(2):
        text = unescape(_LONG_REFERENCE.sub("& #", _XML_TAG.sub("\n", _INLINE_TAG.sub("", text))))
    return read_text("\n".join(filter(None, map(str.strip, clean_lines(text).split("\n")))), url)


def _check_shape(text: str) -> None:
    """The depth at which Python's parser gives up depends on its version and its caller; this limit does not."""
    limits.check(text.count(",") + text.count("\n") + text.count("["), 2 * limits.TABLE_CELLS, "JSON values")
    depth = 0
    for bracket in _STRING_OR_FILLER.sub("", text):
        depth = depth + 1 if bracket in "[{" else max(depth - 1, 0)
        limits.check(depth, limits.JSON_NESTING, "levels of nesting")


def _values(text: str) -> Iterator[Value]:
    position = 0
    while (space := _SPACE.match(text, position)) and space.end() < len(text):
        value, position = _DECODER.raw_decode(text, space.end())
        yield value


def _lines(value: Value, name: str, indent: str) -> Iterator[str]:
    if table := _as_table(value):
        yield f"\n{CAPTION_PREFIX}{name}\n\n{table}\n" if name else f"\n{table}\n"
    elif isinstance(value, tuple) or (isinstance(value, list) and any(isinstance(v, list | tuple) for v in value)):
        if name:
            yield f"{indent}- {name}:"
            indent += "  " if len(indent) < 20 else ""
        members = value if isinstance(value, tuple) else ((str(n), item) for n, item in enumerate(value, 1))
        for key, member in members:
            yield from _lines(member, escape_inline(one_line(key)), indent)
    elif name:
        yield f"{indent}- {name}: {escape_inline(_flat(value))}".rstrip()
    else:
        yield escape_text(_flat(value))


def _as_table(value: Value) -> str:
    """A list of records, or of rows, makes a table unless most of its cells would be empty."""
    if not isinstance(value, list) or len(value) < 2:
        return ""
    if all(isinstance(item, tuple) for item in value):
        records = [dict(item) for item in value if isinstance(item, tuple) and len(dict(item)) == len(item)]
    else:
        records = [{str(n): cell for n, cell in enumerate(item)} for item in value if isinstance(item, list)]
    keys = list(dict.fromkeys(key for record in records for key in record))
    cells = len(keys) * len(records)
    if len(records) < len(value) or not 0 < len(keys) <= _MAX_COLUMNS or cells > 3 * sum(map(len, records)):
        return ""
    limits.check(cells, limits.TABLE_CELLS, "table cells")
    header = [escape_cell(one_line(key)) if isinstance(value[0], tuple) else "" for key in keys]
    return pipe_table(header, ([escape_cell(_flat(record.get(key, ""))) for key in keys] for record in records))


def _flat(value: Value) -> str:
    if isinstance(value, str):
        return one_line(value)
    if isinstance(value, list):
        return ", ".join(map(_nested, value))
    if isinstance(value, tuple):
        return "; ".join(f"{one_line(key)}: {_nested(member)}" for key, member in value)
    return json.dumps(value)


def _nested(value: Value) -> str:
    return f"({_flat(value)})" if isinstance(value, list | tuple) else _flat(value)
