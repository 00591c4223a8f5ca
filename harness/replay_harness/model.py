"""The seam through which every model call passes, so that a tape or a test can stand in for a provider."""

from collections.abc import Mapping
from typing import Any, Protocol

from replay_archive.errors import ReplayError

OPENAI_URL = "https://api.openai.com/v1"


class ModelError(ReplayError):
    """The provider gave no usable reply, even after retries."""


class ContextOverflowError(ModelError):
    """The request is longer than the model can read."""


class Model(Protocol):
    def complete(self, request: Mapping[str, Any]) -> dict[str, Any]:
        """Takes the body of a chat completion request and returns the whole reply, or raises ModelError."""
        ...
