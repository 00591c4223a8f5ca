"""Reading the start of a connection without taking bytes that belong to whoever handles it next."""

import asyncio
import socket
from http import HTTPStatus

MAX_HEAD_BYTES = 64 << 10
TUNNEL_OPEN = b"HTTP/1.1 200 Connection established\r\n\r\n"
_HEAD_END = b"\r\n\r\n"


async def peek(connection: socket.socket) -> bytes:
    """Waits for data and leaves it unread."""
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(connection.fileno(), readable.set)
    try:
        await readable.wait()
    finally:
        loop.remove_reader(connection.fileno())
    if data := connection.recv(MAX_HEAD_BYTES, socket.MSG_PEEK):
        return data
    raise ConnectionResetError


async def read_head(connection: socket.socket) -> bytes:
    """An HTTP message up to and with its empty line, or as much of it as the limit allows."""
    head = bytearray()
    while not head.endswith(_HEAD_END) and len(head) < MAX_HEAD_BYTES:
        tail, waiting = head[-3:], await peek(connection)
        end = (tail + waiting).find(_HEAD_END)
        head += connection.recv(len(waiting) if end < 0 else end + len(_HEAD_END) - len(tail))
    return bytes(head)


async def send(connection: socket.socket, data: bytes) -> None:
    await asyncio.get_running_loop().sock_sendall(connection, data)


async def refuse(connection: socket.socket, status: HTTPStatus, reason: str) -> None:
    body = f"{reason}\n".encode()
    head = f"HTTP/1.1 {status.value} {status.phrase}\r\nContent-Length: {len(body)}\r\nConnection: close\r\n\r\n"
    await send(connection, head.encode() + body)
