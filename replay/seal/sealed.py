"""Runs a command inside the frozen web, from start to end."""

import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from uvicorn.server import ServerState

from replay.seal.endpoints import Endpoint
from replay.seal.fallback import start_behind_proxy
from replay.seal.gateway import Gateway, Listeners
from replay.seal.inside import failure_to_start
from replay.seal.namespace import NoNamespaceError, start_in_namespace
from replay.seal.proxy import FrozenWeb, Proxy, temporary_proxy
from replay.seal.signals import Forwarder
from replay.server.app import App, Settings
from replay.server.log import RequestLog
from replay.server.running import configure
from replay_archive.errors import ReplayError

_WEAKER = (
    "The seal is weaker: a program that is not Python and ignores the proxy variables, or a child with a stripped "
    "environment, can reach the live web, and nothing on the loopback is closed off."
)


@dataclass(frozen=True)
class SealedCommand:
    command: Sequence[str]
    allowed: Sequence[Endpoint]
    seal: str
    """`namespace`, `proxy`, or `auto` for the first of them that works."""
    port: int
    """Of replay's own routes on the command's loopback; 0 takes a free one."""
    warn: Callable[[str], None]

    def run(self, settings: Settings, log: RequestLog) -> int:
        """Returns the exit status, or minus the signal that ended the command."""
        config = configure(settings)
        config.app = partial(App, settings, log)
        config.load()
        forwarder = Forwarder()
        with temporary_proxy() as proxy:
            try:
                child, listeners = self._start(proxy)
            except OSError as error:
                if error.filename != self.command[0]:
                    raise
                message, status = failure_to_start(self.command[0], error)
                self.warn(message)
                return status
            _allow_many_connections()
            with Gateway(FrozenWeb(proxy.authority, config, ServerState()), self.allowed, self.warn).serving(listeners):
                return forwarder.wait(child)

    def _start(self, proxy: Proxy) -> tuple[subprocess.Popen[bytes], Listeners]:
        cause = "--seal proxy uses no network namespace."
        if self.seal != "proxy":
            try:
                return start_in_namespace(self.command, proxy, self.allowed, self.port)
            except NoNamespaceError as error:
                cause = f"Cannot make a network namespace ({error})."
            if self.seal == "namespace":
                raise ReplayError(f"{cause} Permit unprivileged user namespaces, or accept the weaker --seal proxy.")
        self.warn(f"replay: warning: {cause} {_WEAKER}")
        return start_behind_proxy(self.command, proxy, self.allowed, self.port)


def _allow_many_connections() -> None:
    """This process holds the connections of all the command's processes. The command keeps the limit that it had."""
    if sys.platform != "win32":
        import resource

        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
