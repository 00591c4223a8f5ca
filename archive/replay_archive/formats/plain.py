"""Plain text."""

from replay_archive.document import Document
from replay_archive.language import detect_language
from replay_archive.writing import escape_text


def read_text(text: str, url: str) -> Document:
    return untitled(escape_text(text.strip()))


def untitled(markdown: str) -> Document:
    return Document("", markdown, markdown, detect_language(markdown))
