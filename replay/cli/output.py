"""Results go to stdout; progress and warnings go to stderr."""

import json
import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

import click

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_MAX_PROBLEMS = 5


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


def print_problems(problems: Sequence[str]) -> None:
    """The first few of the answers that could not be read as tables."""
    for problem in problems[:_MAX_PROBLEMS]:
        print_text(problem)
    if len(problems) > _MAX_PROBLEMS:
        print_text(f"{len(problems) - _MAX_PROBLEMS} more answers have a problem; see `problem` in --json or --out.")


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


def counted(count: int, noun: str, ending: str = "s") -> str:
    return f"{count:,} {noun}{'' if count == 1 else ending}"
