"""A host and a port, as `--allow` and proxy requests name them."""

import ipaddress
import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import urlsplit

from replay_archive.errors import UsageError

WEB_PORTS = {"http": 80, "https": 443}
ANY_PORT = 0
LOCALHOST = {"localhost", "127.0.0.1", "::1"}
_HOST_NAME = re.compile(r"[a-z0-9_.-]{1,253}")

Address = ipaddress.IPv4Address | ipaddress.IPv6Address


class Endpoint(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def is_loopback(self) -> bool:
        address = address_of(self.host)
        return address.is_loopback if address else self.host in LOCALHOST


def address_of(host: str) -> Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def parse_endpoint(text: str) -> Endpoint:
    """Reads HOST, HOST:PORT or a URL. A bare host stands for any of its ports."""
    text = text.strip()
    try:
        bracketed = f"[{text}]" if ":" in text and address_of(text) else text
        parts = urlsplit(bracketed if "://" in text else f"//{bracketed}")
        if parts.port == ANY_PORT:
            raise ValueError(text)
        port = parts.port or (WEB_PORTS[parts.scheme] if parts.scheme else ANY_PORT)
        return Endpoint(_normal_host(parts.hostname or ""), port)
    except (ValueError, KeyError):
        raise UsageError(
            f"{text[:200]!r} is not one host. Write HOST or HOST:PORT, such as api.example.com or localhost:8000."
        ) from None


def route_to(destination: Endpoint, allowed: Iterable[Endpoint]) -> Endpoint | None:
    """Where to relay a connection, if it is allowed. `localhost` and its two addresses stand for each other."""
    for host, port in allowed:
        if port in (ANY_PORT, destination.port) and (host == destination.host or {host, destination.host} <= LOCALHOST):
            return Endpoint(host, destination.port)
    return None


def _normal_host(host: str) -> str:
    if address := address_of(host):
        # Servers print the wildcard that they listen on, and people copy it.
        return "localhost" if address.is_unspecified else str(getattr(address, "ipv4_mapped", None) or address)
    name = host.rstrip(".").encode("idna").decode()
    if not _HOST_NAME.fullmatch(name):
        raise ValueError(host)
    return name
