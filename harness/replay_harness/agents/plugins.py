"""Users' own agents: loading one that the user names, and telling one from another."""

import inspect
import sys
from functools import partial, reduce
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from replay_archive.errors import UsageError
from replay_harness.agents.episode import Agent
from replay_harness.canonical import fingerprint


def load_agent(name: str) -> Agent:
    """From `MODULE:FUNCTION` or `FILE.py:FUNCTION`. This runs code, so `name` must never come from a run's files."""
    home, _, function = name.rpartition(":")
    if not (home and function):
        raise UsageError(f"--agent takes FILE.py:FUNCTION or MODULE:FUNCTION, not {name!r}. Did you mean --agents?")
    is_file = home.endswith(".py")
    sys.path.insert(0, str(Path(home).resolve().parent if is_file else Path.cwd()))
    try:
        module = _run_file(Path(home)) if is_file else import_module(home)
        agent: Agent = reduce(getattr, function.split("."), module)  # type: ignore[assignment]
    except Exception as error:  # the user's module may raise anything
        raise UsageError(f"Cannot load the agent {name}: {type(error).__name__}: {error}. Correct that.") from None
    return agent


def identify(agent: Agent) -> tuple[str, str | None]:
    """The agent's name, and the fingerprint of its own source where that can be read."""
    try:
        inspect.signature(agent).bind("query", "tools", "model")
    except (TypeError, ValueError):
        raise UsageError("An agent must be a function of three arguments: query, tools and model.") from None
    if inspect.iscoroutinefunction(agent):
        raise UsageError("An agent cannot be async. Wrap it in a plain function that calls asyncio.run.")
    while isinstance(agent, partial):
        agent = agent.func
    named = agent if hasattr(agent, "__qualname__") else type(agent)
    try:
        source = fingerprint(inspect.getsource(named))
    except (OSError, TypeError):
        source = None
    return f"{named.__module__}:{named.__qualname__}", source


def _run_file(path: Path) -> ModuleType:
    spec = spec_from_file_location(path.stem, path)
    assert spec and spec.loader
    module = module_from_spec(spec)
    sys.modules.setdefault(path.stem, module)  # dataclasses look their module up there
    spec.loader.exec_module(module)
    return module
