"""A host and a port, as `--allow` and proxy requests name them."""

import ipaddress
import re
from typing import NamedTuple
from urllib.parse import urlsplit

from replay_archive.errors import UsageError

WEB_PORTS = {"http": 80, "https": 443}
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
        return address.is_loopback if address else is_localhost(self.host)


def address_of(host: str) -> Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def is_localhost(name: str) -> bool:
    return name.rpartition(".")[2] == "localhost"


def parse_endpoints(text: str) -> list[Endpoint]:
    """Reads HOST, HOST:PORT or a URL. A bare host stands for both of the web's ports."""
    text = text.strip()
    try:
        bracketed = f"[{text}]" if ":" in text and address_of(text) else text
        parts = urlsplit(bracketed if "://" in text else f"//{bracketed}")
        host = _normal_host(parts.hostname or "")
        if parts.port is not None:
            ports = [parts.port]
        else:
            ports = [WEB_PORTS[parts.scheme]] if parts.scheme else list(WEB_PORTS.values())
        if 0 in ports:
            raise ValueError(text)
    except (ValueError, KeyError):
        raise UsageError(
            f"{text[:200]!r} is not one host. Write HOST or HOST:PORT, such as api.example.com or localhost:8000."
        ) from None
    return [Endpoint(host, port) for port in ports]


def _normal_host(host: str) -> str:
    if address := address_of(host):
        # Servers print the wildcard that they listen on, and people copy it.
        return "localhost" if address.is_unspecified else str(address)
    name = host.rstrip(".").encode("idna").decode()
    if not _HOST_NAME.fullmatch(name):
        raise ValueError(host)
    return name
