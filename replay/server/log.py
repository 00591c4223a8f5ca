"""The request log: one line of JSON for each request, saying what was asked, shown and missed. It holds no key."""

import hashlib
import json
import os
import re
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from urllib.parse import unquote

from replay.server.call import Call
from replay_archive.errors import UsageError

EPISODE_HEADER = "x-replay-episode"
EPISODE_KEY_PREFIX = "episode:"
_HIDDEN = "[hidden]"
_MAX_DEPTH = 8
_SECRET_WORDS = r"key|token|secret|password|passwd|auth|authorization|cookie|credentials?|signature|sig"
_SECRET_NAME = re.compile(rf"(?:(?<![a-z])|api|access)(?:{_SECRET_WORDS})$", re.I)
_SECRET_IN_URL = re.compile(
    rf"(?<=://)[^/@\s]{{1,999}}(?=@)|(?:(?<![a-z])|api|access)(?:{_SECRET_WORDS})=(?P<value>[^&#\s]+)", re.I
)
# Shorter "keys" are placeholders such as `x`, and hiding those would only damage queries.
_MIN_SECRET_CHARS = 8


class RequestLog:
    def __init__(self, path: Path, episode: str | None = None) -> None:
        """Appends, a whole line at a time, so that several processes can share the file."""
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o666)
        self._episode = episode

    def write(self, call: Call, path: str, status: int) -> None:
        # What a program sends to an archived site, or to a path that is not served, may be anything.
        params = _params(call) if any(event.action != "fetch" for event in call.visit.events) else {}
        keys = [*_keys(call.headers), *_keys(params)]
        events = [replace(event, target=_hide(event.target, keys)) for event in call.visit.events]
        line = {
            "episode": self._episode_of(call, keys),
            "method": call.method,
            "host": call.headers.get("host", ""),
            "path": _hide(path, keys),
            "params": _without_secrets(params, keys),
            "status": status,
            "events": [asdict(event) for event in events],
        }
        os.write(self._file, json.dumps(line, ensure_ascii=False).encode(errors="backslashreplace") + b"\n")

    def _episode_of(self, call: Call, keys: list[str]) -> str | None:
        if named := call.headers.get(EPISODE_HEADER):
            return named.encode("latin-1").decode(errors="replace")
        for key in keys:
            if key.startswith(EPISODE_KEY_PREFIX):
                return key.removeprefix(EPISODE_KEY_PREFIX)
        if self._episode or not keys:
            return self._episode
        return f"key-{hashlib.sha256(keys[0].encode(errors='replace')).hexdigest()[:8]}"


def _params(call: Call) -> Mapping[str, object]:
    try:
        return call.params.values
    except UsageError:
        return {}


def _keys(fields: Mapping[str, object]) -> list[str]:
    values = (value for name, value in fields.items() if _SECRET_NAME.search(name) and name != "cookie")
    return [
        key
        for value in values
        if isinstance(value, str) and (key := re.sub(r"(?i)^(?:bearer|basic)\b", "", value).strip())
    ]


def _without_secrets(value: object, keys: list[str], depth: int = 0) -> object:
    if isinstance(value, str):
        return _hide(value, keys)
    if depth > _MAX_DEPTH:
        return _HIDDEN
    if isinstance(value, list):
        return [_without_secrets(each, keys, depth + 1) for each in value]
    if isinstance(value, Mapping):
        kept = (name for name in value if not _SECRET_NAME.search(name))
        return {_hide(name, keys): _without_secrets(value[name], keys, depth + 1) for name in kept}
    return value


def _hide(text: str, keys: list[str]) -> str:
    for key in keys:
        if len(key) >= _MIN_SECRET_CHARS and not key.startswith(EPISODE_KEY_PREFIX):
            text = text.replace(key, _HIDDEN)
    # A URL inside another is often escaped whole.
    if re.search(r"(?i)https?%3A", text):
        text = unquote(text)
    return _SECRET_IN_URL.sub(_hide_match, text)


def _hide_match(match: re.Match[str]) -> str:
    value = match["value"]
    if value is None:
        return _HIDDEN
    return match[0] if len(value) < _MIN_SECRET_CHARS else match[0].removesuffix(value) + _HIDDEN
