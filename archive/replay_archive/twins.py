"""Swaps a function for its compiled twin, where the install could compile one.

The Python function defines the result, and its twin only gets there sooner. The build hook runs this file too, so it
imports nothing but the standard library.
"""

import hashlib
import os
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TypeVar

PURE_PYTHON = "REPLAY_PURE_PYTHON"

_Function = TypeVar("_Function", bound=Callable[..., object])


def sources(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.suffix in (".pyx", ".pxi"))


def module_name(folder: Path) -> str:
    """Follows the sources, so that a checkout never loads what was compiled from other ones."""
    return "twins_" + hashlib.sha256(b"".join(map(Path.read_bytes, sources(folder)))).hexdigest()[:12]


class Twins:
    """The compiled module of a package, as a decorator that takes the twin's name."""

    def __init__(self, package: str, folder: Path) -> None:
        self.module: ModuleType | None
        try:
            self.module = None if os.environ.get(PURE_PYTHON) else import_module(f"{package}.{module_name(folder)}")
        except (ImportError, ValueError):  # the latter if selectolax is not the version that it was made for
            self.module = None

    def __call__(self, name: str) -> Callable[[_Function], _Function]:
        return lambda function: getattr(self.module, name) if self.module else function
