"""JSON whose bytes depend on its value alone, and the first place where two values part."""

import hashlib
import json
from os.path import commonprefix

_ABSENT = object()
_BEFORE, _AFTER = 40, 100


def json_bytes(value: object, *, indent: int | None = None) -> bytes:
    """With a final line feed. A lone surrogate comes out as its JSON escape."""
    return json.dumps(value, ensure_ascii=False, indent=indent).encode(errors="backslashreplace") + b"\n"


def fingerprint(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def differences(was: object, now: object, *, place: str = "") -> list[str]:
    """A line for each leaf that differs, such as `budget.steps: was 5, now 9`."""
    if isinstance(was, dict) and isinstance(now, dict):
        pairs = [(f"{place}.{key}".lstrip("."), was.get(key, _ABSENT), now.get(key, _ABSENT)) for key in was | now]
    elif isinstance(was, list) and isinstance(now, list):
        first, second = dict(enumerate(was)), dict(enumerate(now))
        pairs = [(f"{place}[{n}]", first.get(n, _ABSENT), second.get(n, _ABSENT)) for n in first | second]
    else:
        old, new = _written(was), _written(now)
        return [] if old == new else [f"{place}: {contrast(old, new)}" if place else contrast(old, new)]
    return [line for name, old_part, new_part in pairs for line in differences(old_part, new_part, place=name)]


def contrast(was: str, now: str) -> str:
    """Both texts, around the first character in which they differ."""
    at = len(commonprefix([was, now]))  # noqa: RUF071
    start, end = max(at - _BEFORE, 0), at + _AFTER
    old, new = ("…" * (start > 0) + text[start:end] + "…" * (len(text) > end) for text in (was, now))
    return f"was {old or 'absent'}, now {new or 'absent'}"


def _written(value: object) -> str:
    return "" if value is _ABSENT else json.dumps(value, ensure_ascii=False, sort_keys=True)
