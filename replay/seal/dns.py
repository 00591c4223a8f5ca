"""The namespace's name server. Every name exists, and has one IPv4 address."""

import asyncio
import struct
from collections.abc import Iterable
from ipaddress import IPv4Address
from typing import Any, cast

from replay.seal.endpoints import Endpoint, address_of

# From a retired block. It belongs to nobody, yet is not private, which some agents would refuse to fetch from.
WEB_ADDRESS = IPv4Address("192.88.99.1")
_HEADER_BYTES = 12
_TYPE_A = b"\x00\x01"
_IS_REPLY, _AUTHORITATIVE_REPLY = 0x80, 0x8580
_POINTER_TO_QUESTION = 0xC000 + _HEADER_BYTES
_SECONDS_VALID = 3600


def allot_addresses(allowed: Iterable[Endpoint]) -> dict[str, IPv4Address]:
    """An address of its own for each allowed name, so that a connection shows which host it is meant for."""
    names = dict.fromkeys(each.host for each in allowed if not each.is_loopback and not address_of(each.host))
    return {name: WEB_ADDRESS + number for number, name in enumerate(names, 1)}


def reply_to(query: bytes, addresses: dict[str, IPv4Address]) -> bytes | None:
    """None for anything but a question."""
    labels, end = [], _HEADER_BYTES
    while end < len(query) and (size := query[end]):
        labels.append(query[end + 1 : end + 1 + size])
        end += 1 + size
    if end + 5 > len(query) or query[2] & _IS_REPLY:
        return None
    record = b""
    if query[end + 1 : end + 3] == _TYPE_A:
        address = addresses.get(b".".join(labels).decode("latin-1").lower(), WEB_ADDRESS)
        record = struct.pack("!HHHIH", _POINTER_TO_QUESTION, 1, 1, _SECONDS_VALID, 4) + address.packed
    header = query[:2] + struct.pack("!5H", _AUTHORITATIVE_REPLY, 1, bool(record), 0, 0)
    return header + query[_HEADER_BYTES : end + 5] + record


class NameServer(asyncio.DatagramProtocol):
    def __init__(self, addresses: dict[str, IPv4Address]) -> None:
        self._addresses = addresses

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.DatagramTransport, transport)

    def datagram_received(self, data: bytes, addr: tuple[str | Any, int]) -> None:
        if reply := reply_to(data, self._addresses):
            self._transport.sendto(reply, addr)
