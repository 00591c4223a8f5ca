"""Tables repeat their values, and a reward function sees one gold table many times."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import TypeVar

Result = TypeVar("Result")

_MAX_CHARS = 200
_MAX_ENTRIES = 32_768


def remembered(function: Callable[[str], Result]) -> Callable[[str], Result]:
    """Caches the results for short texts only, so that memory stays bounded whatever an answer holds."""
    cached = lru_cache(_MAX_ENTRIES)(function)

    @wraps(function)
    def call(text: str) -> Result:
        return cached(text) if len(text) <= _MAX_CHARS else function(text)

    return call
