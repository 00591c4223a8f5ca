"""HTTP responses as archives hold them: the status line, the headers, and a body with its encodings undone."""

import re
import zlib
from dataclasses import dataclass, replace

import brotli

from replay_archive.compression import DECOMPRESSION_ERRORS, GZIP, Codec, zstd_codec
from replay_archive.errors import LimitError, ReplayError

MAX_HEADER_BYTES = 1 << 20
MAX_BODY_BYTES = 128 << 20
BLANK_LINE = re.compile(rb"\n\r?\n")
_MAX_ENCODINGS = 5
_STATUS_LINE = re.compile(rb"[\r\n]{0,9}HTTP/[\d.]{1,5} +(\d{3})[^\n]*", re.I)
_CHUNK_SIZE = re.compile(rb"(?:\r?\n)?([0-9a-fA-F]{1,16})[ \t]*(?:;[^\n]{0,999})?\r?\n")
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x1a]")
_SIGNATURES = (b"%PDF", b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"RIFF", b"wOF", b"\x00\x00\x01\x00", b"\x00\x01\x00\x00")
_ZLIB = Codec("deflate", b"", zlib.decompressobj, GZIP.feed_bytes)
_BARE_DEFLATE = replace(_ZLIB, new_decoder=lambda: zlib.decompressobj(-15))


class EncodingError(ReplayError):
    """A body cannot be decoded as its headers say."""


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    headers: dict[str, str]
    payload: bytes
    """The body as it was sent, still encoded."""


def parse_headers(lines: bytes) -> dict[str, str]:
    """Fields by lower-case name. Of repeats the last counts, apart from encodings, which add up."""
    try:
        text = lines.decode()
    except UnicodeDecodeError:
        # Escapes keep a URL's bytes as they were, and the other fields that we read are ASCII.
        text = re.sub(rb"[\x80-\xff]", lambda byte: b"%%%02X" % byte[0][0], lines).decode()
    headers: dict[str, str] = {}
    for line in re.sub(r"\r?\n[ \t]+", " ", text).split("\n"):
        name, colon, value = line.partition(":")
        name, value = name.strip().lower(), value.strip()
        if colon:
            repeats = name == "content-encoding" and name in headers
            headers[name] = f"{headers[name][:200]}, {value}" if repeats else value
    return headers


def parse_response(block: bytes) -> Response | None:
    """None if the block does not start with a status line. Interim replies (100, 103) are passed over."""
    start = 0
    while status := _STATUS_LINE.match(block, start):
        blank = BLANK_LINE.search(block, status.end(), status.end() + MAX_HEADER_BYTES)
        start = blank.end() if blank else len(block)
        if not (status[1].startswith(b"1") and _STATUS_LINE.match(block, start)):
            head = block[status.end() : min(start, status.end() + MAX_HEADER_BYTES)]
            return Response(int(status[1]), parse_headers(head), block[start:])
    return None


def decode_body(response: Response) -> tuple[bytes, bool]:
    """The body with transfer and content encodings undone, and whether it is whole.

    Many crawlers store a decoded body under its original headers, so an encoding that is plainly absent is no error.
    """
    headers, body = response.headers, response.payload
    declared = f"{headers.get('content-encoding', '')},{headers.get('transfer-encoding', '')}".lower()
    encodings = [name for part in declared.split(",") if (name := part.strip())]
    if len(encodings) > _MAX_ENCODINGS:
        raise LimitError(f"the body has more than {_MAX_ENCODINGS} encodings")
    length = headers.get("content-length", "")
    whole = bool(encodings) or not re.fullmatch(r"[0-9]{1,18}", length) or len(body) >= int(length)
    for encoding in reversed(encodings):
        if body:
            body, complete = _undo(encoding, body)
            whole &= complete
    return body, whole


def _undo(encoding: str, body: bytes) -> tuple[bytes, bool]:
    if encoding == "chunked":
        return _join_chunks(body)
    if encoding in ("gzip", "x-gzip", "zstd"):
        codec = zstd_codec() if encoding == "zstd" else GZIP
        if not body.startswith(codec.magic):
            return body, True
        decoded = _inflate(codec, body)
    elif encoding == "deflate":
        decoded = _inflate(_ZLIB, body) or _inflate(_BARE_DEFLATE, body)
    elif encoding == "br":
        decoded = _unbrotli(body)
    elif encoding in ("compress", "x-compress", "dcb", "dcz", "sdch", "aes128gcm"):
        decoded = None
    else:
        return body, True  # `identity`, or a server's slip such as `utf-8`; browsers ignore both
    if not (decoded and decoded[1]) and _looks_decoded(body):
        return body, True
    if decoded is None:
        raise EncodingError(f"the body cannot be decoded as {encoding}")
    return decoded


def _looks_decoded(body: bytes) -> bool:
    return body.startswith(_SIGNATURES) or not _BINARY.search(body, 0, 1024)


def _join_chunks(body: bytes) -> tuple[bytes, bool]:
    chunks, at = list[bytes](), 0
    while size := _CHUNK_SIZE.match(body, at):
        length = int(size[1], 16)
        if not length:
            return b"".join(chunks), True
        at = min(size.end() + length, len(body))
        chunks.append(body[size.end() : at])
        if body[at : at + 1] not in b"\r\n":
            return body, True  # text that merely starts like a chunk
    return (b"".join(chunks), False) if chunks else (body, True)


def _inflate(codec: Codec, body: bytes) -> tuple[bytes, bool] | None:
    output, at, decoder = bytearray(), 0, codec.new_decoder()
    while at < len(body):
        data = body[at : at + codec.feed_bytes]
        try:
            output += decoder.decompress(data)
        except DECOMPRESSION_ERRORS:
            return None
        _check_size(output)
        at += len(data)
        if decoder.eof:
            at -= len(decoder.unused_data)
            if not (codec.magic and body.startswith(codec.magic, at)):
                return bytes(output), True
            decoder = codec.new_decoder()
    return bytes(output), False


def _unbrotli(body: bytes) -> tuple[bytes, bool] | None:
    output, decoder = bytearray(), brotli.Decompressor()
    try:
        while data := decoder.process(body, output_buffer_limit=1 << 20):
            output += data
            _check_size(output)
            body = b""
    except brotli.error:
        return None
    return bytes(output), decoder.is_finished()


def _check_size(output: bytearray) -> None:
    if len(output) > MAX_BODY_BYTES:
        raise LimitError(f"the body expands past the limit of {MAX_BODY_BYTES >> 20} MiB")
