"""A capture's bytes to a Document, whatever its format."""

from replay_archive.charsets import decode_text
from replay_archive.document import Document
from replay_archive.errors import UnreadableError
from replay_archive.html import read_html
from replay_archive.writing import clean_lines


def extract(body: bytes, content_type: str, url: str) -> Document:
    if is_html(body, content_type, url):
        return read_html(decode_text(body, content_type, markup=True), url)
    if content_type.startswith("text/") and (text := clean_lines(decode_text(body, content_type)).strip()):
        return Document("", text, text)
    raise UnreadableError("the capture has no text")


def is_html(body: bytes, content_type: str, url: str) -> bool:
    return "html" in content_type.lower() or (not content_type and body.lstrip().startswith(b"<"))
