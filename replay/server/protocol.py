"""uvicorn's HTTP protocol, with a limit on heads, tolerance for unescaped UTF-8 in targets, and fewer packets."""

import asyncio
import string
from typing import cast
from urllib.parse import quote_from_bytes

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEAD_BYTES = 1 << 20
MAX_TARGET_BYTES = 65_535


class _Corked:
    """Sends a reply's head along with its body. A second packet costs as much as a tenth of a search."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport, self._head = transport, b""

    def write(self, data: bytes) -> None:
        if self._head or not data.startswith(b"HTTP/1.1 200 "):
            head, self._head = self._head, b""
            self._transport.writelines((head, data))
        else:
            self._head = data
            asyncio.get_running_loop().call_soon(self._flush)

    def close(self) -> None:
        self._flush()
        self._transport.close()

    def _flush(self) -> None:
        if self._head and not self._transport.is_closing():
            self.write(b"")

    def __getattr__(self, name: str) -> object:
        return getattr(self._transport, name)


class Protocol(HttpToolsProtocol):
    _between_requests = True
    _in_head = False
    _head_bytes = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.transport = cast(asyncio.Transport, _Corked(transport))

    def data_received(self, data: bytes) -> None:
        if self._between_requests:
            # curl sends a Chinese query as it was typed, which the parser would refuse.
            line, end, rest = data.partition(b"\r\n")
            data = data if line.isascii() else quote_from_bytes(line, f" {string.punctuation}").encode() + end + rest
        # Only data that arrives while a head is still open counts, so a body never does.
        self._head_bytes = self._head_bytes + len(data) if self._in_head else 0
        if self._head_bytes > MAX_HEAD_BYTES:
            self.send_400_response(f"The request's headers are larger than the limit of {MAX_HEAD_BYTES >> 20} MiB.")
        else:
            super().data_received(data)

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._between_requests, self._in_head, self._head_bytes = False, True, 0

    def on_message_complete(self) -> None:
        self._between_requests = True
        super().on_message_complete()

    def on_headers_complete(self) -> None:
        self._in_head = False
        super().on_headers_complete()

    def send_400_response(self, msg: str) -> None:
        too_long = f"The URL is longer than the limit of {MAX_TARGET_BYTES:,} bytes. Send a POST with a JSON body."
        super().send_400_response(too_long if len(getattr(self, "url", b"")) > MAX_TARGET_BYTES else msg)
