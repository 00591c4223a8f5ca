"""Which URLs can be fetched, and which addresses are off limits."""

import asyncio
import re
import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx

from replay_archive import urls
from replay_archive.capture.outcomes import FetchError, Outcome, Result

Address = IPv4Address | IPv6Address

_HOST_AND_PORT = re.compile(r"(\[[0-9a-f:.]{2,45}\]|(?:[a-z0-9_-]{1,63}\.){0,126}[a-z0-9_-]{1,63})\.?(?::(\d{1,5}))?")
_ENDS_IN_NUMBER = re.compile(r"(?:^|\.)(?:\d+|0x[0-9a-f]*)$")
_LOCAL_NAME = re.compile(r"(?:.+\.)?localhost|localhost\.localdomain|ip6-(?:localhost|loopback)")
_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Python versions disagree on this block.
_PROTOCOL_ASSIGNMENTS = ip_network("192.0.0.0/24")
_SHOWN_CHARS = 300


def admit(url: str) -> str | Result:
    """The fetchable form of a URL that the user gave, or its refusal."""
    try:
        return fetchable(url.strip())
    except FetchError as error:
        return Result(shown(url), error.outcome, shown(url), reason=error.reason)


def fetchable(url: str) -> str:
    """The one spelling under which a URL is requested and stored: no credentials, no fragment, plain numbers."""
    if not urls.is_web(url):
        raise FetchError(Outcome.INVALID_URL, "only http:// and https:// URLs can be captured")
    parts = urls.split(url.encode(errors="replace").decode())
    try:
        normal = str(parts._replace(host=_plain_host(parts.host), fragment=""))
        if len(normal) > urls.MAX_URL_CHARS:
            raise FetchError(Outcome.INVALID_URL, f"it is longer than the limit of {urls.MAX_URL_CHARS:,} characters")
        httpx.Request("GET", normal)
    except (ValueError, OSError, httpx.InvalidURL):
        raise FetchError(Outcome.INVALID_URL, "its host or port is malformed") from None
    return normal


def _plain_host(host: str) -> str:
    match = _HOST_AND_PORT.fullmatch(host)
    if not match or not 0 < int(match[2] or 80) < 65_536:
        raise ValueError(host)
    name = match[1]
    if name.startswith("["):
        name = f"[{IPv6Address(name[1:-1])}]"
    elif _ENDS_IN_NUMBER.search(name):
        # Resolvers and proxies read 2130706433, 0x7f.1 and 0177.0.0.1 as addresses, so the guard must too.
        name = socket.inet_ntoa(socket.inet_aton(name))
    return f"{name}:{int(match[2])}" if match[2] else name


def shown(url: str) -> str:
    """A malformed URL, for a message. A password may hold any character, so all before the last @ goes."""
    return re.sub(r"\A(\w{1,20}:/++)?.*@", r"\1", url, flags=re.S)[:_SHOWN_CHARS]


def is_public(address: Address) -> bool:
    if isinstance(address, IPv4Address):
        return address.is_global and not address.is_multicast and address not in _PROTOCOL_ASSIGNMENTS
    if address in _NAT64:
        return is_public(IPv4Address(address.packed[-4:]))
    if (inner := address.ipv4_mapped or address.sixtofour) is not None:
        return is_public(inner)
    return address in _GLOBAL_UNICAST and address.is_global


def refuse_private_name(host: str) -> None:
    """All that can be told of a fetchable URL's host without DNS."""
    literal = _literal(host)
    if _LOCAL_NAME.fullmatch(host) or (literal is not None and not is_public(literal)):
        raise _refusal(f"{host} is")


def refuse_private_addresses(host: str, addresses: list[Address]) -> None:
    for address in addresses:
        if not is_public(address):
            raise _refusal(f"{host} resolves to {address},")


async def look_up(host: str) -> list[Address]:
    if (literal := _literal(host)) is not None:
        return [literal]
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except OSError as error:
        reason = f"the name {host} cannot be resolved ({error.strerror})"
        raise FetchError(Outcome.CONNECTION_FAILED, reason, transient=error.errno == socket.EAI_AGAIN) from None
    return list(dict.fromkeys(ip_address(entry[4][0]) for entry in found))


def _literal(host: str) -> Address | None:
    try:
        return ip_address(host.strip("[]"))
    except ValueError:
        return None


def _refusal(subject: str) -> FetchError:
    return FetchError(Outcome.PRIVATE_ADDRESS, f"{subject} a private address; pass --allow-private if it is yours")
