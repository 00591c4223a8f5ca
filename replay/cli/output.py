"""Results go to stdout; progress and warnings go to stderr."""

import json
import re

import click

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def print_json(record: object) -> None:
    line = json.dumps(record, ensure_ascii=False)
    click.echo(line.encode(errors="backslashreplace"))


def print_text(text: str = "") -> None:
    click.echo(printable(text))


def note(text: str) -> None:
    click.echo(printable(text), err=True)


def printable(text: str) -> str:
    """Text from pages and answers must not drive the terminal."""
    return _CONTROLS.sub("\ufffd", text)
