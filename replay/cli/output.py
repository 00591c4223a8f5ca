"""Results go to stdout; progress and warnings go to stderr."""

import json
import re
import shlex
import shutil
import sys
from pathlib import Path

import click

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def print_json(record: object) -> None:
    line = json.dumps(record, ensure_ascii=False)
    click.echo(line.encode(errors="backslashreplace"))


def print_text(text: str = "") -> None:
    click.echo(printable(text))


def print_result(record: object, text: str, as_json: bool) -> None:
    if as_json:
        print_json(record)
    else:
        print_text(text)


def note(text: str) -> None:
    click.echo(printable(text), err=True)


def printable(text: str) -> str:
    """Text from pages and answers must not drive the terminal."""
    return _CONTROLS.sub("\ufffd", text)


def program() -> str:
    """How to call replay from the user's shell, where its environment may not be on the PATH."""
    script = Path(sys.executable).with_name("replay")
    on_path = shutil.which("replay")
    if not script.exists() or (on_path and script.samefile(on_path)):
        return "replay"
    return shlex.quote(str(script.relative_to(Path.cwd()) if script.is_relative_to(Path.cwd()) else script))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
