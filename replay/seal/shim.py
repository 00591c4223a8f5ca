"""Sends a Python program's own connections to replay, for libraries that ignore the proxy variables.

It is copied onto PYTHONPATH as `sitecustomize`, and so runs in the user's Python, which may be older than ours.
"""

from __future__ import annotations

import ipaddress
import json
import socket
import sys
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec
from pathlib import Path
from typing import Any

SETTINGS_FILE = "replay-shim.json"
# What names resolve to. It is on the loopback, so code that slips past the shim with it reaches nothing live.
_WEB_ADDRESS = "127.88.99.1"
_INTERNET = (socket.AF_INET, socket.AF_INET6)


def _name(host: Any) -> str:
    return (host.decode() if isinstance(host, bytes) else host or "").lower().rstrip(".")


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        address = ipaddress.ip_address(name)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def _is_local(name: str) -> bool:
    address = _address(name)
    if address is None:
        return name in ("", "localhost", socket.gethostname().lower())
    return (address.is_loopback or address.is_unspecified) and str(address) != _WEB_ADDRESS


class Shim:
    def __init__(self, port: int, allowed: list[tuple[str, int]]) -> None:
        self._port = port
        self._allowed = {(host, number) for host, number in allowed}
        """Grows by the addresses that allowed names resolve to. Port 0 stands for any."""
        self._look_up = socket.getaddrinfo

    def install(self) -> None:
        hooks: Any = socket
        hooks.getaddrinfo = self._getaddrinfo
        hooks.gethostbyname = lambda host: self._getaddrinfo(host, None, socket.AF_INET)[0][4][0]
        for method in ("connect", "connect_ex"):
            setattr(socket.socket, method, self._redirecting(getattr(socket.socket, method)))
        sys.meta_path.insert(0, self)

    def _getaddrinfo(self, host: Any, port: Any, family: int = 0, type: int = 0, proto: int = 0, flags: int = 0) -> Any:
        name = _name(host)
        ports = [number for allowed, number in tuple(self._allowed) if allowed == name]
        if not (ports or _is_local(name) or _address(name) or flags & socket.AI_NUMERICHOST):
            return self._look_up(_WEB_ADDRESS, port, socket.AF_INET, type, proto)
        found = self._look_up(host, port, family, type, proto, flags)
        self._allowed.update((str(entry[4][0]), number) for entry in found for number in ports)
        return found

    def _destination(self, host: Any, port: Any) -> tuple[Any, Any]:
        name = _name(host)
        if _is_local(name) or (name, 0) in self._allowed or (name, int(port)) in self._allowed:
            return host, port
        return "127.0.0.1", self._port

    def _redirecting(self, connect: Any) -> Any:
        def redirected(client: socket.socket, address: Any) -> Any:
            if client.family in _INTERNET and client.type == socket.SOCK_STREAM:
                host, port = self._destination(*address[:2])
                if (host, port) != tuple(address[:2]):
                    address = (host if client.family == socket.AF_INET else f"::ffff:{host}", port)
            return connect(client, address)

        return redirected

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        """uvloop resolves and connects in C, so it is hooked too when a program imports it."""
        spec = PathFinder.find_spec(name, path) if name == "uvloop" else None
        if spec and spec.loader:
            loader: Any = spec.loader
            load = loader.exec_module

            def load_and_hook(module: Any) -> None:
                load(module)
                self._hook_loop(module.Loop)

            loader.exec_module = load_and_hook
        return spec

    def _hook_loop(self, loop_class: Any) -> None:
        create = loop_class.create_connection

        async def getaddrinfo(loop: Any, *arguments: Any, **options: Any) -> Any:
            return await loop.run_in_executor(None, lambda: self._getaddrinfo(*arguments, **options))

        def create_connection(loop: Any, factory: Any, host: Any = None, port: Any = None, **options: Any) -> Any:
            if host and options.get("ssl") and options.get("server_hostname") is None:
                options["server_hostname"] = host
            return create(loop, factory, *self._destination(host, port), **options)

        loop_class.create_connection = create_connection
        loop_class.getaddrinfo = getaddrinfo


def _run_the_hidden_sitecustomize(folder: Path) -> None:
    spec = PathFinder.find_spec("sitecustomize", [entry for entry in sys.path if Path(entry) != folder])
    if spec and spec.loader:
        spec.loader.exec_module(module_from_spec(spec))


if __name__ == "sitecustomize":
    Shim(**json.loads(Path(__file__).with_name(SETTINGS_FILE).read_text())).install()
    _run_the_hidden_sitecustomize(Path(__file__).parent)
