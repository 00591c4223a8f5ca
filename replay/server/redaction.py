"""Finds the keys in a request, and takes them out of what is logged."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import unquote

EPISODE_KEY_PREFIX = "episode:"
_HIDDEN = "[hidden]"
_MAX_DEPTH = 8
_MAX_KEYS = 16
# Shorter "keys" are placeholders such as `x`, and hiding those would only damage queries.
_MIN_SECRET_CHARS = 8
_WORD_START = r"(?:(?<![a-z])|api|access|(?-i:(?<=[a-z])(?=[A-Z])))"
_NAME = rf"{_WORD_START}(?:key|token|secret|password|passwd|auth|authorization|cookie|credentials?|signature|sig)"
_SECRET_NAME = re.compile(rf"{_NAME}$", re.I)
_SECRET_IN_URL = re.compile(rf"(?<=://)[^/?#@\s]{{1,999}}(?=@)|{_NAME}=(?P<value>[^&#\s]+)", re.I)
_SCHEME = re.compile(r"^(?:bearer|basic)(?: |$)", re.I)


class Secrets:
    def __init__(self, *sources: Mapping[str, object]) -> None:
        """`sources` are a request's headers and parameters."""
        values = [
            each
            for fields in sources
            for name, value in fields.items()
            if _SECRET_NAME.search(name) and name != "cookie"
            for each in (value if isinstance(value, list) else [value])
        ]
        self.keys = [key for each in values if isinstance(each, str) and (key := _SCHEME.sub("", each).strip())]
        real = (key for key in self.keys if len(key) >= _MIN_SECRET_CHARS and not key.startswith(EPISODE_KEY_PREFIX))
        self._real = list(dict.fromkeys(real))[:_MAX_KEYS]

    def hide(self, text: str) -> str:
        hidden = self._hide_plain(text)
        # A key, or a whole URL inside another, may be escaped. Other text keeps its escapes.
        if "%" in hidden and (unescaped := unquote(hidden)) != (cleaned := self._hide_plain(unescaped)):
            return cleaned
        return hidden

    def remove(self, value: object, depth: int = 0) -> object:
        """A JSON value without the fields that are named like secrets."""
        if isinstance(value, str) and value.startswith("{"):
            # Tool calls hold their arguments as JSON within JSON.
            with suppress(ValueError, RecursionError):
                return json.dumps(self.remove(json.loads(value), depth + 1), ensure_ascii=False)
        if isinstance(value, str):
            return self.hide(value)
        if depth > _MAX_DEPTH:
            return _HIDDEN
        if isinstance(value, list):
            return [self.remove(each, depth + 1) for each in value]
        if isinstance(value, Mapping):
            kept = (name for name in value if not _SECRET_NAME.search(name))
            return {self.hide(name): self.remove(value[name], depth + 1) for name in kept}
        return value

    def _hide_plain(self, text: str) -> str:
        for key in self._real:
            text = text.replace(key, _HIDDEN)
        return _SECRET_IN_URL.sub(_hide_match, text)


def _hide_match(match: re.Match[str]) -> str:
    value = match["value"]
    if value is None:
        return _HIDDEN
    return match[0] if len(value) < _MIN_SECRET_CHARS else match[0].removesuffix(value) + _HIDDEN
