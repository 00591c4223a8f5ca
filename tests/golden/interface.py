"""The public interface, as lines that a later release may add to and never take from."""

import dataclasses
import inspect

import click

import replay
from replay.cli import main
from replay.dialects import DIALECTS, ROOT_PATHS
from replay.server import api
from replay.server.openapi import describe_api
from replay.ui import pages


def describe():
    return sorted({*_python(), *_commands(), *_routes()})


def _python():
    for name in replay.__all__:
        thing = getattr(replay, name)
        yield from _callable(name, thing)
        if inspect.isclass(thing):
            own = [base for base in thing.__mro__ if base.__module__.startswith("replay")]
            yield from (f"python {name} is a {base.__name__}" for base in own[1:] if base.__name__ in replay.__all__)
            fields = [field.name for field in dataclasses.fields(thing)] if dataclasses.is_dataclass(thing) else []
            for member in {*fields, *(each for base in own for each in vars(base))}:
                if not member.startswith("_"):
                    yield from _callable(f"{name}.{member}", getattr(thing, member, None))


def _callable(name, thing):
    yield f"python {name}"
    function = thing.__init__ if inspect.isclass(thing) else thing
    if inspect.isfunction(function) and function.__module__.startswith("replay"):
        for place, parameter in enumerate(inspect.signature(function).parameters.values()):
            yield f"python {name}({parameter.name})"
            if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
                yield f"python {name}({parameter.name}) at {place}"
            if parameter.default is not parameter.empty:
                yield f"python {name}({parameter.name}) is optional"


def _commands():
    context = click.Context(main)
    for name in main.list_commands(context):
        yield f"command {name}"
        for parameter in main.get_command(context, name).params:
            for option in parameter.opts if isinstance(parameter, click.Option) else ():
                yield f"command {name} {option}"
                yield from (f"command {name} {option} {choice}" for choice in getattr(parameter.type, "choices", ()))


def _routes():
    yield from (f"route {path}" for path in (*api.ROUTES, *pages.ROUTES, *ROOT_PATHS))
    yield from (f"route {place}" for dialect in DIALECTS for place in (*dialect.prefixes, *dialect.hosts))
    for path, operations in describe_api()["paths"].items():
        for operation in operations.values():
            body = operation.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema", {})
            fields = [*(each["name"] for each in operation.get("parameters", ())), *body.get("properties", ())]
            yield from (f"route {path}?{field}" for field in fields)
