"""The judge's replies on disk: a file of canonical JSON for each request, named by the request's hash."""

import hashlib
import json
import os
import threading
from collections.abc import Mapping
from pathlib import Path

from replay_archive.errors import ReplayError


def request_hash(request: Mapping[str, object]) -> str:
    return hashlib.sha256(_canonical(request)).hexdigest()


def load_reply(folder: Path, request: Mapping[str, object]) -> str | None:
    path = _path(folder, request)
    try:
        stored = json.loads(path.read_bytes())
    except FileNotFoundError:
        return None
    except (ValueError, RecursionError):
        stored = None
    match stored:
        case {"request": asked, "reply": str(reply)} if _canonical(asked) == _canonical(request):
            return reply
    raise ReplayError(f"The stored judge reply {path} is damaged. Restore it, or delete it to ask the judge again.")


def save_reply(folder: Path, request: Mapping[str, object], reply: str) -> None:
    """Written aside and renamed, so that threads and processes can share a folder."""
    path = _path(folder, request)
    folder.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{os.getpid()}-{threading.get_ident()}.tmp")
    draft.write_bytes(_canonical({"request": request, "reply": reply}) + b"\n")
    draft.replace(path)


def _path(folder: Path, request: Mapping[str, object]) -> Path:
    return folder / f"{request_hash(request)}.json"


def _canonical(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, sort_keys=True, separators=(",", ":")).encode(
        errors="backslashreplace"
    )
